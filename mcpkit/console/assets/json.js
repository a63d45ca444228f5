// JSON whose numbers keep their digits. One that a double would change stays a
// JSON.rawJSON value, which JSON.stringify writes as it was read.

export const supported = "rawJSON" in JSON;

export const parse = (text) =>
  JSON.parse(text, (_, value, { source }) => (typeof value === "number" && String(value) !== source ? JSON.rawJSON(source) : value));

// tryParse gives undefined for what is not JSON.
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

export const isObject = (v) => typeof v === "object" && v !== null && !Array.isArray(v) && !JSON.isRawJSON(v);

const shortLine = 72;

// same reports whether two values are equal, whatever the order of their keys.
export function same(a, b) {
  const sorted = (value) => JSON.stringify(value, (_, v) => (isObject(v) ? Object.fromEntries(Object.entries(v).sort(([x], [y]) => (x < y ? -1 : 1))) : v));
  return sorted(a) === sorted(b);
}

// visible escapes invisible characters, with which what is approved could look other than it is.
export function visible(text) {
  const escape = (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  return text.replace(/[\p{Cf}\p{Default_Ignorable_Code_Point}\x7f-\x9f\u2028\u2029]/gu, (c) => c.split("").map(escape).join(""));
}

// format is for people.
export function format(value) {
  const line = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  return visible(line.length <= shortLine ? line : JSON.stringify(value, null, 2));
}
