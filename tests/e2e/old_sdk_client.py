"""Lists the tools and makes some calls with `mcp==1.9.4`, in an environment of its own.

Reads {"url", "token", "calls"} on stdin, and prints what it saw as JSON.
"""

import asyncio
import json
import sys

from mcp import ClientSession
from mcp.client.streamable_http import streamablehttp_client


async def main(url, token, calls):
    transport = streamablehttp_client(url, headers={"Authorization": f"Bearer {token}"})
    async with transport as (read, write, _), ClientSession(read, write) as session:
        revision = (await session.initialize()).protocolVersion
        tools = [tool.name for tool in (await session.list_tools()).tools]
        results = [(await session.call_tool(*call)).model_dump(mode="json") for call in calls]
    print(json.dumps({"revision": revision, "tools": tools, "results": results}))


if __name__ == "__main__":
    asyncio.run(main(**json.load(sys.stdin)))
