// Each view has a URL: #chat, #tools, #tools/NAME and so on. Back and a reload follow it.

const openers = new Map();
const tabs = [...document.querySelectorAll("nav a")];
let home = "chat";
let started = false;

export const href = (view, item) => `#${view}${item == null ? "" : `/${encodeURIComponent(item)}`}`;

// go shows a view at once. Setting the hash would do so only after the next keys.
export function go(view, item) {
  if (location.hash !== href(view, item)) history.pushState(null, "", href(view, item));
  if (started) show();
}

// on has open called, with the URL's item if it has one, whenever a view is shown.
export const on = (view, open) => openers.set(view, open);

export const isShown = (view) => document.body.dataset.view === view;

function read() {
  const [, view, item] = /^#?([^/]*)(?:\/(.*))?$/s.exec(location.hash);
  try {
    return [view, item && decodeURIComponent(item)];
  } catch {
    return [view, item]; // it was typed by hand
  }
}

// pick returns the view to show. On a wide screen a side panel has no tab, since it is always there.
function pick(view, item) {
  const tab = tabs.find((t) => t.hash === `#${view}`);
  if (tab && item && (view === "servers" || view === "feed")) return "detail";
  return tab?.offsetParent ? view : home;
}

function show() {
  const [view, item] = read();
  const shown = (document.body.dataset.view = pick(view, item));
  for (const tab of tabs) tab.ariaCurrent = tab.hash === `#${shown === "detail" ? view : shown}` ? "page" : null;
  if (shown === "detail" || shown === view) openers.get(view)?.(item);
  else openers.get(shown)?.();
}

// A tab that the keyboard opens passes the focus on, since every server's card lies between it and its view.
for (const tab of tabs) {
  tab.onclick = (event) => {
    if (event.detail > 0 || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    go(tab.hash.slice(1));
    const view = document.querySelector(tab.hash);
    view.tabIndex = -1;
    view.focus();
    view.querySelector(".composer textarea, #search")?.focus();
  };
}

// start is called once the page knows which views the host has.
export function start(first) {
  if (started) return;
  [started, home] = [true, first];
  addEventListener("hashchange", show);
  addEventListener("resize", () => pick(...read()) !== document.body.dataset.view && show());
  show();
}
