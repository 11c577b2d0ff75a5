import msgspec
from django.urls import path
from django_mcpz.server import MCPServer

from . import shared

server = MCPServer(name="peer", version="1", auth=shared.refusal)


class Arguments(msgspec.Struct):
    query: str


@server.tool(description=shared.DESCRIPTION, input_schema=Arguments, read_only=True)
def search_inventory(request, arguments):
    return shared.find(arguments.query)


urlpatterns = [path("mcp", server)]
