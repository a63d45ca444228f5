// Makes tools of the forms that have a toolname, in the modelContext of context.js.
// A page's own polyfill would, but cannot always be told from a page that only
// checks for WebMCP, and so may have found that one in its place.
"use strict";

if (document.modelContext?.[Symbol.for("go-mcpkit")]) {
  const pollInterval = 1000; // cheaper than watching every change of every page
  const context = document.modelContext;
  const registered = new Map(); // by name
  const unfillable = ["hidden", "submit", "reset", "button", "image", "file"];
  // A form's controls shadow its own properties: one may be named "elements".
  const own = (form, key) => Reflect.get(HTMLFormElement.prototype, key, form);
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);

  // fieldsOf returns the controls that an agent may fill in, by name.
  const fieldsOf = (form) =>
    Map.groupBy(
      [...own(form, "elements")].filter((c) => c.name && c.matches("input, select, textarea") && !c.matches(":disabled") && !c.readOnly && !unfillable.includes(c.type)),
      (control) => control.name,
    );

  const typeOf = (controls) => {
    const [{ type, options }] = controls;
    const choice = { type: "string", enum: [...(options ?? controls)].filter((c) => !c.disabled).map((c) => c.value) };
    if (type === "checkbox" && controls.length === 1) return { type: "boolean" };
    if (type === "checkbox" || type === "select-multiple") return { type: "array", items: choice };
    if (type === "radio" || type === "select-one") return choice;
    if (type === "number" || type === "range") return { type: "number" };
    return { type: "string", format: type === "date" ? type : undefined };
  };

  const define = (form) => {
    const fields = [...fieldsOf(form)];
    const describe = (controls) =>
      controls.map((c) => attribute(c, "toolparamdescription")).find(Boolean) ?? (controls.length === 1 ? controls[0].labels[0]?.textContent.trim() : undefined);
    return {
      name: attribute(form, "toolname"),
      description: attribute(form, "tooldescription") ?? "",
      inputSchema: {
        type: "object",
        properties: Object.fromEntries(fields.map(([name, controls]) => [name, { ...typeOf(controls), description: describe(controls) }])),
        required: fields.filter(([, controls]) => controls.some((c) => c.required)).map(([name]) => name),
      },
    };
  };

  const fill = (controls, value) => {
    const chosen = (c) => value === true || [value].flat().includes(c.value);
    for (const control of controls) {
      if (control.type === "checkbox") {
        if (control.checked !== chosen(control)) control.click();
        continue;
      }
      if (control.type === "radio") {
        if (chosen(control)) control.click();
        continue;
      }
      if (control.options) for (const option of control.options) option.selected = chosen(option);
      else Reflect.set(Object.getPrototypeOf(control), "value", value, control); // past a framework's own setter, which would hide the change
      for (const type of ["input", "change"]) control.dispatchEvent(new Event(type, { bubbles: true }));
    }
  };

  // run fills the form in, and waits for it to be submitted: at once with toolautosubmit, or else by the user.
  const run = async (form, input, signal) => {
    const announce = (type) => dispatchEvent(Object.assign(new Event(type), { toolName: attribute(form, "toolname") }));
    for (const [name, controls] of fieldsOf(form)) if (Object.hasOwn(input, name)) fill(controls, input[name]);
    const button = [...own(form, "elements")].find((c) => c.type === "submit");
    const { promise, resolve, reject } = Promise.withResolvers();
    const done = new AbortController();
    const on = (type, handle) => addEventListener(type, (event) => event.target === form && handle(event), { capture: true, signal: done.signal });
    let submitted = false;
    on("submit", (event) => {
      submitted = true;
      Object.assign(event, { agentInvoked: true, respondWith: resolve });
      setTimeout(resolve); // after the page's handlers, if none of them answers
    });
    on("reset", () => submitted || reject(new Error("the form was reset before it was submitted")));
    signal.addEventListener("abort", () => (announce("toolcancel"), reject(signal.reason)), { signal: done.signal });
    try {
      announce("toolactivated");
      if (attribute(form, "toolautosubmit") === null) button?.focus();
      else {
        own(form, "requestSubmit").call(form, button);
        const invalid = [...own(form, "elements")].filter((c) => c.willValidate && !c.validity.valid);
        if (!submitted) throw new Error(["the form was not submitted", ...invalid.map((c) => `${c.name}: ${c.validationMessage}`)].join("; "));
      }
      return await promise;
    } finally {
      done.abort();
    }
  };

  const sync = () => {
    const forms = document.modelContext === context ? [...document.querySelectorAll("form[toolname]")] : [];
    const tools = new Map(forms.toReversed().map((form) => [attribute(form, "toolname"), { form, definition: JSON.stringify(define(form)) }]));
    for (const [name, was] of registered) {
      if (tools.get(name)?.form === was.form && tools.get(name).definition === was.definition) continue;
      was.registration.abort();
      registered.delete(name);
    }
    for (const [name, { form, definition }] of tools) {
      if (registered.has(name)) continue;
      const registration = new AbortController();
      registered.set(name, { form, definition, registration });
      const tool = { ...JSON.parse(definition), execute: (input, { signal }) => run(form, input, signal) };
      context.registerTool(tool, registration).catch(() => registered.delete(name)); // a script's tool has the name
    }
  };

  // Not before the page's scripts have had their turn: context.js makes way only while it has no tools.
  addEventListener("DOMContentLoaded", () => {
    sync();
    setInterval(sync, pollInterval);
    addEventListener("go-mcpkit:down", sync, { capture: true }); // a call finds its form as it is now
  }, { once: true });
}
