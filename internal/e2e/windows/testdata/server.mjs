// A stdio MCP server whose one tool returns its command line. With LIFELINE set
// to a port it is a stubborn one: it and a detached child hold a connection to
// that port for as long as they live, and neither ends with its input.
import { spawn } from "node:child_process";
import { connect } from "node:net";
import { createInterface } from "node:readline";

const args = process.argv.slice(2);
if (process.env.LIFELINE) {
  connect(Number(process.env.LIFELINE), "127.0.0.1");
  if (args[0] !== "child") spawn(process.execPath, [process.argv[1], "child"], { detached: true, stdio: "ignore" });
}

const results = {
  initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "args", version: "1" } },
  "tools/list": { tools: [{ name: "args", inputSchema: { type: "object" } }] },
  "tools/call": { content: [{ type: "text", text: JSON.stringify(args) }] },
};
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const answer = method in results ? { result: results[method] } : { error: { code: -32601, message: "unknown method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
}
