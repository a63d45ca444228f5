// The searchable list of tools, and which of them is open.

import { $, fill, h } from "./dom.js";
import { isObject } from "./json.js";
import * as routes from "./routes.js";
import { toolPage } from "./toolpage.js";

const maxPages = 50;
const placeholder = $("tool").firstElementChild;

let tools = null; // until they have been listed
let opened; // the name in the URL
const pages = new Map(); // by name, the last opened last. Each keeps what was typed, and its call.

const find = (name) => tools?.find((t) => t.definition.name === name);

export const ofServer = (server) => (tools ?? []).filter((t) => t.server === server).map((t) => t.definition);

export function update(list) {
  tools = list;
  showList();
  showPage();
}

export function fail(error) {
  fill($("tool-list"), h("p.empty.error", null, `The tools cannot be listed: ${error.message}`));
}

// prepare opens a tool's form, with the arguments if they are known, and calls nothing.
export function prepare(name, args) {
  if (isObject(args)) pageOf(name)?.form.write(args);
  routes.go("tools", name);
}

function pageOf(name) {
  const page = pages.get(name) ?? (find(name) && toolPage(find(name)));
  if (!page) return undefined;
  pages.delete(name);
  if (pages.set(name, page).size > maxPages) pages.delete(pages.keys().next().value);
  return page;
}

function showPage() {
  const page = opened && pageOf(opened);
  $("tools").toggleAttribute("data-open", Boolean(opened));
  if (!page) {
    fill($("tool"), opened && tools ? h("p.empty", null, `No tool is called ${opened}. `, h("a", { href: "#tools" }, "All tools")) : placeholder);
    return;
  }
  const now = find(opened);
  const renew = () => {
    const typed = page.form.read();
    pages.delete(opened);
    prepare(opened, typed);
    showPage();
  };
  page.notice.hidden = JSON.stringify(now) === JSON.stringify(page.tool);
  fill(page.notice, now ? ["This tool's definition has changed. ", h("button.link", { onclick: renew }, "Show the new one")] : "This tool is no longer listed.");
  if (!page.element.isConnected) fill($("tool"), page.element);
}

const entries = () => [...$("tool-list").querySelectorAll("a")];

// rank is 0 for a tool that lacks a word. The name counts most, and a whole name most of all.
function rank({ server, definition: d }, words) {
  const name = d.name.toLowerCase();
  const text = [server, name, d.title, d.description].join(" ").toLowerCase();
  if (!words.every((word) => text.includes(word))) return 0;
  const bare = name.replace(/^.*?__/, "");
  const parts = name.split(/[^\p{L}\p{N}]+/u);
  const worth = (word) => (word === name ? 100 : word === bare ? 50 : parts.includes(word) ? 5 : name.includes(word) ? 3 : 1);
  return words.reduce((sum, word) => sum + worth(word), 0) + (bare.replaceAll("-", "_") === words.join("_") ? 50 : 0) + 1 / name.length;
}

function showList() {
  const focused = entries().find((a) => a === document.activeElement)?.dataset.name;
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const entry = ({ definition: d }) =>
    h("a", { href: routes.href("tools", d.name), "data-name": d.name },
      h("b", null, d.name.split(/(?<=[_-])(?=[^_-])/).flatMap((part) => [part, h("wbr")])),
      h("span.muted", null, d.description?.slice(0, 200)));
  const rows = words.length > 0
    ? (tools ?? []).map((tool) => [rank(tool, words), tool]).filter(([r]) => r > 0).sort(([a], [b]) => b - a).map(([, tool]) => entry(tool))
    : [...Map.groupBy(tools ?? [], (t) => t.server)].flatMap(([server, group]) => [h("h3", null, `${server || "hub"} · ${group.length}`), ...group.map(entry)]);
  fill($("tool-list"), rows, rows.length === 0 && h("p.empty", null, tools?.length ? "No tool matches all of those words." : "No server offers a tool yet."));
  markOpened();
  entries().find((a) => a.dataset.name === focused)?.focus();
}

// The list is one stop for Tab; the arrows move inside it.
function markOpened() {
  const all = entries();
  const current = all.find((a) => a.dataset.name === opened);
  for (const a of all) {
    a.ariaCurrent = a === current ? "true" : null;
    a.tabIndex = a === (current ?? all[0]) ? 0 : -1;
  }
}

routes.on("tools", (name) => {
  const left = entries().find((a) => a.dataset.name === opened);
  opened = name;
  showPage();
  markOpened();
  if (name) pages.get(name)?.heading.focus();
  else if (document.activeElement === document.body) left?.focus();
});

$("search").oninput = showList;

$("tool-index").onkeydown = (event) => {
  const stops = [$("search"), ...entries()];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops[stops.indexOf(event.target) + step]?.focus();
  else if (event.key === "Enter" && event.target === stops[0]) stops[1]?.click();
  else return;
  event.preventDefault();
};

addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || event.target.matches("textarea, select, input:not([type=checkbox])")) return;
  event.preventDefault();
  if (!$("search").offsetParent) routes.go("tools");
  $("search").focus();
  $("search").select();
});
