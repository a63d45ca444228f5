"""A FastMCP server with the tools that the conformance suite's task scenarios call.

Usage: fastmcp_server.py [PORT]. Without a port it serves stdio.
"""

import asyncio
import sys
from datetime import timedelta

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.utilities.tasks import TaskConfig
from fastmcp_tasks import TasksExtension
from mcp import MCPError
from mcp.types import ElicitRequest, ElicitRequestFormParams, InputRequiredResult

server = FastMCP("fastmcp", instructions="Greet in Python.")
server.add_extension(TasksExtension())
ALWAYS = TaskConfig(mode="required", poll_interval=timedelta(milliseconds=100))


def ask(ctx: Context, *keys: str) -> str | InputRequiredResult:
    """Return the answers to a question for each key, or the questions."""
    if ctx.input_responses:
        return f"Done: {ctx.input_responses}"
    form = ElicitRequestFormParams(message="Who?", requested_schema={"type": "object", "properties": {"name": {"type": "string"}}})
    return InputRequiredResult(input_requests={key: ElicitRequest(params=form) for key in keys})


@server.tool
def greet(name: str) -> str:
    return f"Hello, {name}!"


@server.tool(task=TaskConfig(mode="optional", poll_interval=ALWAYS.poll_interval))
async def slow_compute(seconds: float = 0, label: str = "") -> str:
    await asyncio.sleep(seconds)
    return f"Computed {label}"


@server.tool(task=ALWAYS)
async def failing_job() -> str:
    await asyncio.sleep(1)
    raise ToolError("the job failed")


@server.tool(task=ALWAYS)
async def protocol_error_job() -> str:
    raise MCPError(-32603, "the job crashed")


@server.tool(task=ALWAYS)
async def confirm_delete(ctx: Context, filename: str = "") -> str | InputRequiredResult:
    return ask(ctx, "confirm")


@server.tool(task=ALWAYS)
async def multi_input(ctx: Context) -> str | InputRequiredResult:
    return ask(ctx, "first", "second")


if len(sys.argv) > 1:
    server.run("http", host="127.0.0.1", port=int(sys.argv[1]), show_banner=False)
else:
    server.run(show_banner=False)
