// Tells a person who is looking elsewhere that something waits: by a badge, the title, and if they wish the desktop.

import { $ } from "./dom.js";
import * as routes from "./routes.js";
import { load, save } from "./store.js";

const waiting = new Map(); // by view
let title = document.title;

export function setTitle(text) {
  title = $("title").textContent = text;
  showTitle();
}

function showTitle() {
  const n = [...waiting.values()].flat().length;
  document.title = n > 0 ? `(${n}) ${title}` : title;
}

// set gives a view's waiting items, each with an id and a text.
export function set(view, items) {
  const known = new Set(waiting.get(view)?.map((item) => item.id));
  waiting.set(view, items);
  document.querySelector(`nav [href="#${view}"] .count`).textContent = items.length || "";
  showTitle();
  const news = items.findLast((item) => !known.has(item.id));
  if (!news || !$("notify").checked || (document.hasFocus() && routes.isShown(view))) return;
  try {
    new Notification(title, { body: news.text, tag: news.id }).onclick = () => {
      focus();
      routes.go(view);
    };
  } catch {
    // A phone's browser has them only for service workers.
  }
}

const canNotify = isSecureContext && "Notification" in window;
$("notify").parentElement.hidden = !canNotify;
$("notify").checked = canNotify && Notification.permission === "granted" && load("notify") === true;
$("notify").onchange = async () => {
  const refused = $("notify").checked && (await Notification.requestPermission()) !== "granted";
  if (refused) $("notify").checked = false;
  $("notify-refused").hidden = !refused;
  save("notify", $("notify").checked);
};
