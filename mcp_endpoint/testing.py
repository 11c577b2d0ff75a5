"""Call tools as a user in tests. Everything goes through `/mcp`, with Django's test client."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from django.urls import reverse
from rest_framework.test import APIClient

from mcp_endpoint.core.settings import OAUTH_AUTHENTICATION, options

__all__ = ["MCPClient", "MCPRefusal", "ToolResult"]

_REVISION = "2025-11-25"


@dataclass(frozen=True)
class ToolResult:
    is_error: bool
    text: str
    #: `structuredContent`; None for an error.
    data: Any


class MCPRefusal(Exception):
    """The endpoint answered with an HTTP or JSON-RPC error instead of a result."""

    def __init__(self, status: int, code: int, message: str) -> None:
        super().__init__(f"{message} (HTTP {status}, code {code})")
        self.status = status
        self.code = code
        self.message = message


class MCPClient:
    """With OAuth it gets a real token, of all scopes unless some are named.

    Otherwise pass your own credentials as `headers`, or it signs the user in without any.
    """

    def __init__(
        self,
        user: Any,
        scopes: Iterable[str] | None = None,
        *,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        self._client = APIClient()
        self._headers = {"MCP-Protocol-Version": _REVISION, **(headers or {})}
        paths = [f"{each.__module__}.{each.__name__}" for each in options().authenticators]
        if headers is None and OAUTH_AUTHENTICATION in paths:
            from mcp_endpoint.oauth.tokens import issue_token

            self._headers["Authorization"] = f"Bearer {issue_token(user, scopes=scopes)}"
        elif scopes is not None:
            raise ValueError("scopes= needs OAuth, and no headers=.")
        elif headers is None:
            self._client.force_authenticate(user)

    def request(self, method: str, params: Mapping[str, Any] | None = None) -> Any:
        """Send any MCP request, and return its result. Raises MCPRefusal."""
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
        response = self._client.post(reverse("mcp"), message, format="json", headers=self._headers)
        if "json" not in response.get("Content-Type", ""):
            where = f" It redirects to {response['Location']}." if "Location" in response else ""
            raise MCPRefusal(response.status_code, 0, f"Something else answered.{where}")
        answer = response.json()
        if "jsonrpc" not in answer:
            raise MCPRefusal(response.status_code, 0, f"Something else answered: {answer}")
        if error := answer.get("error"):
            raise MCPRefusal(response.status_code, error["code"], error["message"])
        return answer["result"]

    def tools(self) -> dict[str, Any]:
        """The tools that this user is shown, by name."""
        return {tool["name"]: tool for tool in self.request("tools/list")["tools"]}

    def call(self, tool: str, /, **arguments: Any) -> ToolResult:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(block["text"] for block in result["content"] if "text" in block)
        return ToolResult(result.get("isError", False), text, result.get("structuredContent"))

    def apply(self, tool: str, /, **arguments: Any) -> ToolResult:
        """Preview a write, then confirm it. Returns the preview's error if it has one."""
        preview = self.call(tool, **arguments)
        if preview.is_error:
            return preview
        return self.call(tool, **arguments, confirmation=preview.data["confirmation"])

    def read(self, uri: str) -> str:
        return self.request("resources/read", {"uri": uri})["contents"][0]["text"]

    def prompt(self, name: str, /, **arguments: str) -> str:
        result = self.request("prompts/get", {"name": name, "arguments": arguments})
        return "\n".join(message["content"]["text"] for message in result["messages"])

    def complete(self, prompt_or_template: str, argument: str, typed: str) -> list[str]:
        reference = (
            {"type": "ref/resource", "uri": prompt_or_template}
            if "://" in prompt_or_template
            else {"type": "ref/prompt", "name": prompt_or_template}
        )
        params = {"ref": reference, "argument": {"name": argument, "value": typed}}
        return self.request("completion/complete", params)["completion"]["values"]
