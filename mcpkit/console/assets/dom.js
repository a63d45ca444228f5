// Builds elements. Strings become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

// h("p.notice.bad", {role: "alert"}, "text", child). Children that are not set are skipped.
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(props ?? {})) {
    if (typeof value === "function") element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

// state is a coloured dot with a word, so that colour is never the only sign.
export const state = (kind, word = kind.replace("needs_sign_in", "needs sign-in")) => h("span.state", { "data-state": kind }, word);

export const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`;

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);
