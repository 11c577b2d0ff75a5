"""One MCP request: who sent it, and how it ended."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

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


class Ending(Protocol):
    """What a call ends with: a result, a question, a task or an error."""

    @property
    def outcome(self) -> Outcome: ...


class Call:
    """What a view can learn of the MCP call that it is serving, from `current_call`.

    `client_id`, `client_name`, `host_name`, `transport` and `result_budget` are public.
    """

    def __init__(self, caller: Caller, method: str, params: Mapping[str, Any]) -> None:
        self.caller = caller
        self.method = method
        self.params = params
        self.host_name = _host_name(params) or caller.request.META.get("HTTP_USER_AGENT", "")
        self.at = timezone.now()
        self.started = time.monotonic()
        #: True until the call has its audit entry, and always False for methods that get none.
        self.needs_audit = method in AUDITED_METHODS
        #: For each view whose throttles have passed, the counts that are still to be recorded.
        self.throttle_counts: dict[Any, list[Any]] = {}
        #: The name and arguments for the audit entry. See `audit_as`.
        self.audit_name, self.audit_arguments = self.target, params.get("arguments")
        self._ending: Ending | None = None

    @property
    def client_id(self) -> str:
        """The OAuth client's or personal token's id. With the user, it names the connection."""
        return self.caller.client_id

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

    def audit_as(self, name: str, arguments: Any) -> None:
        """`read_api` and `write_api` are logged as the operation that they run."""
        self.audit_name, self.audit_arguments = name, arguments

    def finish(self, ending: Ending) -> None:
        """Note how the call ended. Later endings are ignored: they only restate the first."""
        if self._ending is None:
            self._ending = ending

    @property
    def is_finished(self) -> bool:
        return self._ending is not None

    @property
    def outcome(self) -> Outcome:
        """A call that never finished was cancelled, or its client left."""
        return Outcome.CANCELLED if self._ending is None else self._ending.outcome

    @property
    def error(self) -> CallError | None:
        return self._ending if isinstance(self._ending, CallError) else None


def current_call(request: Any) -> Call | None:
    """The MCP call behind a view's request, or None if the request came over REST."""
    return getattr(request, "mcp_call", None)


def _host_name(params: Mapping[str, Any]) -> str:
    try:
        return str(params["_meta"]["io.modelcontextprotocol/clientInfo"]["name"])
    except (KeyError, TypeError):
        return ""
