from typing import Any

from asgiref.sync import sync_to_async
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from django_stateless_mcp import mcp_view
from mcp.server.mcpserver import MCPServer

from . import shared

server = MCPServer("peer")
endpoint = mcp_view(server)


# Async, so that the search shares the token check's thread and connection.
@server.tool(description=shared.DESCRIPTION)
async def search_inventory(query: str) -> dict[str, Any]:
    return await sync_to_async(shared.find)(query)


# Its own `token_verifier` and `user_resolver` would each look the token up.
@csrf_exempt
async def view(request):
    return await sync_to_async(shared.refusal)(request) or await endpoint(request)


urlpatterns = [path("mcp", view)]
