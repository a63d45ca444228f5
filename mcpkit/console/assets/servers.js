// The servers' states, and the picker that decides which tools the chat gets.

import { $, count, fill, h, state } from "./dom.js";
import { load, save } from "./store.js";

const chosen = new Set(load("picked") ?? []);
const cards = new Map(); // by name; updated in place, which keeps the focus and open details
let servers = [];

const pickable = () => servers.filter((s) => s.state !== "disabled").map((s) => s.name);
const allPicked = () => picked().length > 0 && picked().length === pickable().length;

export const picked = () => pickable().filter((name) => chosen.has(name));

export function update(list) {
  if (cards.size > 0 && JSON.stringify(list) === JSON.stringify(servers)) return;
  servers = list;
  const names = list.map((s) => s.name);
  for (const name of cards.keys()) if (!names.includes(name)) cards.delete(name);
  const items = list.map((server) => {
    if (!cards.has(server.name)) cards.set(server.name, newCard(server.name));
    return cards.get(server.name).update(server);
  });
  const shown = $("server-list").children;
  if (items.length !== shown.length || items.some((item, i) => item !== shown[i])) fill($("server-list"), items);
  $("no-servers").hidden = list.length > 0;
  showPicks();
}

function newCard(name) {
  const box = h("input", { type: "checkbox", value: name, onchange: () => pick([name], box.checked) });
  const status = h("span.end");
  const summary = h("p.muted");
  const error = h("p.last-error");
  const facts = h("dl");
  const more = h("details", null, h("summary", null, "Details"), facts);
  const item = h("li.server", { "data-server": name }, h("label.check", null, box, h("b", null, name), status), summary, error, more);
  return {
    box,
    update(s) {
      item.dataset.state = s.state;
      box.disabled = s.state === "disabled";
      fill(status, state(s.state));
      const notes = [count(s.tool_count, "tool"), s.transport, s.restarts && count(s.restarts, "restart"), s.warnings && count(s.warnings.length, "warning")];
      fill(summary, notes.filter(Boolean).join(" · "));
      fill(error, s.last_error && (s.state === "ready" ? "Earlier: " : "") + s.last_error);
      const rows = Object.entries({ "Last error": s.last_error, Warnings: s.warnings?.join("\n"), Output: s.stderr, URL: s.url }).filter(([, text]) => text);
      more.hidden = rows.length === 0;
      fill(facts, rows.flatMap(([label, text]) => [h("dt", null, label), h("dd", null, text)]));
      return item;
    },
  };
}

function pick(names, on) {
  for (const name of names) chosen[on ? "add" : "delete"](name);
  save("picked", [...chosen]);
  showPicks();
}

function showPicks() {
  const names = picked();
  for (const [name, card] of cards) card.box.checked = names.includes(name);
  $("pick-all").textContent = allPicked() ? "Pick none" : "Pick all";
  $("pick-all").disabled = pickable().length === 0;
  const change = (list, on) => () => {
    pick(list, on);
    $("prompt").focus(); // the button is gone
  };
  const picks = servers.filter((s) => names.includes(s.name));
  const tag = (s) =>
    h("li.tag", { "data-state": s.state }, s.state === "ready" ? s.name : `${s.name} (${s.state})`,
      h("button", { type: "button", "aria-label": `Remove ${s.name}`, onclick: change([s.name], false) }, "×"));
  const tools = picks.reduce((sum, s) => sum + s.tool_count, 0);
  fill($("tags"), picks.map(tag),
    h("li.muted", null, picks.length > 0 ? count(tools, "tool") : "No server is picked, so the model has no tools."),
    picks.length === 0 && pickable().length > 0 && h("li", null, h("button.link", { type: "button", onclick: change(pickable(), true) }, "Pick all")));
}

$("pick-all").onclick = () => pick(pickable(), !allPicked());
