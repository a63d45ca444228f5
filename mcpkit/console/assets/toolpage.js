// The page of one tool: what it does, its form, and its last result.

import * as api from "./api.js";
import { heldNotice } from "./approvals.js";
import { block, result, verdict } from "./content.js";
import { duration, fill, h, state } from "./dom.js";
import { argumentsForm } from "./form.js";
import { format } from "./json.js";

// A browser has six connections to a host. The events and the chat take two, and an approval needs one.
const maxRunning = 3;
let running = 0;

export function toolPage(tool) {
  const d = tool.definition;
  const notice = h("p.notice", { role: "status", hidden: true });
  const outcome = h("div.outcome", { role: "status" });
  const heading = h("h2", { tabindex: "-1" }, d.name);
  const form = argumentsForm(d.inputSchema, (args) => call(tool, args, outcome));
  const element = h("article", null,
    h("a.back", { href: "#tools" }, "← All tools"),
    h("div.row", null, heading, h("span.badge", null, tool.server || "hub"),
      d.annotations?.readOnlyHint ? h("span.badge", null, "read-only") : d.annotations?.destructiveHint && h("span.badge.bad", null, "destructive")),
    notice,
    h("p.description", null, d.description),
    form.element,
    outcome,
    h("details", null, h("summary", null, "Definition"), block(format(d))));
  return { tool, element, heading, notice, form };
}

async function call({ server, definition }, args, outcome) {
  if (running === maxRunning) {
    fill(outcome, state(...verdict("not_sent")), block(`${maxRunning} calls from forms are running. Cancel one, or wait for it.`));
    return;
  }
  running++;
  const waiting = new AbortController();
  fill(outcome, h("div.row", null, state("running", "Running"), h("button.link", { onclick: () => waiting.abort() }, "Cancel")), heldNotice(definition.name));
  const answer = await api.json("call", { body: { name: definition.name, arguments: args, server, definition }, signal: waiting.signal }).catch((error) => {
    if (error instanceof api.Refusal) return { outcome: "refused", error: error.message };
    return { outcome: "unknown", error: `${waiting.signal.aborted ? "You cancelled it" : `No answer came (${error.message})`}. The call may have run.` };
  });
  running--;
  fill(outcome,
    h("div.row", null, state(...verdict(answer.outcome)), answer.latency_ms != null && h("span.muted", null, duration(answer.latency_ms))),
    answer.result ? result(answer.result) : block(answer.error));
  outcome.scrollIntoView({ block: "nearest" });
}
