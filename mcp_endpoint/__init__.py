"""An MCP endpoint for any Django REST framework project.

The public interface is the names below, `mcp_endpoint.testing`, `mcp_endpoint.urls`, and what
`mcp_endpoint.models`, `mcp_endpoint.jobs` and the modules of `mcp_endpoint.oauth` list in
`__all__`. Everything else is private.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mcp_endpoint.calls.approvals.inbox import review_for
    from mcp_endpoint.calls.idempotency import IdempotentMixin
    from mcp_endpoint.calls.metrics import observe_queues
    from mcp_endpoint.calls.subscriptions.updates import resource_changed
    from mcp_endpoint.core.call import Call, current_call
    from mcp_endpoint.core.scopes import scope_allows
    from mcp_endpoint.core.storage import storage_is_full
    from mcp_endpoint.limits.in_flight import in_flight
    from mcp_endpoint.oauth.settings import configure
    from mcp_endpoint.registry.declarations import Completion
    from mcp_endpoint.registry.endpoint import endpoint
    from mcp_endpoint.registry.reviews import ProposedWrite, Quoted, Review, ReviewRow

__all__ = [
    "Call",
    "Completion",
    "IdempotentMixin",
    "ProposedWrite",
    "Quoted",
    "Review",
    "ReviewRow",
    "configure",
    "current_call",
    "endpoint",
    "in_flight",
    "observe_queues",
    "resource_changed",
    "review_for",
    "scope_allows",
    "storage_is_full",
]

_MODULES = {
    "Call": "core.call",
    "Completion": "registry.declarations",
    "IdempotentMixin": "calls.idempotency",
    "ProposedWrite": "registry.reviews",
    "Quoted": "registry.reviews",
    "Review": "registry.reviews",
    "ReviewRow": "registry.reviews",
    "configure": "oauth.settings",
    "current_call": "core.call",
    "endpoint": "registry.endpoint",
    "in_flight": "limits.in_flight",
    "observe_queues": "calls.metrics",
    "resource_changed": "calls.subscriptions.updates",
    "review_for": "calls.approvals.inbox",
    "scope_allows": "core.scopes",
    "storage_is_full": "core.storage",
}


def __getattr__(name: str) -> Any:
    # Lazy, because settings import `configure` before models or DRF can be imported.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
