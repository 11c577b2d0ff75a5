"""The official SDK's client, talking to `/mcp` through Django in this process."""

import httpx2
from asgiref.sync import async_to_sync, sync_to_async
from django.test import Client as DjangoClient
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import ToolResult


class _DjangoTransport(httpx2.AsyncBaseTransport):
    async def handle_async_request(self, request):
        # On the test's own thread, and so inside its transaction.
        return await sync_to_async(self._send)(request, await request.aread())

    def _send(self, request, body):
        headers = {k: v for k, v in request.headers.items() if not k.startswith("content-")}
        response = DjangoClient().generic(
            request.method, request.url.path, body, "application/json", headers=headers
        )
        return httpx2.Response(
            response.status_code, headers=list(response.items()), content=b"".join(response)
        )


class SDKClient:
    """`mode` is "auto" (2026-07-28) or "legacy"; other options go to `mcp.Client`.

    The SDK checks every result against its tool's output schema.
    """

    def __init__(self, user, scopes=None, **options):
        self.token = issue_token(user, scopes=scopes)
        self.options = options

    def run(self, use):
        """`use(client)` returns an awaitable, such as `lambda c: c.list_tools()`."""

        async def connected():
            headers = {"Authorization": f"Bearer {self.token}"}
            async with httpx2.AsyncClient(transport=_DjangoTransport(), headers=headers) as http:
                transport = streamable_http_client("http://localhost/mcp", http_client=http)
                async with Client(transport, **self.options) as client:
                    try:
                        return await use(client), None
                    except Exception as error:
                        return None, error  # Or the task groups would wrap it.

        result, error = async_to_sync(connected)()
        if error:
            raise error
        return result

    def tools(self):
        return {tool.name: tool for tool in self.run(lambda client: client.list_tools()).tools}

    def call(self, tool, /, **arguments):
        result = self.run(lambda client: client.call_tool(tool, arguments))
        return ToolResult(result.is_error, result.content[0].text, result.structured_content)

    def apply(self, tool, /, **arguments):
        preview = self.call(tool, **arguments)
        if preview.is_error:
            return preview
        return self.call(tool, **arguments, confirmation=preview.data["confirmation"])

    def read(self, uri):
        return self.run(lambda client: client.read_resource(uri)).contents[0].text
