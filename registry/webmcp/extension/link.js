// The WebSocket to the bridge.

import { bridgeURL, settings } from "./settings.js";

const pingInterval = 20_000; // only a text message keeps the worker alive, which is stopped after 30 s
const minRetry = 250;
const maxRetry = 2000;
const refusedRetry = 20_000;
const policyViolation = 1008;

export class Link {
  state = "unpaired"; // or connecting, connected, unreachable, refused
  reason = "";
  url = "";
  allowedOrigins = []; // by the bridge's options

  #onMessage;
  #onChange;
  #socket = null;
  #timer = null;
  #attempt = 0;
  #retry = minRetry;

  constructor(onMessage, onChange) {
    this.#onMessage = onMessage;
    this.#onChange = onChange;
  }

  // restart connects with the current settings.
  restart() {
    this.#retry = minRetry;
    this.#drop(settings.token ? "connecting" : "unpaired");
    this.#connect();
  }

  send(message) {
    if (this.state === "connected") this.#socket.send(JSON.stringify(message));
  }

  async #connect() {
    const attempt = ++this.#attempt;
    const url = await bridgeURL();
    if (attempt !== this.#attempt) return;
    this.url = url;
    if (!settings.token) return this.#onChange();
    let socket;
    try {
      socket = this.#socket = new WebSocket(url);
    } catch (error) {
      return this.#drop("unreachable", error.message);
    }
    let heard = false;
    this.#timer = setInterval(() => {
      if (!heard) return this.#fail("unreachable", "it does not answer");
      heard = false;
      this.send({ type: "ping" });
    }, pingInterval);
    socket.onopen = () => socket.send(JSON.stringify({ type: "hello", token: settings.token, version: 1 }));
    socket.onclose = ({ code, reason }) => this.#fail(code === policyViolation ? "refused" : "unreachable", reason);
    socket.onmessage = ({ data }) => {
      heard = true;
      const message = JSON.parse(data);
      if (message.type !== "welcome") return this.#onMessage(message);
      this.#retry = minRetry;
      this.allowedOrigins = message.allowedOrigins ?? [];
      this.state = "connected";
      this.#onChange();
    };
  }

  // The worker may be stopped before it tries again. Any page with tools then starts it.
  #fail(state, reason) {
    this.#drop(state, reason);
    this.#timer = setTimeout(() => this.#connect(), state === "refused" ? refusedRetry : this.#retry);
    this.#retry = Math.min(2 * this.#retry, maxRetry);
  }

  #drop(state, reason = "") {
    clearTimeout(this.#timer);
    if (this.#socket) {
      this.#socket.onopen = this.#socket.onclose = this.#socket.onmessage = null;
      this.#socket.close();
    }
    this.#socket = null;
    Object.assign(this, { state, reason, allowedOrigins: [] });
    this.#onChange();
  }
}
