"""One MCP request: who sent it, and how it ended."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.scopes import scope_allows
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Outcome

AUDITED_METHODS = ("tools/call", "resources/read", "prompts/get")


@dataclass(frozen=True)
class Caller:
    user: Any
    token: Any
    authenticator: type
    request: HttpRequest
    transport: str
    #: When the request came, which for a batch is earlier than when each call starts.
    arrived: float = field(default_factory=time.monotonic)

    @property
    def application(self) -> Any:
        return getattr(self.token, "application", None)

    @property
    def client_id(self) -> str:
        return self.application.client_id if self.application else ""

    def has_scope(self, scope: str) -> bool:
        """Credentials that have no notion of scope are limited by permissions alone."""
        granted = getattr(self.token, "scope", None)
        return not isinstance(granted, str) or scope_allows(granted.split(), scope)


class Call:
    """What a view can learn of the MCP call that it is serving, from `current_call`.

    `client_name`, `host_name`, `transport` and `result_budget` are public; the rest is not.
    """

    def __init__(self, caller: Caller, method: str, params: Mapping[str, Any]) -> None:
        self.caller = caller
        self.method = method
        self.params = params
        self.host_name = _host_name(params) or caller.request.META.get("HTTP_USER_AGENT", "")
        self.at = timezone.now()
        self.started = time.monotonic()
        self.outcome: Outcome | None = None
        self.error: CallError | None = None
        self.audited = method not in AUDITED_METHODS

    @property
    def client_name(self) -> str:
        """The OAuth client's or personal token's name; empty if there is none."""
        return self.caller.application.name if self.caller.application else ""

    @property
    def transport(self) -> str:
        return self.caller.transport

    @property
    def result_budget(self) -> int:
        return options().RESULT_BUDGET_BYTES

    @property
    def target(self) -> str:
        return str(self.params.get("uri" if self.method == "resources/read" else "name", ""))

    def fail(self, error: CallError) -> None:
        self.outcome, self.error = error.outcome, error


def current_call(request: Any) -> Call | None:
    """The MCP call behind a view's request, or None if the request came over REST."""
    return getattr(request, "mcp_call", None)


def _host_name(params: Mapping[str, Any]) -> str:
    try:
        return str(params["_meta"]["io.modelcontextprotocol/clientInfo"]["name"])
    except (KeyError, TypeError):
        return ""
