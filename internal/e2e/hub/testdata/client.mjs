// An official TypeScript MCP client, steered by lines of JSON.
//
// Usage: client.mjs MODULES KIND TARGET, where KIND is "v1", "v2" (the older
// era) or "v2-new", and TARGET is JSON: {url} or {command, args, env},
// with any more {capabilities}.
// Each line in is [method, ...arguments]; each line out is {result} or {error}.
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const [modules, kind, targetJSON] = process.argv.slice(2);
const target = JSON.parse(targetJSON);
const require = createRequire(`${modules}/`);
const files = kind === "v1"
  ? ["index", "stdio", "sse", "streamableHttp"].map((name) => `sdk/client/${name}.js`)
  : ["client", "client/stdio"];
const sdk = Object.assign({}, ...files.map((file) => require(`@modelcontextprotocol/${file}`)));

let changes = 0;
const client = new sdk.Client({ name: "e2e", version: "1" }, {
  capabilities: { elicitation: { form: {} }, ...target.capabilities },
  listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: () => changes++ } },
  ...(kind === "v2-new" && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
});
client.setRequestHandler(
  kind === "v1" ? require("@modelcontextprotocol/sdk/types.js").ElicitRequestSchema : "elicitation/create",
  ({ params }) => ({ action: "accept", ...(params.mode !== "url" && { content: { name: "from the client", interpretation: "programming" } }) }),
);
if (target.capabilities?.sampling) {
  client.setRequestHandler(
    kind === "v1" ? require("@modelcontextprotocol/sdk/types.js").CreateMessageRequestSchema : "sampling/createMessage",
    () => ({ role: "assistant", model: "none", content: { type: "text", text: "sampled" } }),
  );
}

const Remote = target.url?.endsWith("/sse") ? sdk.SSEClientTransport : sdk.StreamableHTTPClientTransport;
await client.connect(target.url ? new Remote(new URL(target.url)) : new sdk.StdioClientTransport(target));

const extras = {
  changes: () => changes,
  async callAsTask(params) {
    const steps = [];
    for await (const step of client.experimental.tasks.callToolStream(params, undefined, { task: { ttl: 60000 } })) {
      steps.push(step.task?.status ?? step.result?.content[0].text ?? String(step.error));
    }
    return steps;
  },
  async callWithProgress(params) {
    const progress = [];
    const options = { onprogress: (p) => progress.push(p.progress) };
    await (kind === "v1" ? client.callTool(params, undefined, options) : client.callTool(params, options));
    return progress;
  },
};
for await (const line of createInterface({ input: process.stdin })) {
  const [method, ...args] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: await (extras[method] ?? client[method]).apply(client, args) }));
  } catch (error) {
    console.log(JSON.stringify({ error: String(error) }));
  }
}
await client.close();
