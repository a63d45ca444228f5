// Each view has a URL: #chat, #tools, #tools/NAME and so on. Back and a reload follow it.

const openers = new Map();
const tabs = [...document.querySelectorAll("nav a")];
let home = "chat";
let started = false;

export const href = (view, item) => `#${view}${item == null ? "" : `/${encodeURIComponent(item)}`}`;

export const go = (view, item) => (location.hash = href(view, item));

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

// start is called once the page knows which views the host has.
export function start(first) {
  if (started) return;
  [started, home] = [true, first];
  addEventListener("hashchange", show);
  addEventListener("resize", () => pick(...read()) !== document.body.dataset.view && show());
  show();
}
