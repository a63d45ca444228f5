// Shows what tools and models return. None of it is trusted: nothing becomes
// markup or a link, and nothing is fetched.

import { h } from "./dom.js";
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
  if (kind === "image") return h("img", { src, alt: "The tool's image" });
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

// prose shows a model's text, with its thoughts folded and its code and bold set off.
export function prose(text) {
  const [, thought, answer] = /^\s*<think>(.*?)<\/think>(.*)$/s.exec(text) ?? [null, "", text];
  const inline = (s) =>
    s.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((part, i) => {
      if (i % 2 === 0) return part;
      return part[0] === "`" ? h("code", null, part.slice(1, -1)) : h("b", null, part.slice(2, -2));
    });
  return [
    thought.trim() && h("details", null, h("summary", null, "Thinking"), h("p.muted", null, thought.trim())),
    ...answer.split(/^```[\w+-]*$/m).map((part, i) => part.trim() && (i % 2 ? block(part.replace(/^\n|\n$/g, "")) : h("p", null, inline(part.trim())))),
  ];
}
