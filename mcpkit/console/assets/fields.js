// Makes fields from a JSON schema. They check only that a value can be sent as
// its type; the tool judges the rest.
//
// A field is {element, read, write}. read gives undefined if it is empty or
// wrong, and marks what is wrong. write shows as much of a value as it can.

import { h } from "./dom.js";
import { isObject, parse, tryParse } from "./json.js";

const maxReferences = 8; // followed for one property, since they may form a loop
const maxDepth = 6; // below which a value is written as JSON
const openDepth = 2; // down to which a required object, and the first item of a list, are there from the start
const maxFields = 2000; // made in one go, after which a value is written as JSON: references can multiply them

let made = 0;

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
  const types = [s.type ?? (s.properties ? "object" : [])].flat().filter((type) => type !== "null");
  return { ...s, type: types.length === 1 ? String(types[0]) : "JSON" };
}

function resolve(ref, root) {
  const [start, ...path] = ref.split("/");
  return start === "#" && path.reduce((s, key) => s?.[key.replaceAll("~1", "/").replaceAll("~0", "~")], root);
}

const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));

// Numbers are typed as text, since a number input would round them, and are respelt as JSON wants them.
function readNumber(text) {
  const [, sign, whole, fraction, exponent = ""] = /^([+-]?)(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(text.trim()) ?? [];
  if (!whole && !fraction) return undefined;
  return parse(`${sign === "-" ? "-" : ""}${BigInt(whole)}${fraction ? `.${fraction}` : ""}${exponent}`);
}

const readers = new Map(Object.entries({
  string: [(text) => text],
  integer: [(text) => (/^\s*[+-]?\d+\s*$/.test(text) ? readNumber(text) : undefined), "Enter a whole number."],
  number: [readNumber, "Enter a number, such as 0.5."],
  array: [(text) => [tryParse(text)].find(Array.isArray), "Enter a JSON array.", "[…]"],
  object: [(text) => [tryParse(text)].find(isObject), 'Enter a JSON object, such as {"a": 1}.', '{"…": …}'],
}));

// Where the type is open, what is not JSON is a string, unless it starts like JSON.
const anyReader = [(text) => (tryParse(text) !== undefined || /^\s*[[{"]/.test(text) ? tryParse(text) : text), "This is not valid JSON.", "Text or JSON"];

// control returns a value's input, a function that reads its text, and what to say if that fails.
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

function single(s, { name, needed }) {
  const [input, read, problem] = control(s);
  input.dataset.argument = input.ariaLabel = name; // a name attribute would hide the form's own properties
  input.required = needed;
  input.oninput = () => input.setCustomValidity("");
  return {
    element: input,
    read() {
      const value = input.value === "" ? undefined : read(input.value);
      input.setCustomValidity(input.value !== "" && value === undefined ? problem : "");
      return value;
    },
    write(value) {
      const asItIs = typeof value === "string" && input.localName !== "select" && read(value) === value;
      input.value = asItIs ? value : (JSON.stringify(value) ?? "");
      input.setCustomValidity("");
    },
  };
}

// list has up to max fields, which the user adds and removes.
function list(newItem, { name, max = Infinity, opened }) {
  const items = new Set();
  const adder = h("button.link.repeats", { type: "button", onclick: () => add().row.querySelector("input, textarea, select")?.focus() }, `Add ${max > 1 ? "to " : ""}${name}`);
  function add() {
    const item = newItem();
    const remove = () => {
      drop(item);
      adder.focus();
    };
    item.row = h("div.item", null, item.element, h("button.quiet", { type: "button", "aria-label": `Remove from ${name}`, onclick: remove }, "×"));
    adder.before(item.row);
    adder.hidden = items.add(item).size >= max;
    return item;
  }
  function drop(item) {
    items.delete(item);
    item.row.remove();
    adder.hidden = false;
  }
  const element = h("div.items", null, adder);
  if (opened) add();
  return {
    element,
    read: () => [...items].map((item) => item.read()).filter((value) => value !== undefined),
    write(values) {
      items.forEach(drop);
      for (const value of values) add().write(value);
      if (opened && items.size === 0) add();
    },
  };
}

function group(s, root, depth) {
  const required = [s.required ?? []].flat();
  const members = Object.entries(isObject(s.properties) ? s.properties : {})
    .sort(([a], [b]) => required.includes(b) - required.includes(a))
    .map(([name, schema]) => [name, labelled(simplify(schema, root), root, { name, required: required.includes(name), depth })]);
  return {
    element: h("div.group", null, members.map(([, member]) => member.element)),
    read() {
      const given = members.map(([name, member]) => [name, member.read()]).filter(([, value]) => value !== undefined);
      return given.length > 0 ? Object.fromEntries(given) : undefined;
    },
    write: (value) => members.forEach(([name, member]) => member.write(isObject(value) && Object.hasOwn(value, name) ? value[name] : undefined)),
  };
}

function field(s, root, { name, required, depth }) {
  if (made++ === 0) queueMicrotask(() => (made = 0));
  const structured = made < maxFields && depth < maxDepth && !s.enum && !("const" in s);
  const needed = required && depth === 0; // deeper down, it is only if its parent is given
  if (structured && s.type === "array" && isObject(s.items)) {
    const items = list(() => field(simplify(s.items, root), root, { name, required: true, depth: depth + 1 }), { name, opened: depth === 0 });
    return {
      element: items.element,
      read: () => [items.read()].find((values) => values.length > 0 || needed),
      write: (value) => items.write(Array.isArray(value) ? value : []),
    };
  }
  if (!structured || s.type !== "object" || !isObject(s.properties) || Object.keys(s.properties).length === 0) return single(s, { name, needed });
  if (required && depth <= openDepth) {
    const members = group(s, root, depth + 1);
    return { ...members, read: () => members.read() ?? (needed ? {} : undefined) };
  }
  const optional = list(() => group(s, root, depth + 1), { name, max: 1, opened: false });
  return { element: optional.element, read: () => optional.read()[0], write: (value) => optional.write(value === undefined ? [] : [value]) };
}

function labelled(s, root, place) {
  const inner = field(s, root, place);
  const notes = [s.type !== "JSON" && s.type, s.minimum != null && `≥ ${plain(s.minimum)}`, s.maximum != null && `≤ ${plain(s.maximum)}`];
  const isSingle = inner.element.localName !== "div";
  const element = h(isSingle ? "label.field" : "div.field", isSingle ? null : { role: "group", "aria-label": place.name },
    h("span.row", null, h("b", null, place.name), h("span.muted", null, notes.filter(Boolean).join(" ")), place.required && h("span.badge", null, "required")),
    inner.element,
    typeof s.description === "string" && h("span.muted", null, s.description));
  return { ...inner, element };
}

// fieldsOf returns the field for a tool's whole arguments.
export const fieldsOf = (schema) => group(simplify(schema, schema), schema, 0);
