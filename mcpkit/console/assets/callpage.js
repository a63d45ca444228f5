// The page of one call of the feed.

import { block, facts, output, result, showDetail, verdict } from "./content.js";
import { clock, duration, h, state } from "./dom.js";
import * as feed from "./feed.js";
import { isObject, tryParse } from "./json.js";
import * as routes from "./routes.js";
import * as tools from "./tools.js";

let wanted; // the id of a call that the feed has not brought yet, as after a reload

function open(id) {
  const event = feed.call(id);
  wanted = event ? undefined : id;
  if (!event) {
    showDetail("A call", h("p.muted", null, "The hub no longer remembers this call."));
    return;
  }
  const { data, details } = event;
  const args = tryParse(details?.arguments);
  const answer = tryParse(details?.result);
  const cut = (text) => [block(text), h("p.muted", null, "Only the first 4 KiB are recorded.")];
  showDetail(data.name,
    facts({
      Outcome: state(...verdict(data.outcome)), Caller: details && (details.caller ?? "operator"),
      Server: h("a", { href: routes.href("servers", data.server) }, data.server), Ended: clock(event.time), Took: duration(data.latency_ms), Error: details?.error,
      Arguments: details?.arguments && (args ? output(details.arguments) : cut(details.arguments)),
      Result: details?.result && h("div.outcome", null, isObject(answer) ? result(answer) : cut(details.result)),
    }),
    !details?.arguments && h("p.muted", null, "Arguments and results are recorded only with -log-payloads (in Go, Options.LogPayloads)."),
    h("div.row", null, h("button.again", { onclick: () => tools.prepare(data.name, args) }, "Call again…"),
      h("span.muted", null, `This opens the tool's form${args ? " with these arguments, less any secret that was removed" : ""}. Nothing runs until you press Call.`)));
}

export function heard(event) {
  if (String(event.id) === wanted && location.hash === routes.href("feed", wanted)) open(wanted);
}

routes.on("feed", (id) => id && open(id));
