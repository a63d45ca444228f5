// One page with tools. Its tab and origin come from the browser, never from the page.

import { fitAnswer, fitTools } from "./limits.js";

const sortKeys = (_, value) =>
  value && typeof value === "object" && !Array.isArray(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

export class Tab {
  tools = [];
  leftOut = 0;
  usedAt;

  #port;
  #link;
  #heard = false; // whether the page has been told that its port works
  #sent = null; // the list that the bridge has, or null if it knows nothing of this page
  #calls = new Map(); // the bridge's ids by the page's, which cannot be guessed or come twice

  constructor(port, link, usedAt) {
    this.#port = port;
    this.#link = link;
    this.id = port.sender.tab.id;
    this.origin = port.sender.origin;
    this.usedAt = usedAt;
  }

  // receive takes a message from the page, and reports whether it was a list.
  receive(message) {
    this.usedAt = Math.max(this.usedAt, message.usedAt ?? 0);
    if (message.type === "tools") {
      if (!this.#heard) this.#heard = this.#post({ type: "heard" });
      this.tools = fitTools(message.tools);
      this.leftOut = message.tools.length - this.tools.length;
      return true;
    }
    if (message.type === "used" && this.#sent) this.#link.send({ type: "tab_used", tabId: this.id, usedAt: this.usedAt });
    if (this.#calls.has(message.id)) {
      this.#link.send({ ...fitAnswer(message), id: this.#calls.get(message.id) });
      this.#calls.delete(message.id);
    }
    return false;
  }

  // offer sends the list unless the bridge has it already.
  offer() {
    const list = JSON.stringify(this.tools, sortKeys);
    if (list === this.#sent) return console.debug(`Tab ${this.id}: tools unchanged, skipping notification`);
    console.debug(`Tab ${this.id} registered ${this.tools.length} tools (changed)`);
    this.#sent = list;
    this.#link.send({ type: "tools_updated", tabId: this.id, origin: this.origin, tools: this.tools, usedAt: this.usedAt, open: true });
  }

  withdraw() {
    for (const id of this.#calls.values()) this.cancel(id);
    if (this.#sent) this.#link.send({ type: "tools_updated", tabId: this.id, origin: this.origin, tools: [] });
    this.#sent = null;
  }

  // dismiss closes the port. A page that is still shown then opens another.
  dismiss() {
    this.#port.disconnect();
  }

  // call reports whether the call went to the page.
  call({ id, origin, toolName, args }) {
    const own = crypto.randomUUID();
    if (!this.#sent || origin !== this.origin || !this.#post({ type: "call_tool", id: own, toolName, args })) return false;
    this.#calls.set(own, id);
    return true;
  }

  cancel(id) {
    for (const [own, theirs] of this.#calls) {
      if (theirs !== id) continue;
      this.#calls.delete(own);
      this.#post({ type: "cancel_call", id: own });
    }
  }

  #post(message) {
    try {
      this.#port.postMessage(message);
      return true;
    } catch {
      return false; // the page has gone
    }
  }
}
