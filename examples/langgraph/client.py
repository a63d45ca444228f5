"""A LangGraph agent that switches the lamp through examples/lamp.

    go build -o lamp ./examples/lamp
    pip install -r examples/langgraph/requirements.txt
    python examples/langgraph/client.py ./lamp "Set lamp1 to brightness 180"

OPENAI_MODEL, OPENAI_BASE_URL and OPENAI_API_KEY name the model. HA_URL,
HA_TOKEN and HA_LIGHTS name the home, which is simulated without them.
"""

import argparse
import asyncio
import os

from langchain_core.messages import HumanMessage
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition


async def run(lamp: str, prompt: str) -> None:
    # The MCP client hands its server only a few variables by itself.
    env = {name: value for name, value in os.environ.items() if name.startswith("HA_")}
    client = MultiServerMCPClient({"home": {"transport": "stdio", "command": lamp, "args": [], "env": env}})
    os.environ.setdefault("OPENAI_API_KEY", "none")  # a local model needs no key, but the library does

    # One session for the whole run: otherwise each call would start the server anew.
    async with client.session("home") as session:
        tools = await load_mcp_tools(session)
        model = ChatOpenAI(model=os.environ["OPENAI_MODEL"]).bind_tools(tools)

        async def think(state: MessagesState) -> dict[str, object]:
            return {"messages": [await model.ainvoke(state["messages"])]}

        graph = StateGraph(MessagesState)
        graph.add_node("think", think)
        graph.add_node("tools", ToolNode(tools))
        graph.add_edge(START, "think")
        graph.add_conditional_edges("think", tools_condition)
        graph.add_edge("tools", "think")

        question = MessagesState(messages=[HumanMessage(prompt)])
        async for state in graph.compile().astream(question, stream_mode="values"):
            message = state["messages"][-1]
            for call in getattr(message, "tool_calls", []):
                print(f"call: {call['name']} {call['args']}")
            if message.text:
                print(f"{message.type}: {message.text}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("lamp", help="the program built from examples/lamp")
    parser.add_argument("prompt", nargs="?", default="Set lamp1 to brightness 180")
    args = parser.parse_args()
    if not os.environ.get("OPENAI_MODEL"):
        parser.error("set OPENAI_MODEL, and OPENAI_BASE_URL or OPENAI_API_KEY")
    asyncio.run(run(args.lamp, args.prompt))


if __name__ == "__main__":
    main()
