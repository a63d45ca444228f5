// Sign in and Sign out, for a server's card.

import * as api from "./api.js";
import { settle } from "./clicks.js";
import { fill, h } from "./dom.js";

// signInControls returns an element, and a function that tells it whether the server needs a sign-in, or has one.
export function signInControls(server, onChange) {
  const element = h("div.sign-in");
  const problem = h("p.error", { role: "alert", hidden: true });
  let shown;

  const post = (route, more, then) =>
    api.reporting(problem, async () => {
      const answer = await api.json(`oauth/${route}`, { body: { server, ...more } });
      then?.(answer);
    }).then(onChange);

  function awaitPerson({ url }) {
    if (!/^https?:\/\//i.test(url)) return; // the client's own credentials were enough
    const address = h("input", { type: "url", required: true, "aria-label": "The address that the browser ended at", placeholder: "http://127.0.0.1:…" });
    const paste = (event) => {
      event.preventDefault();
      post("paste", { url: address.value });
    };
    const link = h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, `Sign in at ${new URL(url).host}`);
    fill(element, link, h("details", null, h("summary", null, "On another machine?"),
      h("form", { onsubmit: paste }, h("p.muted", null, "Your browser then ends at a page that does not load. Paste its address."), address, h("button", null, "Finish"))),
      h("button.link", { onclick: begin }, "Start again"), problem);
    link.focus();
    link.click(); // if the browser blocks this, the link is still there
  }

  const begin = () => post("sign-in", {}, awaitPerson);

  return {
    element,
    update(needsSignIn, isSignedIn) {
      const now = needsSignIn ? "out" : isSignedIn && "in";
      if (now === shown) return;
      shown = now;
      fill(element,
        now === "out" && settle(h("button.primary", { onclick: begin }, "Sign in")),
        now === "in" && settle(h("button.link", { onclick: () => post("sign-out") }, "Sign out")),
        now && problem);
    },
  };
}
