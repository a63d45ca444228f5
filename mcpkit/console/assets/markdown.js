// The Markdown that models write, as elements whose content is only ever text.
// A link shows its address and leads nowhere, and an image is not fetched.

import { block } from "./content.js";
import { h } from "./dom.js";

const maxDepth = 6;
const spans = /(`[^`\n]+`|\*{3}[^\s*][^*\n]{0,300}\*{3}|\*\*(?![\s*])(?:[^*\n]|\*[^*\n]){1,1000}(?<!\s)\*\*|(?<![\w*])\*[^\s*][^*\n]{0,300}(?<!\s)\*(?![\w*])|(?<![^\s(])_[^\s_][^_\n]{0,300}(?<!\s)_(?!\w)|\[[^[\]\n]{1,200}\]\(#[^\s()]{1,200}\))/;
const fence = /^\s*(`{3,})[^`]*$/;
const heading = /^(#{1,6}) +(.*)$/;
const item = /^( *)([-*+]|\d{1,9}[.)]) +/;
const rule = /^\s*(-{3,}|\*{3,}|_{3,})\s*$/;

const cells = (row) => row.trim().replace(/^\||(?<!\\)\|$/g, "").split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
const isTable = (lines, i) => lines[i].includes("|") && lines[i + 1]?.includes("|") && cells(lines[i + 1]).every((cell) => /^:?-+:?$/.test(cell));

function inline(text, ownLinks) {
  return text.split(spans).map((part, i) => {
    if (i % 2 === 0) return part;
    if (part[0] === "`") return h("code", null, part.slice(1, -1));
    if (part.startsWith("**")) return h("b", null, inline(part.slice(2, -2), ownLinks));
    if (part[0] !== "[") return h("i", null, part.slice(1, -1));
    const [label, href] = part.slice(1, -1).split("](");
    return ownLinks ? h("a", { href }, label) : part;
  });
}

function blocks(lines, ownLinks, depth) {
  const out = [];
  const text = (s) => inline(s, ownLinks);
  const nested = (inner) => (depth < maxDepth ? blocks(inner, ownLinks, depth + 1) : inner.join("\n"));
  let i = 0;
  const take = (goesOn) => {
    const start = i++;
    while (i < lines.length && goesOn(lines[i])) i++;
    return lines.slice(start, i);
  };
  const beginsBlock = (line) => !line.trim() || line[0] === ">" || [fence, heading, item, rule].some((re) => re.test(line)) || isTable(lines, i);
  while (i < lines.length) {
    const line = lines[i];
    let m;
    if (!line.trim()) i++;
    else if ((m = fence.exec(line))) {
      out.push(block(take((next) => !next.trim().startsWith(m[1])).slice(1).join("\n")));
      i++;
    } else if ((m = heading.exec(line))) {
      out.push(h(`h${Math.min(m[1].length + 2, 6)}`, null, text(m[2])));
      i++;
    } else if (rule.test(line)) {
      out.push(h("hr"));
      i++;
    } else if (isTable(lines, i)) {
      const [head, , ...body] = take((next) => next.includes("|")).map(cells);
      const row = (tag, values) => h("tr", null, values.map((value) => h(tag, null, text(value))));
      out.push(h("div.table", { tabindex: "0" }, h("table", null, row("th", head), body.map((values) => row("td", values)))));
    } else if (line[0] === ">") {
      out.push(h("blockquote", null, nested(take((next) => next[0] === ">").map((quoted) => quoted.replace(/^> ?/, "")))));
    } else if ((m = item.exec(line))) {
      const [first, ...rest] = take((next) => !next.trim() || next.search(/\S/) > m[1].length);
      const number = parseInt(m[2], 10);
      const tag = Number.isNaN(number) ? "ul" : "ol";
      if (out.at(-1)?.localName !== tag) out.push(h(tag, { start: tag === "ol" && number }));
      const indent = new RegExp(`^ {0,${m[0].length}}`);
      out.at(-1).append(h("li", null, nested([first.slice(m[0].length), ...rest.map((inner) => inner.replace(indent, ""))])));
    } else out.push(h("p", null, text(take((next) => !beginsBlock(next)).join("\n"))));
  }
  return out;
}

// markdown makes links to the console's own views only if ownLinks is set, which is for the host's text.
export const markdown = (text, ownLinks = false) => blocks(text.split(/\r?\n/), ownLinks, 0);

// prose shows a model's text, with its thoughts folded.
export function prose(text) {
  const [, thought, answer] = /^\s*<think>(.*?)<\/think>(.*)$/s.exec(text) ?? [null, "", text];
  return [thought.trim() && h("details", null, h("summary", null, "Thinking"), h("p.muted", null, thought.trim())), ...markdown(answer)];
}
