// Keeps the page in step with the hub.

import * as api from "./api.js";
import * as chat from "./chat.js";
import { $ } from "./dom.js";
import * as feed from "./feed.js";
import { parse, supported } from "./json.js";
import * as servers from "./servers.js";
import * as tools from "./tools.js";
import "./views.js";

const retryDelay = 2000;
const refreshGap = 200;
const pollInterval = 10_000; // a server's output and warnings change without an event

const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

function showLink(kind, word, problem = "") {
  $("link").dataset.state = kind;
  $("link").textContent = word;
  $("banner").textContent = problem;
  $("banner").hidden = !problem;
}

// coalesced returns a function that has load run soon, but never twice at once.
function coalesced(load) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    for (running = true; wanted; await sleep(refreshGap)) {
      wanted = false;
      await load().catch(() => {}); // follow reports a hub that is gone
    }
    running = false;
  };
}

async function loadState() {
  const state = await api.json("state");
  document.title = $("title").textContent = state.title;
  servers.update(state.servers);
  chat.setModel(state.has_model);
  return state;
}

const refreshState = coalesced(loadState);
const refreshTools = coalesced(() => api.json("tools").then(tools.update, tools.fail));

async function follow(signal) {
  const { alerts = [] } = await loadState();
  const response = await api.request("events", { headers: { "Last-Event-ID": "0" }, signal });
  showLink("ready", "Live");
  feed.reset(alerts);
  refreshState();
  refreshTools();
  for await (const line of api.lines(response)) {
    if (!line.startsWith("data: ")) continue;
    const event = parse(line.slice("data: ".length));
    feed.add(event);
    if (event.type === "server_status" || event.type === "tools_changed") refreshState();
    if (event.type === "tools_changed") refreshTools();
  }
  throw new Error("the hub closed the connection");
}

// A browser has six connections to a host, so a hidden tab gives its own up.
// The hub replays what it missed.
async function stayConnected() {
  let stream;
  document.addEventListener("visibilitychange", () => document.hidden && stream?.abort());
  setInterval(() => !document.hidden && refreshState(), pollInterval);
  for (;;) {
    if (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    stream = new AbortController();
    try {
      await follow(stream.signal);
    } catch (error) {
      if (stream.signal.aborted) continue;
      showLink("failed", "Offline", `The hub is out of reach (${error.message}). What you see may be out of date. Trying again…`);
      await sleep(retryDelay);
    }
  }
}

if (supported) stayConnected();
else showLink("failed", "Offline", "This browser lacks JSON.rawJSON, and would round large numbers in calls. Please update it.");
