// A tool's arguments, as fields or as JSON. Switching between the two loses nothing, or is refused.

import { settle } from "./clicks.js";
import { h, submitOnEnter } from "./dom.js";
import { fieldsOf } from "./fields.js";
import { format, isObject, same, tryParse } from "./json.js";

// argumentsForm returns a form that gives onCall its arguments, and is busy until that settles.
export function argumentsForm(schema, onCall) {
  const fields = fieldsOf(schema);
  const fromFields = () => fields.read() ?? {};

  // JSON says what fields cannot: an empty string, a null, a property that the schema leaves open.
  const text = h("textarea.code", { rows: 4, spellcheck: "false", "aria-label": "Arguments as JSON", oninput: () => text.setCustomValidity("") });
  const asFields = h("fieldset", null, fields.element.hasChildNodes() ? fields.element : h("p.muted", null, "Its schema names no arguments."));
  const asText = h("fieldset", { hidden: true, disabled: true }, text);
  const raw = h("input", { type: "checkbox", onchange: () => (raw.checked ? toText() : toFields()) });

  function showAs(json) {
    raw.checked = asFields.hidden = asFields.disabled = json;
    asText.hidden = asText.disabled = !json;
  }

  // write shows arguments in the fields if those can hold them, and reports whether they can.
  function write(args) {
    fields.write(args);
    const fits = same(fromFields(), args);
    showAs(!fits);
    return fits;
  }

  function toText() {
    text.value = format(fromFields());
    text.setCustomValidity("");
    const wrong = [...asFields.elements].find((input) => input.validity.customError);
    showAs(!wrong);
    wrong?.reportValidity();
  }

  function fromText() {
    const args = tryParse(text.value);
    text.setCustomValidity(isObject(args) ? "" : "Enter one JSON object.");
    return args;
  }

  function toFields() {
    const args = fromText();
    if (isObject(args) && write(args)) return;
    showAs(true);
    if (isObject(args)) text.setCustomValidity("The fields cannot hold all of this, so it stays as JSON.");
    text.reportValidity();
  }

  const button = h("button.primary", { title: "Ctrl+Enter" }, "Call");
  const form = h("form", { novalidate: true }, asFields, asText, h("div.row", null, button, h("label.check", null, raw, "Write as JSON")));
  form.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || (event.target.localName === "textarea" && event.target !== text)) submitOnEnter(event);
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const args = raw.checked ? fromText() : fromFields();
    if (button.ariaDisabled || !form.reportValidity()) return;
    settle(button).ariaDisabled = "true"; // not disabled, which would drop the focus
    await onCall(args);
    button.ariaDisabled = null;
  };
  return {
    element: form,
    read: () => (raw.checked ? tryParse(text.value) : fromFields()),
    write(args) {
      text.value = format(args);
      write(args);
    },
  };
}
