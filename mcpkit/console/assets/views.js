// Which view is shown, and in which theme.

import { $ } from "./dom.js";
import { load, save } from "./store.js";

const tabs = [...document.querySelectorAll("nav button")];

export function show(view) {
  // On a wide screen a side panel has no tab, since it is always there.
  if (!tabs.some((tab) => tab.dataset.view === view && tab.offsetParent)) view = "chat";
  document.body.dataset.view = view;
  for (const tab of tabs) tab.ariaCurrent = tab.dataset.view === view ? "page" : null;
  save("view", view);
}

for (const button of document.querySelectorAll("button[data-view]")) button.onclick = () => show(button.dataset.view);
addEventListener("resize", () => show(document.body.dataset.view));
show(load("view"));

const root = document.documentElement;
root.style.colorScheme = load("theme") ?? "";
$("theme").onclick = () => {
  const dark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = dark ? "light" : "dark";
  save("theme", root.style.colorScheme);
};
