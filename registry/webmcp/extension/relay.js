// Joins a page to the worker. It outlives the worker, so it keeps what a new
// one must be told. A page without tools never wakes the worker.
"use strict";

const coalesceTime = 20; // also the most often that a page can make the worker compare lists
const retryTime = 1000;
const firstPatience = 2000; // doubled after each port that goes unheard

let fromContext = [];
let fromMessage = [];
let port = null;
let timer = null;
let unheard = null; // runs until the worker has acknowledged the port's first list
let patience = firstPatience;
let shown = true;
let usedAt = 0;

const reported = new Set(); // names
const glimpsed = new Map(); // the tools of those names that the page has had since the last report

function update() {
  for (const tool of [...fromContext, ...fromMessage]) if (reported.has(tool?.name)) glimpsed.set(tool.name, tool);
  timer ??= setTimeout(flush, coalesceTime);
}

function flush() {
  clearTimeout(timer);
  timer = null;
  const tools = [...fromContext, ...fromMessage];
  if (!port && tools.length > 0 && shown && !document.prerendering) connect();
  for (const tool of tools) {
    reported.add(tool?.name);
    glimpsed.delete(tool?.name);
  }
  // A page that re-renders in step with the timer would seem to have dropped its tools for good.
  if (glimpsed.size > 0) port?.postMessage({ type: "tools", tools: [...tools, ...glimpsed.values()], usedAt });
  glimpsed.clear();
  port?.postMessage({ type: "tools", tools, usedAt });
}

function connect() {
  if (!chrome.runtime?.id) return; // the extension was removed or reloaded
  const since = Date.now();
  port = chrome.runtime.connect({ name: "page" });
  port.onMessage.addListener((message) => {
    clearTimeout(unheard);
    patience = firstPatience;
    if (message.type !== "heard") toPage(message);
  });
  // A busy browser can lose a new port, and neither end is told.
  unheard = setTimeout(() => {
    patience *= 2;
    disconnect();
    flush();
  }, patience);
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError; // reading it keeps it out of the console
    disconnect();
    for (const id of calls.keys()) toPage({ type: "cancel_call", id });
    // No timer where it can be avoided: those of a hidden tab are late.
    if (Date.now() - since > retryTime) flush();
    else setTimeout(flush, retryTime);
  });
}

function disconnect() {
  clearTimeout(unheard);
  port?.disconnect();
  port = null;
}

const calls = new Map(); // how to reach the tool of each call in flight

function toPage(message) {
  if (message.type === "call_tool") {
    const has = (tools) => tools.some((tool) => tool?.name === message.toolName);
    calls.set(message.id, has(fromMessage) && !has(fromContext) ? byMessage : byEvent);
  }
  const deliver = calls.get(message.id);
  if (message.type === "cancel_call") calls.delete(message.id);
  deliver?.(message);
}

const byMessage = (message) => postMessage(message, "/");
const byEvent = (message) => dispatchEvent(new CustomEvent("go-mcpkit:down", { detail: JSON.stringify(message) }));

function fromPage(message) {
  const { type, tools, id, result, error, notSent } = message ?? {};
  if ((type === "tools" || type === "register_tools") && Array.isArray(tools)) {
    if (type === "tools") fromContext = tools;
    else fromMessage = JSON.parse(JSON.stringify(tools));
    if (port || tools.length > 0) update();
  } else if ((type === "call_tool_result" || type === "call_tool_error") && calls.delete(id)) {
    if (timer) flush(); // what the call changed comes before its answer
    try {
      port?.postMessage({ type, id, result, error: error?.message ?? error, notSent });
    } catch (problem) {
      port?.postMessage({ type: "call_tool_error", id, error: `the tool ran, but its answer cannot be sent: ${problem.message}` });
    }
  }
}

addEventListener("go-mcpkit:up", ({ detail }) => fromPage(JSON.parse(detail)));
addEventListener("message", ({ source, data }) => source === window && data?.type !== "tools" && fromPage(data));
chrome.runtime.onMessage.addListener(fromPage);

function use(event) {
  if (document.hidden || event?.isTrusted === false) return;
  usedAt = Date.now();
  port?.postMessage({ type: "used", usedAt });
}
use();
for (const type of ["focus", "visibilitychange", "pointerdown"]) addEventListener(type, use, { capture: true, passive: true });

// A page in the back/forward cache can run nothing.
addEventListener("pagehide", ({ isTrusted }) => {
  if (!isTrusted) return;
  disconnect();
  shown = false;
  calls.clear();
});
addEventListener("pageshow", () => {
  shown = true;
  update();
});
document.addEventListener("prerenderingchange", update);
