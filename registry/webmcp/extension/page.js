// Reports the tools of the page's modelContext to relay.js, and runs them. It
// lives in the page's world, the only one that sees a polyfill, so nothing that
// it says is trusted.
"use strict";

{
  const pollInterval = 1000; // nothing announces a polyfill that replaces the context
  const navigationWait = 250; // a form's navigation begins a little after its call has ended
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

  // execute runs a tool. If that leaves no value but takes the tab elsewhere, the result says so.
  const execute = async (tool, args, signal) => {
    const done = new AbortController();
    const navigated = Promise.withResolvers();
    const ownFormLeft = Promise.withResolvers(); // a polyfill may never answer for it
    let submit;
    addEventListener("submit", (event) => event.target.matches?.(`[toolname="${CSS.escape(tool.name)}"]`) && (submit = event), { capture: true, signal: done.signal });
    window.navigation?.addEventListener("navigate", ({ destination: { url, sameDocument }, downloadRequest }) => {
      if (downloadRequest !== null) return;
      const text = sameDocument ? `The page navigated to ${url}` : `The page navigated, and is now loading ${url}`;
      navigated.resolve(text);
      if (submit && !sameDocument) ownFormLeft.resolve(text);
    }, { signal: done.signal });
    try {
      // A polyfill takes JSON text, and the browser an object.
      const input = context.executeTool.length === 2 ? JSON.stringify(args) : args;
      const result = await Promise.race([context.executeTool(tool, input, { signal }), ownFormLeft.promise]);
      if (result !== "undefined" && result != null) return result;
      if (!submit && result !== null) return await Promise.race([navigated.promise, undefined]);
      const where = await Promise.race([navigated.promise, new Promise((resolve) => setTimeout(resolve, navigationWait))]);
      return where ?? (submit ? "The form was submitted. The page gave no answer, and this tab has not left it." : undefined);
    } finally {
      done.abort();
    }
  };

  const call = async ({ id, toolName, args }) => {
    const controller = new AbortController();
    running.set(id, controller);
    let answer = { type: "call_tool_error", error: "the page no longer has this tool", notSent: true };
    const tool = await list().then((tools) => tools.get(toolName), () => null);
    try {
      if (tool) answer = { type: "call_tool_result", result: await execute(tool, args, controller.signal) };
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

  // Nor does every polyfill announce its forms.
  let forms = "";
  const poll = () => {
    const before = forms;
    forms = [...document.querySelectorAll("form[toolname]")].map((form) => form.outerHTML).join();
    if (forms !== before || (context && !context.addEventListener)) refresh();
    else adopt();
  };

  adopt();
  addEventListener("DOMContentLoaded", poll);
  addEventListener("load", poll);
  setInterval(poll, pollInterval);
}
