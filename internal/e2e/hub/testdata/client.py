"""The official Python MCP client, steered by lines of JSON as client.mjs is.

Usage: client.py MODE URL, where MODE is "legacy" or "auto".
"""

import asyncio
import json
import sys
from typing import Any, Literal

from mcp import Client, types


async def elicit(context: object, params: types.ElicitRequestParams) -> types.ElicitResult:
    if isinstance(params, types.ElicitRequestURLParams):
        return types.ElicitResult(action="accept")
    return types.ElicitResult(action="accept", content={"name": "from the client"})


async def sample(context: object, params: types.CreateMessageRequestParams) -> types.CreateMessageResult:
    return types.CreateMessageResult(role="assistant", model="none", content=types.TextContent(text="sampled"))


async def run(client: Client, method: str, params: dict[str, Any]) -> object:
    if method == "getInstructions":
        return client.instructions
    result = await (client.list_tools() if method == "listTools" else client.call_tool(params["name"], params["arguments"]))
    return result.model_dump(mode="json", by_alias=True, exclude_none=True)


async def main() -> None:
    mode: Literal["legacy", "auto"] = "legacy" if sys.argv[1] == "legacy" else "auto"
    async with Client(sys.argv[2], mode=mode, elicitation_callback=elicit, sampling_callback=sample) as client:
        while line := await asyncio.to_thread(sys.stdin.readline):
            method, *args = json.loads(line)
            try:
                reply = {"result": await run(client, method, args[0] if args else {})}
            except Exception as error:  # noqa: BLE001 - the test reports it
                reply = {"error": repr(error)}
            print(json.dumps(reply), flush=True)


asyncio.run(main())
