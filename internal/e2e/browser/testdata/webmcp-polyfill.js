// A polyfill that installs itself only where there is no modelContext, and announces no change.
if (!document.modelContext) {
  const context = Object.assign(new EventTarget(), {
    getTools: async () => [...document.forms].map((form) => ({ name: form.getAttribute("toolname") })),
    executeTool: async () => "run by the page's polyfill",
  });
  Object.defineProperty(document, "modelContext", { value: context });
}
