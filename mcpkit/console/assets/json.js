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

// format is for people. It escapes invisible characters, with which arguments
// could look other than they are.
export function format(value) {
  const line = JSON.stringify(value, null, 1).replace(/\n */g, " ");
  const text = line.length <= shortLine ? line : JSON.stringify(value, null, 2);
  const escape = (unit) => "\\u" + unit.charCodeAt(0).toString(16).padStart(4, "0");
  return text.replace(/\p{Cf}/gu, (c) => c.split("").map(escape).join(""));
}
