// The hub's queue: calls of every caller, and changed definitions.

import * as api from "./api.js";
import * as attention from "./attention.js";
import { settle } from "./clicks.js";
import { block } from "./content.js";
import { $, clock, fill, h, state } from "./dom.js";
import { format, visible } from "./json.js";
import * as routes from "./routes.js";

// A card stays in its place when it has been decided, so that no other moves under the pointer.
const cards = new Map();
const maxDecided = 50;

// heldNotice is for a call that the page has sent, and that an ask rule may hold. It shows while one of that tool waits.
export const heldNotice = (tool) => h("p.notice.held", { hidden: true, "data-tool": tool }, "A call of this tool waits under ", h("a", { href: "#approvals" }, "Approvals"), ".");

export async function refresh() {
  const { approvals } = await api.json("approvals");
  const waiting = new Set(approvals.map((a) => a.id));
  for (const [id, card] of cards) if (!waiting.has(id)) card.leave();
  for (const a of approvals) {
    if (cards.get(a.id)?.hasLeft()) forget(a.id); // the assistant asks again after a restart
    if (!cards.has(a.id)) $("approval-list").append(cards.set(a.id, newCard(a)).get(a.id).element);
  }
  if (!routes.isShown("approvals") || cards.size > waiting.size + maxDecided) tidy();
  for (const notice of document.querySelectorAll(".held")) notice.hidden = !approvals.some((a) => a.kind === "call" && a.name === notice.dataset.tool);
  $("no-approvals").hidden = cards.size > 0;
  attention.set("approvals", approvals.map((a) => ({ id: a.id, text: title(a) })));
}

const settleAll = () => $("approval-list").querySelectorAll("button").forEach(settle);

function forget(id) {
  cards.get(id).element.remove();
  cards.delete(id);
  settleAll();
}

function tidy() {
  for (const [id, card] of cards) if (card.hasLeft()) forget(id);
}

routes.on("approvals", settleAll);

const title = (a) => (a.kind === "call" ? `${a.caller} wants to call ${a.name}` : `${a.server} has changed ${a.name || "its instructions"}`);

const marks = { "+": "ins", "-": "del" };
const diff = (text) => h("pre.diff", null, visible(text).split("\n").map((line) => h(marks[line[0]] ?? "span", null, line)));

function newCard(a) {
  const status = h("span.end");
  const [yes, no] = a.kind === "call" ? ["Approve", "Decline"] : ["Accept", "Keep it held back"];
  const actions = h("div.row.actions", null,
    settle(h("button.primary.approve", { onclick: () => decide(true) }, yes)), settle(h("button.decline", { onclick: () => decide(false) }, no)));
  const element = h("li.call.approval", { tabindex: "-1" },
    h("div.row", null, h("b", null, title(a)), status),
    h("p.muted", null, `On the server ${a.server}.${a.expires ? ` It is refused at ${clock(a.expires)}.` : ""}`),
    a.kind === "call" ? block(format(a.arguments ?? {})) : diff(a.diff ?? ""),
    actions);
  let left = false;
  function set(kind, word) {
    if (actions.contains(document.activeElement)) element.focus();
    element.dataset.state = kind;
    actions.inert = kind !== "waiting";
    fill(status, state(kind, word));
  }
  async function decide(approve) {
    set("running", "Sending");
    try {
      await api.request(`approvals/${encodeURIComponent(a.id)}`, { body: { approve } });
      set(approve ? "ok" : "skipped", approve ? "Approved" : "Declined");
    } catch (error) {
      if (error instanceof api.Refusal) set("error", `Not taken: ${error.message}`);
      else set(left ? "unknown" : "waiting", "No answer came, so your decision may not have arrived");
    }
  }
  set("waiting", "Waits for you");
  return {
    element,
    hasLeft: () => left,
    leave() {
      left = true;
      if (element.dataset.state === "waiting") set("skipped", "No longer waits");
    },
  };
}
