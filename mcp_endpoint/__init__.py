"""An MCP endpoint for any Django REST framework project.

The public interface is the names below, `mcp_endpoint.testing`, `mcp_endpoint.urls`, and what
`mcp_endpoint.models`, `mcp_endpoint.jobs` and the modules of `mcp_endpoint.oauth` list in
`__all__`. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp_endpoint._call import Call, current_call
    from mcp_endpoint._declarations import Completion
    from mcp_endpoint._idempotency import IdempotentMixin
    from mcp_endpoint._in_flight import in_flight
    from mcp_endpoint._registry import endpoint
    from mcp_endpoint._scopes import scope_allows
    from mcp_endpoint.oauth._settings import configure

__all__ = [
    "Call",
    "Completion",
    "IdempotentMixin",
    "configure",
    "current_call",
    "endpoint",
    "in_flight",
    "scope_allows",
]

_HOMES = {
    "Call": "_call",
    "Completion": "_declarations",
    "IdempotentMixin": "_idempotency",
    "configure": "oauth._settings",
    "current_call": "_call",
    "endpoint": "_registry",
    "in_flight": "_in_flight",
    "scope_allows": "_scopes",
}


def __getattr__(name: str) -> Any:
    # Lazy, because settings import `configure` before models or DRF can be imported.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
