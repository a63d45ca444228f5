// The searchable list of tools, and the page of one tool.

import * as api from "./api.js";
import { block, result } from "./content.js";
import { $, duration, fill, h, state } from "./dom.js";
import { argumentsForm } from "./form.js";
import { format } from "./json.js";
import { show } from "./views.js";

let tools = [];
let opened = null; // the tool on show, and the place for a notice about it

export function update(list) {
  tools = list.map(({ server, definition }) => ({ server: server || "hub", definition }));
  showList();
  if (!opened) return;
  // The form stays as it is, with whatever the user has typed.
  const now = tools.find((t) => t.definition.name === opened.tool.definition.name);
  const reload = h("button.link", { onclick: () => open(now) }, "Show the new one");
  opened.notice.hidden = JSON.stringify(now) === JSON.stringify(opened.tool);
  fill(opened.notice, now ? ["This tool's definition has changed. ", reload] : "This tool is no longer listed.");
}

export function fail(error) {
  fill($("tool-list"), h("p.empty.error", null, `The tools cannot be listed: ${error.message}`));
}

const entries = () => [...$("tool-list").querySelectorAll("button")];

function showList() {
  const focused = entries().find((b) => b === document.activeElement)?.value;
  const words = $("search").value.toLowerCase().split(/\s+/);
  const matches = tools.filter(({ server, definition: d }) => {
    const text = [server, d.name, d.title, d.description].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
  const entry = (tool) =>
    h("button", { value: tool.definition.name, onclick: () => open(tool) }, h("b", null, tool.definition.name), h("span.muted", null, tool.definition.description?.slice(0, 200)));
  fill($("tool-list"),
    [...Map.groupBy(matches, (t) => t.server)].flatMap(([server, group]) => [h("h3", null, `${server} · ${group.length}`), ...group.map(entry)]),
    matches.length === 0 && h("p.empty", null, tools.length > 0 ? "No tool matches all of those words." : "No server offers a tool yet."));
  markOpened();
  entries().find((b) => b.value === focused)?.focus();
}

// The list is one stop for Tab; the arrows move inside it.
function markOpened() {
  const all = entries();
  const current = all.find((b) => b.value === opened?.tool.definition.name);
  for (const b of all) {
    b.ariaCurrent = b === current ? "true" : null;
    b.tabIndex = b === (current ?? all[0]) ? 0 : -1;
  }
}

function open(tool) {
  const d = tool.definition;
  opened = { tool, notice: h("p.notice", { role: "status", hidden: true }) };
  const outcome = h("div.outcome", { role: "status" });
  const heading = h("h2", { tabindex: "-1" }, d.name);
  const back = () => {
    delete $("tools").dataset.open;
    entries().find((b) => b.tabIndex === 0)?.focus();
  };
  fill($("tool"),
    h("button.link.back", { onclick: back }, "← All tools"),
    h("div.row", null, heading, h("span.badge", null, tool.server),
      d.annotations?.readOnlyHint ? h("span.badge", null, "read-only") : d.annotations?.destructiveHint && h("span.badge.bad", null, "destructive")),
    opened.notice,
    h("p.description", null, d.description),
    argumentsForm(d.inputSchema, (args) => call(tool, args, outcome)),
    outcome,
    h("details", null, h("summary", null, "Definition"), block(format(d))));
  $("tools").dataset.open = "";
  markOpened();
  heading.focus();
}

const verdicts = { ok: "Succeeded", error: "Failed", unknown: "Outcome unknown", not_sent: "Not run", refused: "Not run" };

async function call({ server, definition }, args, outcome) {
  const waiting = new AbortController();
  fill(outcome, h("div.row", null, state("running", "Running"), h("button.link", { onclick: () => waiting.abort() }, "Cancel")));
  const answer = await api.json("call", { body: { name: definition.name, arguments: args, server, definition }, signal: waiting.signal }).catch((error) => {
    if (error instanceof api.Refusal) return { status: "error", error: error.message };
    return { status: "unknown", error: `${waiting.signal.aborted ? "You cancelled it" : `No answer came (${error.message})`}. The call may have run.` };
  });
  fill(outcome,
    h("div.row", null, state(answer.status, verdicts[answer.outcome ?? answer.status]), answer.latency_ms != null && h("span.muted", null, duration(answer.latency_ms))),
    answer.result ? result(answer.result) : block(answer.error));
  outcome.scrollIntoView({ block: "nearest" });
}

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
  show("tools");
  delete $("tools").dataset.open;
  $("search").focus();
  $("search").select();
});
