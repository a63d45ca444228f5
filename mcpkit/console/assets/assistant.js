// The assistant's lasting conversation, its triggers, and what it has used today.

import * as api from "./api.js";
import { settle } from "./clicks.js";
import { block, output, verdict } from "./content.js";
import { $, clock, count, h, keepAtEnd, reconcile, state, submitOnEnter } from "./dom.js";
import { format } from "./json.js";
import { prose } from "./markdown.js";
import * as routes from "./routes.js";

const pageSize = 50;
let limit = pageSize;

export async function refresh() {
  if (!routes.isShown("assistant")) return;
  const s = await api.json(`assistant/conversation?limit=${limit}`);
  const turns = s.turns.toSorted((a, b) => a.id - b.id);
  keepAtEnd($("turns-scroll"), () => reconcile($("turns"), [...turns, ...s.inbox], (item) => (item.causes ? turn(item) : queued(item))));
  $("no-turns").hidden = turns.length + s.inbox.length > 0;
  $("earlier").hidden = turns.length < limit;
  $("tokens").textContent = `${s.tokens_today.toLocaleString()} of ${s.max_tokens_per_day.toLocaleString()} tokens today`;
  $("delay").hidden = !s.delay;
  $("delay").textContent = `Turns are waiting: ${s.delay}.`;
  $("trigger-count").textContent = count(s.triggers.length, "trigger");
  const before = [...$("triggers").children];
  reconcile($("triggers"), s.triggers, trigger);
  if (before.some((row, i) => row !== $("triggers").children[i])) $("triggers").querySelectorAll("button").forEach(settle);
}

const refreshNow = api.quietly(refresh);

routes.on("assistant", refreshNow);

function cause(c) {
  if (c.kind === "message") return h("p.prompt", { title: clock(c.time) }, c.text);
  const notes = [c.kind === "clock" ? "The clock" : c.event, clock(c.time), c.late && "late", c.omitted && `and ${c.omitted} earlier`];
  return h("details.cause", null,
    h("summary", null, `${notes.filter(Boolean).join(" · ")} · ${c.text}`),
    h("p.muted", null, `Trigger ${c.trigger}`), c.data !== undefined && block(format(c.data)));
}

const queued = (c) => h("li.turn", null, cause(c), h("p.note", null, "It waits for its turn."));

const call = (c, status) =>
  h("details.call", null,
    h("summary", null, h("b", null, c.name), " ", c.outcome ? state(...verdict(c.outcome)) : state(status, status === "running" ? "Running" : "Waiting")),
    block(format(c.arguments ?? {})), c.result && output(c.result));

function ending(t) {
  if (t.status === "waiting") return h("p.notice", null, "A call waits for ", h("a", { href: "#approvals" }, "your approval"), ".");
  if (t.status === "failed") return h("p.notice.bad", null, `This turn failed: ${t.error}`);
  if (t.status !== "done") return state(t.status, t.status === "running" ? "Working" : "Delayed");
  return h("p.muted", null, `${t.text ? "" : "It chose to say nothing. "}${count(t.tokens, "token")}`);
}

const turn = (t) => h("li.turn", null, t.causes.map(cause), t.calls?.map((c) => call(c, t.status)), t.text && h("div.reply.prose", null, prose(t.text)), ending(t));

function trigger(t) {
  const match = Object.entries(t.match ?? {}).map(([field, glob]) => `${field} = ${glob}`);
  const when = [t.event, ...match, t.cron, t.due && `${t.once ? "at" : "next"} ${clock(t.due)}`, t.event && t.once && "once", t.cooldown && `cooldown ${t.cooldown}`];
  const cancel = () => act(() => api.request(`assistant/triggers/${encodeURIComponent(t.id)}`, { method: "DELETE" }));
  return h("li.row", null,
    h("div", null, h("p", null, t.prompt), h("p.muted", null, when.filter(Boolean).join(" · "))),
    t.id.startsWith("on-") ? h("span.badge.end", null, "from the config") : settle(h("button.end", { onclick: cancel }, "Cancel")));
}

// act reports whether the hub has taken the request.
async function act(request) {
  const taken = await api.reporting($("tell-error"), request);
  await refreshNow();
  return taken;
}

$("tell").onsubmit = async (event) => {
  event.preventDefault();
  const text = $("message").value.trim();
  if (!text) return;
  $("message").value = "";
  if (!(await act(() => api.request("assistant/messages", { body: { text } })))) $("message").value = `${text}\n${$("message").value}`.trim();
  $("turns").scrollIntoView(false);
};
$("message").onkeydown = submitOnEnter;

$("earlier").onclick = () => {
  limit += pageSize;
  refreshNow();
};
