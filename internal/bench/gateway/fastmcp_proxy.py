"""FastMCP's proxy for the one server of a config file: fastmcp_proxy.py CONFIG PORT."""

import asyncio
import json
import sys
from pathlib import Path

from fastmcp import Client
from fastmcp.server import create_proxy


async def main() -> None:
    config = json.loads(Path(sys.argv[1]).read_text())
    # A connected client keeps one session with the server, as the other gateways
    # do. By default the proxy opens one for each request, which costs more.
    async with Client(config, mode="legacy") as client:
        await create_proxy(client).run_http_async(host="127.0.0.1", port=int(sys.argv[2]), show_banner=False)


asyncio.run(main())
