// Keeps the page in step with the hub.

import * as api from "./api.js";
import * as approvals from "./approvals.js";
import * as assistant from "./assistant.js";
import * as attention from "./attention.js";
import * as callPage from "./callpage.js";
import * as chat from "./chat.js";
import { $ } from "./dom.js";
import * as feed from "./feed.js";
import { parse, supported } from "./json.js";
import * as routes from "./routes.js";
import * as screen from "./screen.js";
import * as serverPage from "./serverpage.js";
import * as servers from "./servers.js";
import "./theme.js";
import * as tools from "./tools.js";

const retryDelay = 2000;
const refreshGap = 200;
const pollInterval = 3000; // a server's health, output and warnings change without an event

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
      await api.quietly(load)();
    }
    running = false;
  };
}

const views = { approvals, assistant, proactive_vision: screen }; // by the name of the host's part

async function loadState() {
  const state = await api.json("state");
  const parts = state.parts ?? [];
  attention.setTitle(state.title);
  chat.setHost(state);
  for (const tab of document.querySelectorAll("nav [data-part]")) tab.hidden = !parts.includes(tab.dataset.part);
  servers.update(state.servers, parts.includes("oauth") ? (await api.json("oauth/servers")).signed_in : undefined, refreshState);
  routes.start(parts.includes("assistant") ? "assistant" : "chat");
  serverPage.update();
  await Promise.all(parts.map((part) => views[part]?.refresh()));
}

const refreshState = coalesced(loadState);
const refreshTools = coalesced(() => api.json("tools").then(tools.update, tools.fail).then(serverPage.update));

async function follow(signal) {
  await loadState();
  const response = await api.request("events", { headers: { "Last-Event-ID": "0" }, signal });
  showLink("ready", "Live");
  feed.reset();
  refreshState();
  refreshTools();
  for await (const line of api.lines(response)) {
    if (!line.startsWith("data: ")) continue;
    const event = parse(line.slice("data: ".length));
    feed.add(event);
    if (event.type === "tool_call") callPage.heard(event);
    else refreshState();
    if (event.type === "tools_changed") refreshTools();
  }
  throw new Error("the hub closed the connection");
}

// A browser has six connections to a host, so hidden tabs give theirs up, and the hub replays what
// they missed. One stays on watch, since a hidden tab's timers are too slow to announce an approval.
async function stayConnected() {
  let stream;
  let onWatch = false;
  let wake = () => {};
  const mayRest = () => document.hidden && !onWatch;
  navigator.locks?.request(location.pathname, () => {
    onWatch = true;
    wake();
    return new Promise(() => {}); // held until the tab closes
  });
  document.addEventListener("visibilitychange", () => (mayRest() ? stream?.abort() : wake()));
  setInterval(refreshState, pollInterval);
  for (;;) {
    if (mayRest()) await new Promise((resolve) => (wake = resolve));
    stream = new AbortController();
    try {
      await follow(stream.signal);
    } catch (error) {
      if (stream.signal.aborted) continue;
      if (error.cause === 403) showLink("failed", "Refused", `The hub refuses this page: ${error.message}.${$("forget").hidden ? "" : " To give another token, choose Forget token."}`);
      else showLink("failed", "Offline", `The hub is out of reach (${error.message}). What you see may be out of date. Trying again…`);
      await sleep(retryDelay);
    }
  }
}

if (supported) stayConnected();
else showLink("failed", "Offline", "This browser lacks JSON.rawJSON, and would round large numbers in calls. Please update it.");
