// One call of the model, from its approval to its result.

import { heldNotice } from "./approvals.js";
import { settle } from "./clicks.js";
import { block, media, output, verdict } from "./content.js";
import { fill, h, state } from "./dom.js";
import { format } from "./json.js";

export class CallCard {
  #name = h("b");
  #args = h("div");
  #status = h("span.end");
  #actions = h("div.row.actions");
  #result = h("div.outcome");

  constructor(call) {
    this.element = h("div.call", { role: "group", tabindex: "-1", "aria-label": `Call of ${call.name}` },
      h("div.row", null, fill(this.#name, call.name), this.#status), fill(this.#args, block(format(call.args))), this.#actions, this.#result);
    this.#set("running", "Running");
  }

  // ask offers to approve the call, which by now has its real tool's name and arguments.
  ask(call, answer) {
    const decide = (approved) => () => {
      this.#set("running", approved ? "Running" : "Declining");
      answer(approved);
    };
    fill(this.#name, call.name);
    fill(this.#args, block(format(call.args)));
    this.#set("waiting", "Needs your approval");
    fill(this.#actions, [h("button.primary.approve", { onclick: decide(true) }, "Approve"), h("button.decline", { onclick: decide(false) }, "Decline")].map(settle));
  }

  finish({ text, images = [], outcome }) {
    this.#set(...verdict(outcome));
    fill(this.#result, text && output(text), images.map((image) => media(image.mime_type, image.data)));
  }

  // abandon is for a call whose result will never arrive.
  abandon() {
    if (this.element.dataset.state === "waiting") this.#set("skipped", "Not run");
    else this.#set("unknown", "Outcome unknown");
  }

  #set(kind, word) {
    if (this.#actions.contains(document.activeElement)) this.element.focus();
    this.element.dataset.state = kind;
    fill(this.#status, state(kind, word));
    fill(this.#actions, kind === "running" && heldNotice(this.#name.textContent));
  }
}
