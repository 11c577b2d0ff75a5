from typing import Any

from asgiref.sync import sync_to_async
from django.urls import path
from django.views.decorators.csrf import csrf_exempt
from mcp_server.djangomcp import DjangoMCP
from mcp_server.views import MCPServerStreamableHttpView

from . import shared

# Its default is sessions, which cost two more queries a call.
server = DjangoMCP("peer", stateless=True)
endpoint = MCPServerStreamableHttpView.as_view(mcp_server=server, authentication_classes=[])


@server.tool(description=shared.DESCRIPTION)
async def search_inventory(query: str) -> dict[str, Any]:
    return await sync_to_async(shared.find)(query)


@csrf_exempt
def view(request):
    return shared.refusal(request) or endpoint(request)


urlpatterns = [path("mcp", view)]
