// What the tests have a page do.

const controllers = new Map();
const echo = (args) => args;

Object.assign(window, {
  six: () => [1, 2, 3, 4, 5, 6].map((n) => ({ name: `tool${n}`, description: `Tool ${n}`, inputSchema: { type: "object", properties: { q: { type: "string" } } } })),

  // add replaces a tool of the same name.
  add(tool, execute = echo) {
    window.drop(tool.name);
    controllers.set(tool.name, new AbortController());
    return document.modelContext.registerTool({ description: "A tool", ...tool, execute }, { signal: controllers.get(tool.name).signal }).catch(() => {});
  },

  drop: (name) => controllers.get(name)?.abort(),
  sleep: (ms) => new Promise((resolve) => setTimeout(resolve, ms)),
});

if (new URLSearchParams(location.search).has("six")) window.six().forEach((tool) => window.add(tool));
