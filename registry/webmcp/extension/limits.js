// Keeps a page within the bridge's limits, since a message over them would end
// the connection for every tab.

const maxTools = 256;
const maxToolBytes = 64 << 10;
const maxListBytes = 1 << 20;
const maxAnswerBytes = (8 << 20) - 1024;

const size = (value) => new TextEncoder().encode(JSON.stringify(value)).length;

// fitTools returns the tools that can be offered, in order of name.
export function fitTools(list) {
  const tools = new Map();
  let room = maxListBytes;
  for (const item of list) {
    if (tools.size === maxTools) break;
    const { name, title, description, inputSchema, parameters, annotations } = item ?? {};
    if (!name || typeof name !== "string" || tools.has(name)) continue;
    const tool = { name, title, description, inputSchema: inputSchema ?? parameters, annotations };
    const bytes = size(tool);
    if (bytes > Math.min(maxToolBytes, room)) continue;
    room -= bytes;
    tools.set(name, tool);
  }
  return [...tools.keys()].sort().map((name) => tools.get(name));
}

export function fitAnswer({ type, result, error, notSent }) {
  const answer = { type, result, error, notSent: notSent === true };
  return size(answer) <= maxAnswerBytes ? answer : { type: "call_tool_error", error: "the tool ran, but its answer exceeds 8 MiB" };
}
