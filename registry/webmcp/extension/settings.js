// What the user has chosen in the popup.

const defaultURL = "ws://127.0.0.1:8003/webmcp";

export const settings = { version: 1, token: "", url: "", allowed: [] };

export const loaded = chrome.storage.local.get("settings").then((stored) => Object.assign(settings, stored.settings));

// Content scripts share a process with their page, and have no use for the token.
chrome.storage.local.setAccessLevel?.({ accessLevel: "TRUSTED_CONTEXTS" }).catch(() => {}); // older browsers cannot

export function save(changes) {
  Object.assign(settings, changes);
  return chrome.storage.local.set({ settings });
}

// bridgeURL reads bridge.json each time, since the program rewrites it when it moves.
export async function bridgeURL() {
  try {
    return settings.url || (await (await fetch("bridge.json")).json()).url;
  } catch {
    return defaultURL;
  }
}
