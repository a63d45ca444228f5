// Joins pages, the popup and the bridge, and decides which pages are offered.

import { Link } from "./link.js";
import { loaded, save, settings } from "./settings.js";
import { Tab } from "./tab.js";

const rememberUse = 60_000; // so that a tab keeps its turn across a navigation

const tabs = new Map();
const lastUse = new Map();
const popups = new Set();
const link = new Link(fromBridge, syncAll);

const isAllowed = (origin) => settings.allowed.includes(origin) || link.allowedOrigins.includes(origin);

function sync(tab) {
  const offered = link.state === "connected" && isAllowed(tab.origin);
  if (offered) tab.offer();
  else tab.withdraw();
  showBadge(tab.id, tab.tools.length, offered);
}

function syncAll() {
  tabs.forEach(sync);
  showPopups();
}

function showBadge(tabId, count, offered) {
  Promise.all([
    chrome.action.setBadgeText({ tabId, text: count ? String(count) : "" }),
    chrome.action.setBadgeBackgroundColor({ tabId, color: offered ? "#0b7a75" : "#6b7680" }),
  ]).catch(() => {}); // the tab has closed
}

function fromBridge(message) {
  const tab = tabs.get(message.tabId);
  if (message.type === "cancel_call") tab?.cancel(message.id);
  if (message.type === "call_tool" && !tab?.call(message)) {
    link.send({ type: "call_tool_error", id: message.id, error: "the tab has left the page", notSent: true });
  }
}

function addPage(port) {
  const { id } = port.sender.tab;
  const old = tabs.get(id);
  if (old) {
    // A new page may come before the old one's port has closed, or an old one's port after the new one's.
    removePage(old);
    old.dismiss();
  }
  const tab = new Tab(port, link, lastUse.get(id) ?? 1);
  tabs.set(id, tab);
  port.onMessage.addListener((message) => {
    if (tabs.get(id) !== tab || !tab.receive(message)) return;
    sync(tab);
    showPopups();
  });
  port.onDisconnect.addListener(() => {
    void chrome.runtime.lastError; // reading it keeps it out of the console
    if (tabs.get(id) === tab) removePage(tab);
  });
}

function removePage(tab) {
  tabs.delete(tab.id);
  tab.withdraw();
  lastUse.set(tab.id, tab.usedAt);
  setTimeout(() => lastUse.get(tab.id) === tab.usedAt && lastUse.delete(tab.id), rememberUse);
  showBadge(tab.id, 0);
  showPopups();
}

async function addPopup(port) {
  popups.add(port);
  port.onDisconnect.addListener(() => popups.delete(port));
  port.onMessage.addListener(async ({ type, token, url, origin, allow }) => {
    await loaded;
    if (type === "pair") {
      save({ token: token || settings.token, url });
      link.restart();
    } else if (type === "allow") {
      save({ allowed: settings.allowed.filter((o) => o !== origin).concat(allow ? [origin] : []) });
      syncAll();
    }
  });
  await loaded;
  showPopups();
}

function showPopups() {
  for (const port of popups) {
    port.postMessage({
      link: { state: link.state, reason: link.reason, url: link.url, ownURL: settings.url },
      allowed: settings.allowed,
      preset: link.allowedOrigins,
      tabs: [...tabs.values()].map(({ id, origin, tools, leftOut }) => ({
        id, origin, leftOut, tools: tools.map(({ name, description }) => ({ name, description })),
      })),
    });
  }
}

const isPage = ({ frameId, tab, origin }) => frameId === 0 && tab && /^https?:\/\//.test(origin);

chrome.runtime.onConnect.addListener((port) => {
  if (port.name === "popup" && port.sender.origin === location.origin) addPopup(port);
  else if (isPage(port.sender)) addPage(port);
});

// A content script's list goes to its page's relay, which keeps it across restarts of this worker.
chrome.runtime.onMessage.addListener((message, sender, respond) => {
  if (message?.type !== "register_tools" || !isPage(sender) || !Array.isArray(message.tools)) return;
  chrome.tabs.sendMessage(sender.tab.id, message, { documentId: sender.documentId }).catch(() => {}); // the page has gone
  respond({ count: message.tools.length });
});

chrome.runtime.onStartup.addListener(() => {}); // has the browser start this worker
loaded.then(() => link.restart());
