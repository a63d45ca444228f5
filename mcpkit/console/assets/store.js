// Settings that last for the tab. The path is in the key, since one host may
// serve several consoles.

const key = (name) => `mcpkit:${location.pathname}:${name}`;

export function load(name) {
  try {
    return JSON.parse(sessionStorage.getItem(key(name)));
  } catch {
    return null; // storage is blocked
  }
}

export function save(name, value) {
  try {
    sessionStorage.setItem(key(name), JSON.stringify(value));
  } catch {
    // The setting lasts until a reload.
  }
}
