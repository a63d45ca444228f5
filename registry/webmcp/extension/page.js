// Reports the tools of the page's modelContext to relay.js, and runs them. It
// lives in the page's world, the only one that sees a polyfill, so nothing that
// it says is trusted.
"use strict";

{
  const pollInterval = 1000; // nothing announces a polyfill that replaces the context
  const running = new Map();
  let context;
  let reads = 0;

  const tell = (message) => dispatchEvent(new CustomEvent("go-mcpkit:up", { detail: JSON.stringify(message) }));

  // list returns the tools by name. Frames of the same origin may repeat a name: the top one wins.
  const list = async () => {
    const read = ++reads;
    const tools = new Map();
    for (const tool of (await context?.getTools?.()) ?? []) {
      if ((tool.origin ?? origin) === origin && (!tools.has(tool.name) || tool.window === window)) tools.set(tool.name, tool);
    }
    if (read === reads) tell({ type: "tools", tools: [...tools.values()].map(describe) });
    return tools;
  };

  const describe = ({ name, title, description, inputSchema, annotations }) => ({ name, title: title || undefined, description, inputSchema, annotations });

  let queued = false;
  const refresh = () => {
    if (queued) return;
    queued = true;
    queueMicrotask(() => {
      queued = false;
      if (!adopt()) list().catch(() => {}); // a permissions policy may forbid WebMCP
    });
  };

  const adopt = () => {
    const current = document.modelContext;
    if (current === context) return false;
    context?.removeEventListener?.("toolchange", refresh);
    context = current;
    context?.addEventListener?.("toolchange", refresh);
    refresh();
    return true;
  };

  const call = async ({ id, toolName, args }) => {
    const controller = new AbortController();
    running.set(id, controller);
    let answer = { type: "call_tool_error", error: "the page no longer has this tool", notSent: true };
    const tool = await list().then((tools) => tools.get(toolName), () => null);
    try {
      if (tool) {
        // A polyfill takes JSON text, and the browser an object.
        const input = context.executeTool.length === 2 ? JSON.stringify(args) : args;
        const result = await context.executeTool(tool, input, { signal: controller.signal });
        answer = { type: "call_tool_result", result: result === "undefined" || result === null ? undefined : result };
      }
      tell({ id, ...answer });
    } catch (error) {
      tell({ id, type: "call_tool_error", error: String(error?.message ?? error) });
    }
    running.delete(id);
  };

  addEventListener("go-mcpkit:down", ({ detail }) => {
    const message = JSON.parse(detail);
    if (message.type === "call_tool") call(message);
    else running.get(message.id)?.abort();
  });

  adopt();
  addEventListener("DOMContentLoaded", adopt);
  addEventListener("load", adopt);
  setInterval(() => (context && !context.addEventListener ? refresh() : adopt()), pollInterval);
}
