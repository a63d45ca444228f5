// Builds elements. Strings become text nodes, never markup.

export const $ = (id) => document.getElementById(id);

// h("p.notice.bad", {role: "alert"}, "text", child). Children that are not set are skipped.
export function h(selector, props, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.classList.add(...classes);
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

// reconcile shows an element for each item, and keeps those whose item is as it was, with their focus and open details.
const sources = new WeakMap();
export function reconcile(parent, items, render) {
  const old = Map.groupBy(parent.children, (element) => sources.get(element));
  const wanted = items.map((item) => {
    const source = JSON.stringify(item);
    const element = old.get(source)?.shift() ?? render(item);
    sources.set(element, source);
    return element;
  });
  for (const element of [...old.values()].flat()) element.remove();
  wanted.forEach((element, i) => parent.children[i] === element || parent.insertBefore(element, parent.children[i] ?? null));
}

// keepAtEnd follows a growing log, unless the user has scrolled back, and reports whether it did.
export function keepAtEnd(box, change) {
  const following = box.scrollHeight - box.scrollTop - box.clientHeight < 80;
  change();
  if (following) box.scrollTop = box.scrollHeight;
  return following;
}

// submitOnEnter is for a textarea, in which Shift+Enter then starts a new line.
export function submitOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.closest("form").requestSubmit();
}

// state is a coloured dot with a word, so that colour is never the only sign.
export const state = (kind, word) => h("span.state", { "data-state": kind }, word);

export const count = (n, noun) => `${n.toLocaleString()} ${noun}${n === 1 ? "" : "s"}`;

export const duration = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`);

const today = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });
const otherDay = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short", hourCycle: "h23" });

export function clock(text) {
  const time = new Date(text);
  return (time.toDateString() === new Date().toDateString() ? today : otherDay).format(time);
}
