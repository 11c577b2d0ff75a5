"""Who is shown, and may use, each declaration."""

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.models import Outcome
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.registry.declarations import App, Declaration, Prompt
from mcp_endpoint.registry.endpoint import registry


class MissingScope(CallError):
    def __init__(self, scope: str) -> None:
        self.scope = scope
        super().__init__(
            f"This connection lacks the scope {scope}. The person must reconnect and grant it.",
            Outcome.REFUSED,
            status=403,
        )


def require_scope(call: Call, declaration: Declaration) -> None:
    if not call.caller.has_scope(declaration.scope):
        raise MissingScope(declaration.scope)


def is_offered(call: Call, declaration: Declaration | App) -> bool:
    """Whether the caller's lists include it. An app is included if one of its tools is."""
    if isinstance(declaration, App):
        tools = [tool for tool in registry.tools.values() if tool.app == declaration.uri]
        return any(is_offered(call, tool) for tool in tools)
    if not call.caller.has_scope(declaration.scope):
        return False
    if isinstance(declaration, Prompt) and not all(
        is_offered(call, catalog().tools[name]) for name in declaration.requires
    ):
        return False
    try:
        declaration.operation.check_permissions(call)
    except CallError as error:
        return error.outcome != Outcome.REFUSED
    return True
