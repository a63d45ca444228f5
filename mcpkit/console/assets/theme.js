// Light or dark.

import { $ } from "./dom.js";
import { load, save } from "./store.js";

const root = document.documentElement;
root.style.colorScheme = load("theme") ?? "";
$("theme").onclick = () => {
  const dark = root.style.colorScheme ? root.style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.style.colorScheme = dark ? "light" : "dark";
  save("theme", root.style.colorScheme);
};
