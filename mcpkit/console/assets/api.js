// Requests to the console's routes, with the token if the server wants one.

import { $ } from "./dom.js";
import { parse, tryParse } from "./json.js";
import { load, save } from "./store.js";

// A Refusal is the server's own answer, so nothing ran. After any other error
// that is not known.
export class Refusal extends Error {}

let token = load("token");
let login = null;

$("forget").hidden = !token;
$("forget").onclick = () => {
  save("token", null);
  location.reload();
};

function askForToken() {
  login ??= new Promise((resolve) => {
    $("login-error").hidden = !token;
    $("login").showModal();
    $("login").onsubmit = (event) => {
      event.preventDefault();
      token = $("token").value.trim();
      save("token", token);
      $("login").close();
    };
    $("login").onclose = () => {
      $("token").value = "";
      $("forget").hidden = !token;
      login = null;
      resolve();
    };
  });
  return login;
}

// request posts body if there is one. It repeats only what the guard turned away.
export async function request(path, { body, method = body ? "POST" : "GET", headers, signal } = {}) {
  for (;;) {
    const sent = token;
    const response = await fetch(`console/api/${path}`, {
      method,
      body: body && JSON.stringify(body),
      headers: { ...headers, ...(body && { "Content-Type": "application/json" }), ...(sent && { Authorization: `Bearer ${sent}` }) },
      signal,
    });
    if (response.ok) return response;
    const refusal = tryParse(await response.text());
    const detail = refusal?.detail ?? refusal?.error?.message ?? refusal?.error;
    if (response.status !== 401) throw detail ? new Refusal(detail, { cause: response.status }) : new Error(`HTTP ${response.status}`);
    if (sent === token) await askForToken();
  }
}

export const json = async (path, options) => parse(await (await request(path, options)).text());

// quietly returns load without its failures, for which the page has its banner.
export const quietly = (load) => () => load().catch(() => {});

// reporting runs a request, shows its failure in an element, and reports whether it succeeded.
export async function reporting(element, run) {
  element.hidden = true;
  try {
    await run();
  } catch (error) {
    element.textContent = error instanceof Refusal ? error.message : `No answer came (${error.message}), so this may or may not have been done.`;
    element.hidden = false;
  }
  return element.hidden;
}

const protocol = "2026-07-28"; // which needs no session

// mcp asks one server, as any client of the hub would.
export async function mcp(server, method, params) {
  const _meta = { "io.modelcontextprotocol/protocolVersion": protocol, "io.modelcontextprotocol/clientCapabilities": {} };
  const response = await request(`mcp?servers=${encodeURIComponent(server)}`, {
    body: { jsonrpc: "2.0", id: 1, method, params: { ...params, _meta } },
    headers: { Accept: "application/json, text/event-stream", "Mcp-Protocol-Version": protocol, "Mcp-Method": method },
  });
  const text = await response.text();
  const { result, error } = parse(text.match(/(?<=^data: ?)[^\n]*/gm)?.at(-1) ?? text);
  if (error) throw new Refusal(error.message);
  return result;
}

// lines yields a response's whole lines as they arrive.
export async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let partial = "";
  try {
    for (let chunk; !(chunk = await reader.read()).done; ) {
      const parts = chunk.value.split("\n");
      parts[0] = partial + parts[0];
      partial = parts.pop();
      yield* parts;
    }
  } finally {
    reader.cancel().catch(() => {}); // it has failed already
  }
}
