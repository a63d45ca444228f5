// Shows the connection and the sites with tools, and takes the user's consent.

const $ = (id) => document.getElementById(id);
const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });

const states = {
  unpaired: ["Not paired", () => "Paste the bridge's token. The program says where it is when it starts."],
  connecting: ["Connecting", () => ""],
  connected: ["Connected", () => ""],
  unreachable: ["Not connected", ({ url, reason }) => `No bridge at ${url}${reason && ` (${reason})`}. Is the program running?`],
  refused: ["Refused", ({ reason }) => `The bridge says: ${reason}.`],
};

const [current] = await chrome.tabs.query({ active: true, currentWindow: true });
let port;
let shown = {};

function connect() {
  port = chrome.runtime.connect({ name: "popup" });
  port.onMessage.addListener(show);
  port.onDisconnect.addListener(() => setTimeout(connect, 100));
}

function show({ link, ...sites }) {
  const [word, advice] = states[link.state];
  $("state").textContent = word;
  $("advice").textContent = advice(link);
  $("url").placeholder = link.url;
  if (link.ownURL !== shown.ownURL) $("url").value = link.ownURL;
  if (link.state !== shown.state) {
    $("state").dataset.state = link.state;
    $("pairing").open = link.state !== "connected";
    $("token").placeholder = link.state === "unpaired" ? "" : "Unchanged";
  }
  // A page that changes its tools must not move a button under the pointer without need.
  const key = JSON.stringify(sites);
  if (key !== shown.key) showSites(sites);
  shown = { ...link, key };
}

function showSites({ tabs, allowed, preset }) {
  const here = tabs.find((tab) => tab.id === current?.id);
  const others = [...tabs.map((tab) => tab.origin), ...allowed].sort();
  $("no-tools").hidden = Boolean(here?.tools.length);
  $("sites").replaceChildren(...[...new Set(here ? [here.origin, ...others] : others)].map((origin) => {
    const own = tabs.filter((tab) => tab.origin === origin);
    const tools = new Map(own.flatMap((tab) => tab.tools.map((tool) => [tool.name, tool.description])));
    const leftOut = own.reduce((sum, tab) => sum + tab.leftOut, 0);
    const section = $("site").content.firstElementChild.cloneNode(true);
    const part = (tag) => section.querySelector(tag);
    section.dataset.origin = part("h2").textContent = origin;
    part("details").open = origin === here?.origin;
    part("summary").textContent = `${tools.size} ${tools.size === 1 ? "tool" : "tools"}${leftOut ? `; ${leftOut} left out as repeated, unnamed or over a limit` : ""}`;
    part("dl").append(...[...tools].flatMap(([name, description]) => [element("dt", name), element("dd", description ?? "")]));
    const button = part("button");
    const allow = !allowed.includes(origin);
    button.disabled = allow && preset.includes(origin);
    button.textContent = button.disabled ? "Allowed by the program" : allow ? "Allow" : "Revoke";
    button.onclick = () => port.postMessage({ type: "allow", origin, allow });
    return section;
  }));
}

// socketURL takes an address as people paste it, and gives null for what is none.
function socketURL(text) {
  if (!text) return "";
  try {
    const url = new URL((text.includes("://") ? text : `ws://${text}`).replace(/^http/, "ws"));
    if (url.pathname === "/") url.pathname = "/webmcp";
    return /^wss?:$/.test(url.protocol) ? url.href : null;
  } catch {
    return null;
  }
}

$("url").oninput = () => $("url").setCustomValidity(socketURL($("url").value.trim()) === null ? "Enter an address such as 127.0.0.1:8003." : "");

$("pair").onsubmit = (event) => {
  event.preventDefault();
  port.postMessage({ type: "pair", token: $("token").value.trim(), url: socketURL($("url").value.trim()) });
  $("token").value = "";
};

connect();
