// Shows what tools and models return. None of it is trusted: nothing becomes
// markup or a link, and nothing is fetched.

import { $, fill, h } from "./dom.js";
import { format, tryParse } from "./json.js";

const maxShown = 100_000; // characters, until the user asks for the rest

export function block(text) {
  const pre = h("pre", { tabindex: text.length > 1000 && "0" }, text.slice(0, maxShown));
  if (text.length > maxShown) {
    pre.append("\n", h("button.link", { type: "button", onclick: () => (pre.textContent = text) }, `Show all ${text.length.toLocaleString()} characters`));
  }
  return pre;
}

// output shows a tool's text, indented if it is JSON.
export function output(text) {
  const value = /^\s*[[{]/.test(text) ? tryParse(text) : undefined;
  return block(value === undefined ? text : format(value));
}

export function media(mimeType, base64) {
  const kind = /^(image|audio)\/[\w.+-]+$/.exec(mimeType)?.[1];
  const src = `data:${mimeType};base64,${base64}`;
  if (kind === "image") return h("button.picture", { type: "button", title: "Enlarge", onclick: () => enlarge(src) }, h("img", { src, alt: "The tool's image" }));
  if (kind === "audio") return h("audio", { src, controls: true });
  return h("p.muted", null, `Data of type ${mimeType || "unknown"} cannot be shown.`);
}

function item(c) {
  if (c.type === "text") return output(c.text ?? "");
  if (c.type === "image" || c.type === "audio") return media(c.mimeType, c.data);
  if (c.resource) {
    const r = c.resource;
    return h("div", null, h("p.muted", null, r.uri), r.blob ? media(r.mimeType, r.blob) : output(r.text ?? ""));
  }
  return block(format(c));
}

// result shows an MCP tool result.
export function result({ content, structuredContent }) {
  const parts = (content ?? []).map(item);
  if (structuredContent !== undefined) {
    parts.push(h("details", { open: parts.length === 0 }, h("summary", null, "Structured content"), block(format(structuredContent))));
  }
  return parts.length > 0 ? parts : [h("p.muted", null, "The tool returned nothing.")];
}

const verdicts = {
  ok: ["ok", "Done"], unknown: ["unknown", "Outcome unknown"], input_required: ["waiting", "Needs input"],
  not_sent: ["skipped", "Not run"], refused: ["skipped", "Not run"],
};

// verdict gives the colour and the word for a call's outcome.
export const verdict = (outcome) => verdicts[outcome] ?? ["error", "Failed"];

// facts lists those of an object's members that are set.
export const facts = (members) => h("dl", null, Object.entries(members).flatMap(([label, value]) => (value ? [h("dt", null, label), h("dd", null, value)] : [])));

// showDetail fills the view that shows one server or one call.
export function showDetail(title, ...content) {
  const heading = h("h2", { tabindex: "-1" }, title);
  fill($("detail"), h("article", null, h("button.link", { onclick: () => history.back() }, "← Back"), heading, ...content));
  heading.focus();
}

// An image opens fitted to the window, and a click on it shows its own pixels.
function enlarge(src) {
  const size = h("button.picture.repeats", { "aria-label": "Switch between fitted and actual size", onclick: () => size.classList.toggle("actual") }, h("img", { src, alt: "" }));
  fill($("zoom"), h("button.close", { onclick: () => $("zoom").close() }, "Close"), size).showModal();
}
