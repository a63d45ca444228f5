// The conversation. The page holds its transcript, and sends it with each prompt.

import * as api from "./api.js";
import * as attention from "./attention.js";
import { CallCard } from "./callcard.js";
import { settle } from "./clicks.js";
import { $, fill, h, keepAtEnd, submitOnEnter } from "./dom.js";
import { parse } from "./json.js";
import { markdown, prose } from "./markdown.js";
import * as routes from "./routes.js";
import { onPick, picked } from "./servers.js";
import { load, save } from "./store.js";

const drawGap = 50; // milliseconds

let transcript = null;
let run = null;

const noModel = $("no-model");
let welcomed;

export function setHost({ has_model: hasModel, welcome = "" }) {
  noModel.hidden = hasModel;
  $("chat-empty").hidden = $("composer").hidden = !hasModel;
  if (welcome === welcomed) return;
  const blocks = markdown((welcomed = welcome), true);
  const secondHeading = blocks.findIndex((block, i) => i > 0 && block.localName === "h3");
  fill($("welcome"), blocks.toSpliced(secondHeading < 0 ? blocks.length : secondHeading, 0, noModel));
}

// leave is what the user lets a run do.
const leave = () => ({ servers: picked(), trust_read_only: $("trust").checked });

// A Run shows the answer to one prompt.
class Run {
  #id = null;
  #connection = new AbortController();
  #cards = new Map(); // of the calls that have no result yet
  #reply = null; // that is arriving: its element, its text so far, and the timer that will draw it
  #asked = null; // the id of the last call that needed approval
  #silent = true;
  #leave = JSON.stringify(leave()); // as the hub has it
  #posts = Promise.resolve();

  async play(body) {
    try {
      for await (const line of api.lines(await api.request("runs", { body, signal: this.#connection.signal }))) {
        const update = parse(line);
        if (update.text) this.#hear(update.text);
        else follow(() => this.#show(update));
        if (update.end) return;
      }
      throw new Error("the stream ended");
    } catch (error) {
      this.#endReply();
      for (const card of this.#cards.values()) card.abandon();
      const lost = `The connection ended (${error.message}). The model will not remember this turn, or its calls.`;
      follow(() => note(error instanceof api.Refusal ? `Not sent: ${error.message}` : lost, true));
      if (!this.#id) $("prompt").value ||= body.prompt;
    } finally {
      attention.set("chat", []);
    }
  }

  // renewLeave has a change of the picks hold at once. If it cannot, the run ends.
  renewLeave() {
    const now = leave();
    if (!this.#id || JSON.stringify(now) === this.#leave) return;
    this.#leave = JSON.stringify(now);
    this.#post("leave", now);
  }

  // stop asks first, so that the transcript still arrives. Hanging up ends the run too.
  stop() {
    if (this.#id) this.#post("stop", {});
    else this.#connection.abort(new Error("you stopped it"));
  }

  // Posts go in order, and one that fails ends the run. A 404 means that the run has moved on, and its stream says how.
  #post(action, body) {
    const { signal } = this.#connection;
    this.#posts = this.#posts.then(() => api.request(`runs/${this.#id}/${action}`, { body, signal }))
      .catch((error) => (error instanceof api.Refusal && error.cause === 404) || this.#connection.abort(new Error(error.message)));
  }

  // A reply is drawn now and then, and more seldom the longer that takes. Drawing each piece would freeze the page.
  #hear(text) {
    const reply = (this.#reply ??= { element: $("log").appendChild(h("div.reply.prose")), text: "", gap: 0 });
    this.#silent = false;
    reply.text += text;
    reply.timer ??= setTimeout(() => {
      const start = performance.now();
      follow(() => fill(reply.element, prose(reply.text)));
      reply.gap = Math.max(drawGap, 4 * (performance.now() - start));
      reply.timer = null;
    }, reply.gap);
  }

  #show({ run: id, call, ask, result, retry, end }) {
    this.#id ??= id;
    if (id) this.renewLeave();
    if (call || retry || end) this.#endReply();
    if (call) {
      this.#cards.set(call.id, new CallCard(call));
      $("log").append(this.#cards.get(call.id).element);
    }
    if (ask) this.#ask(ask);
    if (result) {
      this.#cards.get(result.call_id).finish(result);
      this.#cards.delete(result.call_id);
      if (result.call_id === this.#asked) attention.set("chat", []);
    }
    if (retry) note(`The model is asked again: ${retry}`);
    if (end) this.#end(end);
    if (result) this.#silent = true;
  }

  #ask({ number, call }) {
    const card = this.#cards.get(call.id);
    card.ask(call, (approved) => {
      attention.set("chat", []);
      this.#post("answer", { question: number, approved });
    });
    this.#asked = call.id;
    attention.set("chat", [{ id: `${this.#id}/${number}`, text: `The chat wants to call ${call.name}` }]);
    // The card takes the focus, not its button: a stray Enter must approve nothing.
    if (!$("prompt").value) card.element.focus();
  }

  #end(end) {
    transcript = end.transcript;
    if (end.stopped) note("Stopped.");
    else if (end.error) note(end.error, true).append(" ", h("button.link.again", { onclick: () => send("") }, "Try again"));
    else if (this.#silent) note("The model ended its turn without a word.");
  }

  #endReply() {
    if (!this.#reply) return;
    clearTimeout(this.#reply.timer);
    fill(this.#reply.element, prose(this.#reply.text));
    this.#reply = null;
  }
}

const note = (text, bad) => $("log").appendChild(h(bad ? "p.notice.bad" : "p.note", null, text));

let following = true;
const follow = (change) => (following = keepAtEnd($("chat-scroll"), change));
$("log").addEventListener("load", () => following && $("log").scrollIntoView(false), true); // an image has its height only now

function setRunning(next) {
  run = next;
  settle($("send")).hidden = $("new-chat").disabled = Boolean(run);
  settle($("stop")).hidden = !run; // each takes the place of the other
  $("log").classList.toggle("running", Boolean(run));
}

// send with an empty prompt has the model go on from where it failed.
async function send(prompt) {
  $("log").querySelector(".again")?.remove();
  if (prompt) $("log").append(h("p.prompt", null, prompt));
  setRunning(new Run());
  $("log").scrollIntoView(false);
  await run.play({ prompt, transcript, ...leave() });
  setRunning(null);
  if (document.activeElement === document.body || $("chat").contains(document.activeElement)) $("prompt").focus();
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  const prompt = $("prompt").value.trim();
  if (run || !prompt) return;
  $("prompt").value = "";
  send(prompt);
};

$("prompt").onkeydown = submitOnEnter;

$("stop").onclick = () => run?.stop();
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing && routes.isShown("chat") && !$("zoom").open) run?.stop();
});

$("new-chat").onclick = () => {
  transcript = null;
  fill($("log"));
  $("prompt").focus();
};

$("trust").checked = load("trust") === true;
$("trust").onchange = () => {
  save("trust", $("trust").checked);
  run?.renewLeave();
};
onPick(() => run?.renewLeave());

routes.on("chat", () => $("log").querySelectorAll(".actions button").forEach(settle));
