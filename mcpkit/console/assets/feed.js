// The live list of what happens in the hub.

import { $, duration, fill, h, state } from "./dom.js";

const maxRows = 200; // of each kind, so that calls do not push an alert out
const maxNames = 6;
const maxText = 600;

const rows = { call: new Map(), change: new Map(), notice: new Map() };
const lastStatus = new Map();
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

const names = (verb, list) =>
  list && `${verb} ${list.slice(0, maxNames).join(", ")}${list.length > maxNames ? ` and ${list.length - maxNames} more` : ""}`;

const outcomes = { unknown: "outcome unknown", not_sent: "not sent", input_required: "needs input" };

// describe returns an event's kind, colour, heading and text.
function describe({ type, data }) {
  switch (type) {
    case "tool_call":
      return ["call", data.status, data.name, `${data.server} · ${outcomes[data.outcome] ?? data.outcome} · ${duration(data.latency_ms)}`];
    case "tools_changed":
      return ["change", "info", "Tools changed", [names("Added", data.added), names("Removed", data.removed), names("Changed", data.changed)].filter(Boolean).join("\n")];
    case "server_status":
      return ["change", data.state, `${data.name}: ${data.state}`, data.state === "ready" ? "" : data.last_error];
    case "system_alert":
      return ["notice", "failed", `Alert from ${data.source}`, data.message];
    case "screen_notification":
      return ["notice", "notice", "On the screen", data.message];
    default:
      return ["notice", "info", type, typeof data === "string" ? data : JSON.stringify(data)];
  }
}

export function add(event) {
  const [kind, colour, heading, text = ""] = describe({ ...event, data: event.data ?? "" });
  const row = h(`li.${kind}`, { "data-kind": kind, "data-state": colour, hidden: !wanted(kind) },
    state(colour, heading),
    h("time", { datetime: event.time }, clock.format(new Date(event.time))),
    h("p", null, text.length > maxText ? `${text.slice(0, maxText)}…` : text));
  const kept = rows[kind];
  const drop = (id) => {
    kept.get(id)?.remove();
    kept.delete(id);
  };
  drop(event.id); // a recent alert comes with the state, and may come again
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

export function reset(events) {
  for (const kept of [...Object.values(rows), lastStatus]) kept.clear();
  fill($("feed-list"));
  $("no-events").hidden = false;
  events.forEach(add);
}

const wanted = (kind) => ["", kind].includes($("feed-filter").value);

$("feed-filter").onchange = () => {
  const all = [...$("feed-list").children];
  for (const row of all) row.hidden = !wanted(row.dataset.kind);
  $("no-events").hidden = all.some((row) => !row.hidden);
};
