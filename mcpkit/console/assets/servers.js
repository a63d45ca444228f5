// The servers' states, and the picker that decides which tools the chat gets.

import { $, count, fill, h, state } from "./dom.js";
import { href } from "./routes.js";
import { signInControls } from "./signin.js";
import { load, save } from "./store.js";

const chosen = new Set(load("picked") ?? []);
const cards = new Map(); // by name; updated in place, which keeps the focus and open details
let servers = [];
let picksChanged = () => {};

const pickable = () => servers.filter((s) => s.state !== "disabled").map((s) => s.name);
const allPicked = () => picked().length > 0 && picked().length === pickable().length;

export const picked = () => pickable().filter((name) => chosen.has(name));

export const onPick = (listener) => (picksChanged = listener);

export const find = (name) => servers.find((s) => s.name === name);

// condition gives a server's colour and word. A toolset is ready while what stands behind it is not.
export const condition = (s) => (s.fault ? ["failed", "in trouble"] : [s.state, s.state.replace("needs_sign_in", "needs sign-in")]);

// update takes the names that are signed in only if the host can sign in. refresh has it called again.
export function update(statuses, signedIn, refresh) {
  const list = statuses.map((s) => ({ ...s, signedIn: signedIn?.includes(s.name) }));
  if (cards.size > 0 && JSON.stringify(list) === JSON.stringify(servers)) return;
  servers = list;
  const names = list.map((s) => s.name);
  for (const name of cards.keys()) if (!names.includes(name)) cards.delete(name);
  const items = list.map((server) => {
    if (!cards.has(server.name)) cards.set(server.name, newCard(server.name, refresh));
    return cards.get(server.name).update(server);
  });
  const shown = $("server-list").children;
  if (items.length !== shown.length || items.some((item, i) => item !== shown[i])) fill($("server-list"), items);
  $("no-servers").hidden = list.length > 0;
  showPicks();
}

function newCard(name, refresh) {
  const box = h("input", { type: "checkbox", value: name, onchange: () => pick([name], box.checked) });
  const status = h("span.end");
  const summary = h("span");
  const error = h("p.last-error");
  const signIn = signInControls(name, refresh);
  const item = h("li.server", { "data-server": name }, h("label.check", null, box, h("b", null, name), status),
    h("p.muted", null, summary, h("a", { href: href("servers", name), "aria-label": `Details of ${name}` }, "Details")), error, signIn.element);
  return {
    box,
    update(s) {
      item.dataset.state = condition(s)[0];
      box.disabled = s.state === "disabled";
      fill(status, state(...condition(s)));
      const notes = [count(s.tool_count, "tool"), s.health ?? (!s.fault && s.transport), s.restarts && count(s.restarts, "restart"), s.warnings && count(s.warnings.length, "warning")];
      fill(summary, notes.filter(Boolean).map((note) => `${note} · `));
      const canSignIn = s.state === "needs_sign_in" && s.signedIn !== undefined;
      fill(error, s.fault ?? (!canSignIn && s.last_error && (s.state === "ready" ? "Earlier: " : "") + s.last_error));
      signIn.update(canSignIn, s.signedIn);
      return item;
    },
  };
}

function pick(names, on) {
  for (const name of names) chosen[on ? "add" : "delete"](name);
  save("picked", [...chosen]);
  picksChanged();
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
    h("li.tag", { "data-state": condition(s)[0] }, condition(s)[0] === "ready" ? s.name : `${s.name} (${condition(s)[1]})`,
      h("button", { type: "button", "aria-label": `Remove ${s.name}`, onclick: change([s.name], false) }, "×"));
  const tools = picks.reduce((sum, s) => sum + s.tool_count, 0);
  fill($("tags"), picks.map(tag),
    h("li.muted", null, picks.length > 0 ? count(tools, "tool") : "No server is picked, so the model has no tools."),
    picks.length === 0 && pickable().length > 0 && h("li", null, h("button.link", { type: "button", onclick: change(pickable(), true) }, "Pick all")));
}

$("pick-all").onclick = () => pick(pickable(), !allPicked());
