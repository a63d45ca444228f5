// The page of one server: its state, what it offers, and what that costs.

import * as api from "./api.js";
import { block, facts, showDetail } from "./content.js";
import { count, fill, h, state } from "./dom.js";
import * as routes from "./routes.js";
import * as servers from "./servers.js";
import * as tools from "./tools.js";

const maxListed = 500;

let opened = null;

// tokens estimates as the agent does, before a provider has told it better.
const tokens = ({ name, description = "", inputSchema }) => Math.round((new Blob([name, description, JSON.stringify(inputSchema)]).size + 50) / 3.5);

const part = (title, ...content) => h("div.part", null, h("h3", null, title), ...content);
const entry = (name, notes, description) => h("li", null, h("div.row", null, name, h("span.muted.end", null, notes)), description && h("p.muted", null, description));

function cost(definitions) {
  const total = definitions.reduce((sum, d) => sum + tokens(d), 0);
  const row = (d) => entry(h("a", { href: routes.href("tools", d.name) }, d.name), count(tokens(d), "token"));
  return definitions.length > 0 && part(count(definitions.length, "tool"),
    h("p.muted", null, `Offering them costs about ${count(total, "token")} in each request to a model, at 3.5 bytes a token.`),
    h("ul.listing", null, definitions.toSorted((a, b) => tokens(b) - tokens(a)).map(row)));
}

// update shows what the page has heard of the server since it was opened.
export function update() {
  if (!opened?.status.isConnected) return;
  const s = servers.find(opened.name);
  const definitions = tools.ofServer(opened.name);
  const seen = JSON.stringify([s, definitions]);
  if (seen === opened.seen) return;
  opened.seen = seen;
  fill(opened.status, s ? facts({
    State: state(...servers.condition(s)), Health: s.fault || s.health, Transport: s.transport, Protocol: s.protocol, URL: s.url, Restarts: s.restarts && String(s.restarts),
    "Last error": s.last_error, Warnings: s.warnings && block(s.warnings.join("\n")), Output: s.stderr && block(s.stderr),
  }) : h("p.muted", null, "The hub has no such server."));
  fill(opened.cost, cost(definitions));
  if (s?.state === "ready") showCatalog(opened);
}

async function list(server, method, key) {
  const all = [];
  let cursor;
  do {
    const page = await api.mcp(server, method, { cursor });
    all.push(...(page[key] ?? []).slice(0, maxListed - all.length));
    cursor = page.nextCursor;
  } while (cursor && all.length < maxListed);
  return all;
}

async function showCatalog({ name, catalog }) {
  const listing = (noun, items, row) => items.length > 0 && part(`${items.length === maxListed ? "The first " : ""}${count(items.length, noun)}`, h("ul.listing", null, items.map(row)));
  try {
    const [{ instructions }, prompts, resources, templates] = await Promise.all([
      api.mcp(name, "server/discover"), list(name, "prompts/list", "prompts"),
      list(name, "resources/list", "resources"), list(name, "resources/templates/list", "resourceTemplates"),
    ]);
    const resource = (r) => entry(h("code", null, r.uri ?? r.uriTemplate), r.mimeType, [r.name, r.description].filter(Boolean).join(": "));
    fill(catalog,
      instructions && part("Instructions", block(instructions)),
      listing("prompt", prompts, (p) => entry(h("code", null, p.name), p.arguments?.map((a) => a.name + (a.required ? "" : "?")).join(", "), p.description)),
      listing("resource", resources, resource),
      listing("resource template", templates, resource));
    if (!catalog.hasChildNodes()) fill(catalog, h("p.muted", null, "It has no instructions, prompts or resources."));
  } catch (error) {
    fill(catalog, h("p.error", null, `Its prompts and resources cannot be listed: ${error.message}`));
  }
}

routes.on("servers", (name) => {
  if (!name) return;
  opened = { name, status: h("div"), cost: h("div"), catalog: h("div") };
  showDetail(name, opened.status, opened.cost, opened.catalog);
  update();
});
