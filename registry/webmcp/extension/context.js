// Gives the page a minimal modelContext where the browser has none.
"use strict";

if (!("modelContext" in document)) {
  const tools = new Map();
  const owners = [Document.prototype, Navigator.prototype]; // earlier drafts had it on navigator
  const changed = () => context.dispatchEvent(new Event("toolchange"));

  class ModelContext extends EventTarget {
    [Symbol.for("go-mcpkit")] = true; // for forms.js

    async registerTool(tool, { signal } = {}) {
      if (!tool?.name || typeof tool.execute !== "function") throw new TypeError("A tool needs a name and an execute function");
      const { title, description = "", inputSchema, annotations, execute } = tool;
      const name = String(tool.name);
      if (tools.has(name)) throw new DOMException(`There is already a tool named ${name}`, "InvalidStateError");
      signal?.throwIfAborted();
      const entry = { execute, definition: JSON.stringify({ name, title, description, inputSchema, annotations }) };
      tools.set(name, entry);
      signal?.addEventListener("abort", () => tools.get(name) === entry && this.unregisterTool(name), { once: true });
      changed();
    }

    async getTools() {
      return [...tools.values()].map((t) => ({ ...JSON.parse(t.definition), origin, window }));
    }

    async executeTool(tool, input = {}, { signal = new AbortController().signal } = {}) {
      const { execute } = tools.get(tool.name) ?? {};
      if (!execute) throw new DOMException(`There is no tool named ${tool.name}`, "UnknownError");
      signal.throwIfAborted();
      const aborted = new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason), { once: true }));
      const result = await Promise.race([execute(typeof input === "string" ? JSON.parse(input) : input, { signal }), aborted]);
      return typeof result === "object" ? JSON.stringify(result) : String(result);
    }

    // The rest is from earlier drafts. Their polyfills do not install themselves over this one.
    unregisterTool(name) {
      if (tools.delete(name)) changed();
    }

    clearContext() {
      for (const name of tools.keys()) this.unregisterTool(name);
    }

    provideContext({ tools: list = [] } = {}) {
      this.clearContext();
      for (const tool of list) this.registerTool(tool);
    }
  }
  const context = new ModelContext();

  const assignable = (owner, key, get) =>
    Object.defineProperty(owner, key, {
      configurable: true,
      get,
      set(value) {
        Object.defineProperty(this, key, { value, configurable: true, enumerable: true, writable: true });
        get();
      },
    });

  // @mcp-b/webmcp-polyfill installs itself only where there is no modelContext.
  // Its script reads its options first, and its module is known by name.
  let present = true;
  const makeWay = () => {
    if (!present || tools.size > 0 || !isSecureContext) return;
    present = false;
    for (const owner of owners) delete owner.modelContext;
    queueMicrotask(changed);
  };
  assignable(window, "__webMCPPolyfillOptions", makeWay);

  // Any other polyfill is known only by the name of its file, and is told that the document has none.
  const polyfillFile = /webmcp[\w.-]*polyfill[\w.-]*\.m?js/i;
  for (const owner of owners) {
    assignable(owner, "modelContext", () => {
      const stack = tools.size === 0 ? String(new Error().stack) : "";
      if (stack.includes("initializeWebMCPPolyfill")) makeWay();
      const caller = stack.split("\n").find((frame) => /https?:/.test(frame)) ?? "";
      if (owner === Document.prototype && polyfillFile.test(caller)) {
        queueMicrotask(changed);
        return undefined;
      }
      return present ? context : undefined;
    });
  }
}
