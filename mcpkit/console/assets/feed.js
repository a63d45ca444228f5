// The live list of what happens in the hub.

import { $, clock, duration, fill, h, state } from "./dom.js";
import { href } from "./routes.js";

const maxRows = 200; // of each kind, so that calls do not push an alert out
const maxNames = 6;
const maxText = 600;

const rows = { call: new Map(), change: new Map(), notice: new Map() };
const lastStatus = new Map();
const events = new WeakMap(); // of each row

export const call = (id) => events.get(rows.call.get(Number(id)));

const names = (verb, list) =>
  list && `${verb} ${list.slice(0, maxNames).join(", ")}${list.length > maxNames ? ` and ${list.length - maxNames} more` : ""}`;

// gist is enough of a reply to know it by. The assistant's view has it whole.
const gist = (text) => text.slice(0, maxText).replace(/\*\*(\S[^*]*)\*\*/g, "$1").replace(/\s+/g, " ").replace(/(?<=^.{200}).+/u, "…");

const outcomes = { unknown: "outcome unknown", not_sent: "not sent", input_required: "needs input" };

// describe returns an event's kind, colour, heading and text.
function describe({ type, data, details }) {
  switch (type) {
    case "tool_call":
      return ["call", data.status, data.name, [data.server, outcomes[data.outcome] ?? data.outcome, duration(data.latency_ms), details?.caller].filter(Boolean).join(" · ")];
    case "tools_changed":
      return ["change", "info", "Tools changed", [names("Added", data.added), names("Removed", data.removed), names("Changed", data.changed)].filter(Boolean).join("\n")];
    case "server_status":
      return ["change", data.state, `${data.name}: ${data.state.replaceAll("_", " ")}`, data.state === "ready" ? "" : data.last_error];
    case "system_alert":
      return ["notice", "failed", `Alert from ${data.source}`, data.message];
    case "system_recovered":
      return ["notice", "ok", `${data.source} is in order again`, data.message];
    case "screen_notification":
      return ["notice", "notice", data.app ? `On the screen, in ${data.app}` : "On the screen", data.message];
    case "assistant_message":
      return ["notice", "info", "The assistant says", gist(data.text)];
    case "game_exited":
      return ["change", "info", "The game has ended", data.status];
    case "approval":
      return ["change", data.status === "waiting" ? "waiting" : "info", `Approval: ${data.status}`, [data.name || data.server, data.caller].filter(Boolean).join(" · ")];
    default:
      return ["notice", "info", type, typeof data === "string" ? data : JSON.stringify(data)];
  }
}

export function add(event) {
  if (event.type === "assistant_state") return;
  const [kind, colour, heading, text = ""] = describe({ ...event, data: event.data ?? "" });
  const row = h(`li.${kind}`, { "data-kind": kind, "data-state": colour, hidden: !wanted(kind) },
    state(colour, kind === "call" ? h("a", { href: href("feed", event.id) }, heading) : heading),
    h("time", { datetime: event.time }, clock(event.time)),
    h("p", null, text.length > maxText ? `${text.slice(0, maxText)}…` : text));
  const kept = rows[kind];
  const drop = (id) => {
    kept.get(id)?.remove();
    kept.delete(id);
  };
  events.set(row, event);
  if (event.type === "server_status") {
    const last = lastStatus.get(event.data.name);
    if (last?.said === heading + text) drop(last.id); // one row for a server that keeps failing
    lastStatus.set(event.data.name, { id: event.id, said: heading + text });
  }
  kept.set(event.id, row);
  if (kept.size > maxRows) drop(kept.keys().next().value);
  $("feed-list").prepend(row);
  if (!row.hidden) $("no-events").hidden = true;
}

export function reset() {
  for (const kept of [...Object.values(rows), lastStatus]) kept.clear();
  fill($("feed-list"));
  $("no-events").hidden = false;
}

const wanted = (kind) => ["", kind].includes($("feed-filter").value);

$("feed-filter").onchange = () => {
  const all = [...$("feed-list").children];
  for (const row of all) row.hidden = !wanted(row.dataset.kind);
  $("no-events").hidden = all.some((row) => !row.hidden);
};
