// A to-do list that an agent can work through six WebMCP tools.

const $ = (id) => document.getElementById(id);
let items = [];
let lastId = 0;

function render() {
  $("items").replaceChildren(...items.map((item) => {
    const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: item.done, onchange: () => (item.done = box.checked) });
    const row = document.createElement("li");
    row.appendChild(document.createElement("label")).append(box, " ", item.text);
    return row;
  }));
}

function add(text) {
  items.push({ id: ++lastId, text, done: false });
  return items.at(-1);
}

function find(id) {
  const item = items.find((item) => item.id === id);
  if (!item) throw new Error(`There is no item ${id}.`);
  return item;
}

function remove(gone) {
  items = items.filter((item) => !gone.includes(item));
  return `Removed ${gone.length}; ${items.length} left.`;
}

const id = { type: "integer", description: "An id from list_items" };
const text = { type: "string", minLength: 1 };
const tools = [
  ["list_items", "List the items.", {}, () => items],
  ["add_item", "Add an item.", { text }, (args) => add(args.text)],
  ["complete_item", "Mark an item as done.", { id }, (args) => Object.assign(find(args.id), { done: true })],
  ["remove_item", "Remove an item.", { id }, (args) => remove([find(args.id)])],
  ["clear_done", "Remove the items that are done.", {}, () => remove(items.filter((item) => item.done))],
  ["set_title", "Rename the list.", { text }, (args) => ($("title").textContent = args.text)],
];

for (const [name, description, properties, run] of tools) {
  document.modelContext?.registerTool({
    name,
    description,
    inputSchema: { type: "object", properties, required: Object.keys(properties) },
    annotations: { readOnlyHint: name === "list_items" },
    // The browser hides what a tool throws, so a failure is returned.
    execute(args) {
      try {
        return run(args);
      } catch (error) {
        return { isError: true, content: [{ type: "text", text: error.message }] };
      } finally {
        render();
      }
    },
  });
}

$("status").textContent = document.modelContext
  ? `This page offers ${tools.length} tools. The extension's popup shows whether they reach your agent.`
  : "This browser has no WebMCP. Load the go-mcpkit extension, and reload.";

$("add").onsubmit = (event) => {
  event.preventDefault();
  add(event.target.text.value);
  event.target.reset();
  render();
};
