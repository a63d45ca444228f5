// Makes a form from a tool's input schema. It checks only that a value can be
// sent as its type; the tool judges the rest.

import { h } from "./dom.js";
import { format, isObject, parse, tryParse } from "./json.js";

const maxReferences = 8; // followed for one property, since they may form a loop

// simplify follows local references, and reads "X or null" as X.
function simplify(schema, root) {
  let s = isObject(schema) ? schema : {};
  for (let i = 0; i < maxReferences; i++) {
    const { $ref, anyOf, oneOf, allOf, ...own } = s;
    const branches = [anyOf ?? oneOf ?? allOf ?? []].flat().filter((b) => b?.type !== "null");
    const inner = typeof $ref === "string" ? resolve($ref, root) : branches.length === 1 && branches[0];
    if (!isObject(inner)) break;
    s = { ...inner, ...own };
  }
  const types = [s.type ?? []].flat().filter((type) => type !== "null");
  return { ...s, type: types.length === 1 ? String(types[0]) : "JSON" };
}

function resolve(ref, root) {
  const [start, ...path] = ref.split("/");
  return start === "#" && path.reduce((s, key) => s?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

// Numbers are typed as text: a number input would round them.
const readers = new Map(Object.entries({
  string: [(text) => text],
  integer: [(text) => (/^\s*-?\d+\s*$/.test(text) ? JSON.rawJSON(String(BigInt(text))) : undefined), "Enter a whole number."],
  number: [(text) => (/^\s*-?\d/.test(text) ? tryParse(text) : undefined), "Enter a number, such as 0.5."],
  array: [(text) => [tryParse(text)].find(Array.isArray), 'Enter a JSON array, such as ["a", "b"].', '["…"]'],
  object: [(text) => [tryParse(text)].find(isObject), 'Enter a JSON object, such as {"a": 1}.', '{"…": …}'],
}));

// Where the type is open, what is not JSON is a string, unless it starts like JSON.
const anyReader = [(text) => (tryParse(text) !== undefined || /^\s*[[{"]/.test(text) ? tryParse(text) : text), "This is not valid JSON.", "Text or JSON"];

// control returns a property's input, a function that reads its text, and what to say if that fails.
function control(s) {
  const fallback = s.default != null && `Default: ${plain(s.default)}`;
  const choices = Array.isArray(s.enum) ? s.enum : "const" in s ? [s.const] : s.type === "boolean" && [true, false];
  if (choices) {
    const options = choices.map((value) => h("option", { value: JSON.stringify(value) }, plain(value) || '""'));
    return [h("select", null, h("option", { value: "" }, fallback || "Not set"), options), parse];
  }
  const [read, problem, example] = readers.get(s.type) ?? anyReader;
  const props = { placeholder: fallback || example, spellcheck: "false", autocomplete: "off" };
  const numeric = s.type === "integer" || s.type === "number";
  return [numeric ? h("input.code", props) : h(s.type === "string" ? "textarea" : "textarea.code", { ...props, rows: 1 }), read, problem];
}

function field(name, s, required) {
  const [input, read, problem] = control(s);
  input.dataset.argument = name; // a name attribute would hide the form's own properties
  input.required = required;
  input.oninput = () => input.setCustomValidity("");
  const notes = [s.type !== "JSON" && s.type, s.minimum != null && `≥ ${plain(s.minimum)}`, s.maximum != null && `≤ ${plain(s.maximum)}`];
  return {
    element: h("label.field", null,
      h("span.row", null, h("b", null, name), h("span.muted", null, notes.filter(Boolean).join(" ")), required && h("span.badge", null, "required")),
      input,
      typeof s.description === "string" && h("span.muted", null, s.description)),
    // entry returns [name, value], or nothing for a field that is empty or wrong.
    entry() {
      const value = input.value === "" ? undefined : read(input.value);
      input.setCustomValidity(input.value !== "" && value === undefined ? problem : "");
      return value === undefined ? [] : [[name, value]];
    },
  };
}

// argumentsForm returns a form that gives onCall its arguments, and is busy until that settles.
export function argumentsForm(schema, onCall) {
  const root = simplify(schema, schema);
  const required = [root.required ?? []].flat();
  const fields = Object.entries(isObject(root.properties) ? root.properties : {})
    .sort(([a], [b]) => required.includes(b) - required.includes(a))
    .map(([name, s]) => field(name, simplify(s, schema), required.includes(name)));
  const fromFields = () => Object.fromEntries(fields.flatMap((f) => f.entry()));

  // JSON says what fields cannot: an empty string, a null, a property that the schema leaves open.
  const text = h("textarea.code", { rows: 4, spellcheck: "false", "aria-label": "Arguments as JSON", oninput: () => text.setCustomValidity("") });
  const asFields = h("fieldset", null, fields.map((f) => f.element), fields.length === 0 && h("p.muted", null, "Its schema names no arguments."));
  const asText = h("fieldset", { hidden: true, disabled: true }, text);
  const raw = h("input", {
    type: "checkbox",
    onchange() {
      if (raw.checked) text.value = format(fromFields());
      text.setCustomValidity("");
      asFields.hidden = asFields.disabled = raw.checked;
      asText.hidden = asText.disabled = !raw.checked;
    },
  });

  const button = h("button.primary", { title: "Ctrl+Enter" }, "Call");
  const form = h("form", { novalidate: true }, asFields, asText, h("div.row", null, button, h("label.check", null, raw, "Write as JSON")));
  form.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    form.requestSubmit();
  };
  form.onsubmit = async (event) => {
    event.preventDefault();
    const args = raw.checked ? tryParse(text.value) : fromFields();
    text.setCustomValidity(isObject(args) ? "" : "Enter one JSON object.");
    if (button.ariaDisabled || !form.reportValidity()) return;
    button.ariaDisabled = "true"; // not disabled, which would drop the focus
    await onCall(args);
    button.ariaDisabled = null;
  };
  return form;
}
