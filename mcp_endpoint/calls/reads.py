"""Runs read tools, resources, prompts and completions, none of which changes anything."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import parse_qs, parse_qsl, urlsplit

from django.http import HttpResponseBase

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import Result, as_object, build
from mcp_endpoint.core.sanitize import clean_text
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.arguments import types_of
from mcp_endpoint.dispatch.functions import RichResponse
from mcp_endpoint.dispatch.replies import Reply
from mcp_endpoint.models import Outcome
from mcp_endpoint.registry.access import is_offered, require_scope
from mcp_endpoint.registry.declarations import Completion, Declaration, Prompt
from mcp_endpoint.registry.discovery.fields import keep_fields


@dataclass(frozen=True)
class Accepted:
    """The view answered 202: it needs slow work done first."""

    response: HttpResponseBase
    reply: Reply


def read(call: Call, declaration: Declaration, given: Mapping[str, Any]) -> Result | Accepted:
    """Dispatch the view, asking it for smaller pages until the result fits the budget."""
    require_scope(call, declaration)
    operation = declaration.operation
    signature = operation.signature
    arguments = operation.clean_arguments(given)
    if isinstance(declaration, Prompt) and not is_offered(call, declaration):
        raise CallError("You may not use the tools that this prompt needs.", Outcome.REFUSED)
    rows_before = None
    while True:
        reply = operation.read(call, arguments)
        if reply.response.status_code == 202:
            return Accepted(reply.response, reply)
        result = result_of(declaration, reply)
        if result.fits:
            return result
        rows = len(as_object(reply.data).get("results", ()))
        if not signature.page_size or rows < 2 or rows == rows_before:
            raise _too_large(declaration, result)
        share = options().RESULT_BUDGET_BYTES / result.size
        arguments = {**arguments, signature.page_size: max(1, int(rows * share * 0.9))}
        rows_before = rows


def pending_result(declaration: Declaration, accepted: Accepted) -> Result:
    """A 202 that names no job to wait for is passed on as it is."""
    return replace(result_of(declaration, accepted.reply), outcome=Outcome.PENDING)


def result_of(declaration: Declaration, reply: Reply) -> Result:
    if isinstance(reply.response, RichResponse):
        return Result("", blocks=reply.response.parts)
    data = as_object(reply.data)
    if reply.file:
        return replace(build(data), file=reply.file)
    if isinstance(reply.data, str) and not declaration.text:
        # Text that a function wrote is the text form already.
        result = build(data, text=_only_text, outside=declaration.outside)
        return result if declaration.outside else replace(result, text=clean_text(reply.data))
    if declaration.operation.signature.paginated and isinstance(data.get("next"), str):
        data = {**data, "next_arguments": _arguments_in(data["next"], declaration)}
    if declaration.fields:
        return build(keep_fields(data, declaration.fields), outside=declaration.outside)
    return build(data, text=declaration.text, outside=declaration.outside)


def _only_text(data: dict[str, str]) -> str:
    return data["result"]


def _arguments_in(url: str, declaration: Declaration) -> dict[str, Any]:
    """DRF's paginators link to the next page, and a model cannot follow a link."""
    known = declaration.operation.signature.input["properties"]
    arguments: dict[str, Any] = {}
    query = urlsplit(url).query
    for name, value in parse_qsl(query):
        kinds = types_of(known.get(name, {}))
        if "array" in kinds:
            arguments.setdefault(name, []).append(value)
        elif kinds:
            arguments[name] = int(value) if "integer" in kinds and value.isdecimal() else value
        elif declaration.operation.takes_undeclared:
            arguments[name] = values if len(values := parse_qs(query)[name]) > 1 else value
    return arguments


def _too_large(declaration: Declaration, result: Result) -> CallError:
    names = ", ".join(declaration.operation.signature.query)
    advice = f"Narrow the call with: {names}." if names else "Ask for a smaller part of it."
    budget = options().RESULT_BUDGET_BYTES
    return CallError(
        f"The answer takes {result.size} bytes, and the limit is {budget}. {advice}",
        Outcome.LIMITED,
    )


def complete(call: Call, declaration: Declaration, completion: Completion, typed: str) -> list[str]:
    operation = completion._operation
    try:
        arguments = operation.clean_arguments({completion._argument: typed})
        if not is_offered(call, declaration):
            return []
        rows = as_object(operation.read(call, arguments).data).get("results", [])
    except CallError:
        # Half-typed text is often not a valid argument, and that is no failure.
        return []
    field = completion._field
    return [clean_text(str(row[field] if field else row)) for row in rows][:100]
