"""Runs each read over REST and over MCP as one user, and compares the answers."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from django.conf import settings
from django.db import connections, transaction
from django.test import override_settings
from rest_framework.test import APIClient

from mcp_endpoint.calls.local import local_caller, local_request
from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.results import as_object
from mcp_endpoint.core.sanitize import clean_data
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.schema.routes import PATH_VARIABLE
from mcp_endpoint.testing import MCPClient, MCPRefusal, ToolResult

# The endpoint adds these to a view's data.
_ADDED_KEYS = ("next_arguments", "notice")
_ID_FIELDS = ("id", "pk", "uuid", "slug")


@dataclass(frozen=True)
class Finding:
    tool: str
    verdict: Literal["same", "refused", "skipped", "DIFFERENT"]
    detail: str = ""


@contextmanager
def changing_nothing() -> Iterator[None]:
    """Rolls back every database, sends no mail, and lifts the limits that would cut answers."""
    unlimited = {"RATE_LIMIT": None, "RESULT_BUDGET_BYTES": 50_000_000}
    with (
        override_settings(
            ALLOWED_HOSTS=[*settings.ALLOWED_HOSTS, "testserver"],
            EMAIL_BACKEND="django.core.mail.backends.dummy.EmailBackend",
            MCP_ENDPOINT={**getattr(settings, "MCP_ENDPOINT", {}), **unlimited},
            SECURE_SSL_REDIRECT=False,
        ),
        _rolled_back(),
    ):
        yield


@contextmanager
def _rolled_back() -> Iterator[None]:
    with ExitStack() as stack:
        for alias in connections:
            stack.enter_context(transaction.atomic(using=alias))
            stack.callback(transaction.set_rollback, True, using=alias)
        yield


class Doctor:
    """Use it inside `changing_nothing`."""

    def __init__(self, user: Any) -> None:
        self._user = user
        self._token = local_caller(user, registry.scopes(), local_request(), "http").token
        self._rest = APIClient(raise_request_exception=False)
        # The session is for middleware, which runs before DRF authenticates anyone.
        self._rest.force_login(user)
        #: The first row of each list, by its route. Its id is used to try the routes below it.
        self._first_rows: dict[str, dict[str, Any]] = {}
        self.mcp = MCPClient(user)

    def close(self) -> None:
        """A session may be kept in a cache, which no rollback reaches."""
        self._rest.session.delete()

    def compare(self, tool: Tool) -> Finding:
        """Call it for lists before the routes below them."""
        if not tool.operation.route.mounted:
            return Finding(tool.name, "skipped", "it has no REST route")
        arguments = self._arguments(tool)
        required = tool.operation.signature.input.get("required", ())
        if missing := [name for name in required if name not in arguments]:
            return Finding(tool.name, "skipped", f"no value is known for {', '.join(missing)}")
        url = _url(tool, arguments)
        status, expected = self._over_rest(url)
        if status == 202:
            return Finding(tool.name, "skipped", "it starts a job")
        result = self._over_mcp(tool, arguments)
        if result.is_error != (status >= 300):
            said = " ".join(result.text.split())[:200] if result.is_error else "an answer"
            return Finding(tool.name, "DIFFERENT", f"GET {url} gives {status}, and MCP {said}")
        if result.is_error:
            return Finding(tool.name, "refused", f"GET {url} gives {status}")
        if expected is None:
            return Finding(tool.name, "same", "not JSON, so only its success is compared")

        rows = expected.get("results")
        if isinstance(rows, list) and rows and isinstance(rows[0], dict):
            self._first_rows[_shape(tool.operation.route.path)] = rows[0]
        found = {
            k: v for k, v in (result.data or {}).items() if k in expected or k not in _ADDED_KEYS
        }
        if differences := dict(_differences(expected, found)):
            # Clocks and random values differ between two REST calls too.
            for path, _ in _differences(expected, self._over_rest(url)[1]):
                differences = {p: text for p, text in differences.items() if not _within(p, path)}
        if differences:
            return Finding(tool.name, "DIFFERENT", f"GET {url}: {next(iter(differences.values()))}")
        return Finding(tool.name, "same", "empty" if rows == [] else "")

    def _arguments(self, tool: Tool) -> dict[str, Any]:
        path, arguments = tool.operation.route.path, {}
        for name, variable in tool.operation.signature.path.items():
            row = self._first_rows.get(_shape(path.partition(f"{{{variable}}}")[0]), {})
            if field := next((each for each in (name, *_ID_FIELDS) if row.get(each)), None):
                arguments[name] = row[field]
        return arguments

    def _over_rest(self, url: str) -> tuple[int, dict[str, Any] | None]:
        """The status, and any JSON as a model may see it."""
        with _rolled_back():
            # A fresh user each time: rows that are rolled back must not stay cached on it.
            self._rest.force_authenticate(self._fresh_user(), self._token)
            response = self._rest.get(url, headers={"Accept": "application/json, */*"})
            content = b"".join(response) if response.streaming else response.content
        if response.status_code >= 300 or "json" not in response.get("Content-Type", ""):
            return response.status_code, None
        return response.status_code, clean_data(as_object(redact(json.loads(content or "{}"))))[0]

    def _over_mcp(self, tool: Tool, arguments: dict[str, Any]) -> ToolResult:
        try:
            with _rolled_back():
                if tool.name in catalog().listed:
                    return self.mcp.call(tool.name, **arguments)
                return self.mcp.call("read_api", operation=tool.name, arguments=arguments)
        except MCPRefusal as refusal:
            return ToolResult(is_error=True, text=str(refusal), data=None)

    def _fresh_user(self) -> Any:
        return type(self._user)._default_manager.get(pk=self._user.pk)


def _url(tool: Tool, arguments: dict[str, Any]) -> str:
    operation = tool.operation
    values = {variable: arguments[name] for name, variable in operation.signature.path.items()}
    # The one variable that is no argument is the API's version.
    version = getattr(operation.view.versioning_class, "default_version", "")
    return PATH_VARIABLE.sub(lambda m: quote(str(values.get(m[1], version))), operation.route.path)


def _shape(path: str) -> str:
    return PATH_VARIABLE.sub("{}", path).rstrip("/")


def _within(path: str, parent: str) -> bool:
    return f"{path}.".startswith(f"{parent}.")


def _differences(rest: Any, mcp: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(rest, dict) and isinstance(mcp, dict) and rest.keys() == mcp.keys():
        for key in rest:
            yield from _differences(rest[key], mcp[key], f"{path}.{key}")
    elif isinstance(rest, list) and isinstance(mcp, list) and len(rest) == len(mcp):
        for index, pair in enumerate(zip(rest, mcp, strict=True)):
            yield from _differences(*pair, f"{path}.{index}")
    elif rest != mcp:
        where = path.removeprefix(".") or "the answer"
        yield path, f"{where} is {_brief(rest)} over REST, and {_brief(mcp)} over MCP"


def _brief(value: Any) -> str:
    return f"a list of {len(value)}" if isinstance(value, list) else repr(value)[:80]
