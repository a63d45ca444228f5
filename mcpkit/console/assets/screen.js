// What the screen's watcher has noticed, and its pause.

import * as api from "./api.js";
import { block } from "./content.js";
import { $, clock, count, fill, h, reconcile, state } from "./dom.js";
import * as routes from "./routes.js";

let paused = false;

export async function refresh() {
  if (!routes.isShown("screen")) return;
  const [status, { success: watched, notifications }] = await Promise.all([api.json("proactive_vision/status"), api.json("proactive_vision/notifications")]);
  paused = status.suspended === "paused";
  $("not-watched").hidden = watched;
  $("pause").hidden = !watched;
  $("pause").textContent = paused ? "Resume" : "Pause";
  $("no-notifications").hidden = !watched || notifications?.length > 0;
  fill($("watching"), watched && [watching(status), h("span.muted", null, `${count(status.checks, "check")} · read by: ${status.analyzer}`)]);
  reconcile($("notifications"), (notifications ?? []).toSorted((a, b) => b.id - a.id), notification);
}

function watching({ suspended, last_error: fault }) {
  if (suspended) return state("skipped", suspended === "paused" ? "Paused" : `Not watching: ${suspended.replaceAll("_", " ")}`);
  return fault ? state("failed", `The last check failed: ${fault}`) : state("ready", "Watching");
}

const notification = (n) =>
  h("li.call", null,
    h("div.row", null, h("b", null, n.rule), h("span.muted", null, [n.app, n.title].filter(Boolean).join(": ")), h("time.muted.end", null, clock(n.time))),
    h("p", null, n.message), n.match && !n.message.includes(n.match) && block(n.match));

const refreshNow = api.quietly(refresh);

routes.on("screen", refreshNow);

$("pause").onclick = async () => {
  await api.reporting($("pause-error"), () => api.request("proactive_vision/enable", { body: { enabled: paused } }));
  await refreshNow();
};
