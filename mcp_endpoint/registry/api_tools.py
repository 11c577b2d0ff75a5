"""`search_api`, `read_api` and `write_api`, which stand for a list of tools that is too long.

The last two run nothing themselves. `resolve_call` turns them into a call of the tool that they
name, so its scope, preview, approval and audit entry are those of a listed tool.
"""

import textwrap
from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice
from typing import Any

from pydantic_core import from_json

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.arguments import is_placeholder, validate_arguments
from mcp_endpoint.dispatch.bodies import as_text
from mcp_endpoint.models import Outcome
from mcp_endpoint.registry.access import is_offered
from mcp_endpoint.registry.catalog import API_TOOL_NAMES, catalog
from mcp_endpoint.registry.declarations import Declaration, Tool
from mcp_endpoint.registry.discovery.short_schema import shorten_schema
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import CONFIRMATION, CONFIRMATION_SCHEMA, describe_tool
from mcp_endpoint.registry.search_api import may_use, search_tool
from mcp_endpoint.schema.json_schema import without_marks

_OPERATION = {"type": "string", "description": "Its name, from search_api."}
_ARGUMENTS = {
    "type": "object",
    "description": "As its input_schema describes them.",
    "additionalProperties": True,
}
_FIELDS = {
    "type": "array",
    "items": {"type": "string"},
    "description": "Keep only these fields of each row. a.b is a field within a field.",
}
_FORWARDERS: dict[str, dict[str, Any]] = {
    "read_api": {
        "title": "Read from the API",
        "description": "Run an operation that only reads. Find it with search_api first.",
        "properties": {"operation": _OPERATION, "arguments": _ARGUMENTS, "fields": _FIELDS},
    },
    "write_api": {
        "title": "Change through the API",
        "description": "Run an operation that changes something. Find it with search_api first. "
        "The first call only previews.",
        "properties": {
            "operation": _OPERATION,
            "arguments": _ARGUMENTS,
            CONFIRMATION: CONFIRMATION_SCHEMA,
        },
    },
}


def offered_tools(call: Call) -> list[dict[str, Any]]:
    """The caller's `tools/list`."""
    listed = [describe_tool(tool) for tool in catalog().listed.values() if is_offered(call, tool)]
    return listed + [each for scope, each in api_tools() if call.caller.has_scope(scope)]


def api_tools() -> list[tuple[str, dict[str, Any]]]:
    """The scope and the listing of each of the three. None if no search is needed."""
    if not catalog().needs_search:
        return []
    api = registry.apis[0]
    return [
        (api.read_scope, describe_tool(search_tool(api.read_scope))),
        (api.read_scope, _describe_forwarder("read_api")),
        (api.write_scope, _describe_forwarder("write_api")),
    ]


def exists(name: str) -> bool:
    """The three can be called even while they are not listed: hosts keep an old list a while."""
    return name in catalog().tools or (name in API_TOOL_NAMES and bool(registry.apis))


def resolve_call(call: Call, name: str, given: Mapping[str, Any]) -> tuple[Tool, dict[str, Any]]:
    """The tool that a call of `name` runs, and its arguments. The name must exist."""
    if name in catalog().listed:
        return catalog().listed[name], dict(given)
    if name in catalog().tools:
        # Running it would get round an approval rule for `write_api`.
        raise CallError(
            f"{name} is an operation. Call {_forwarder_of(catalog().tools[name])} with it."
        )
    if name == "search_api":
        return search_tool(registry.apis[0].read_scope), dict(given)

    own = _FORWARDERS[name]["properties"]
    outer = {key: value for key, value in given.items() if key in own and key != "arguments"}
    if isinstance(fields := outer.get("fields"), str) and not fields.lstrip().startswith("["):
        outer["fields"] = [] if is_placeholder(fields) else fields.replace(",", " ").split()
    # The audit log cannot redact credentials inside text, so it gets only decoded arguments.
    call.audit_as(name, outer)
    outer = validate_arguments(outer, _forwarder_schema(name))
    tool = _operation(call, str(outer.get("operation", "")).strip())
    if (right := _forwarder_of(tool)) != name:
        does = "changes data" if tool.operation.writes else "only reads"
        raise CallError(f"{tool.name} {does}, so nothing was done. Call {right} with it.")
    arguments = _decoded(given.get("arguments"))
    # Models often put an operation's arguments beside its name.
    for key in given.keys() - own.keys():
        beside, inside = given[key], arguments.setdefault(key, given[key])
        if beside in (inside, None) or is_placeholder(beside) or as_text(beside) == as_text(inside):
            continue
        # In a write, an empty value in `arguments` may be meant to empty the field.
        if tool.operation.writes or not (inside is None or is_placeholder(inside)):
            raise CallError(f"{key[:60]}: has one value in arguments and another beside it.")
        arguments[key] = beside
    if outer.get(CONFIRMATION):
        arguments[CONFIRMATION] = outer[CONFIRMATION]
    call.audit_as(tool.name, arguments)
    kept = tuple(str(each) for each in outer.get("fields", ()) if each)
    return replace(tool, fields=kept), arguments


def declaration_for(call: Call) -> Declaration | None:
    """What a request is for, so that a transport can check its scope before it is served."""
    if call.method == "resources/read":
        found = registry.resource_at(call.target)
        return found[0] if found else None
    if call.method != "tools/call":
        return registry.prompts.get(call.target) if call.method == "prompts/get" else None
    given = call.params.get("arguments")
    if call.target in _FORWARDERS and call.target not in registry.tools and isinstance(given, dict):
        tool = catalog().tools.get(str(given.get("operation", "")).strip())
        return tool if tool and _forwarder_of(tool) == call.target else None
    return catalog().listed.get(call.target)


def with_advice(call: Call, tool: Tool, error: CallError) -> CallError:
    """Adds what the host's tool list does not say: the schema, or the way to a smaller answer."""
    if call.target == "read_api" and error.outcome == Outcome.LIMITED and error.status == 400:
        advice = "read_api's fields keeps only the fields that you name."
        return CallError(f"{textwrap.shorten(error.message, 600)} {advice}", error.outcome)
    confirming = CONFIRMATION in (call.audit_arguments or ())
    if (
        call.target not in _FORWARDERS
        or error.status != 400
        or confirming
        or not is_offered(call, tool)
    ):
        return error
    budget = options().RESULT_BUDGET_BYTES // 3
    schema = to_json(shorten_schema(tool.operation.signature.input, budget))
    message = f"{error.message[:budget]}\nThe input_schema of {tool.name}: {schema}"
    return CallError(message, error.outcome)


def _forwarder_of(tool: Tool) -> str:
    return "write_api" if tool.operation.writes else "read_api"


def _operation(call: Call, name: str) -> Tool:
    if not name:
        raise CallError("operation: This argument is required. search_api finds its name.")
    if (tool := catalog().tools.get(name)) and not catalog().obstacle(name):
        return tool
    spelt_alike = get_close_matches(name[:100].lower(), catalog().tools, 3, 0.8)
    candidates = dict.fromkeys([*spelt_alike, *catalog().index.rank(name)[:20]])
    near = ", ".join(islice((each for each in candidates if may_use(call, each)), 5))
    advice = f"Near matches: {near}." if near else "Find it with search_api."
    raise CallError(f"There is no operation {name[:100]!r}. {advice}")


def _decoded(arguments: Any) -> dict[str, Any]:
    """Some hosts send an object as JSON text."""
    if isinstance(arguments, str):
        try:
            arguments = None if is_placeholder(arguments) else from_json(arguments)
        except ValueError as error:
            raise CallError(f"arguments: is not valid JSON ({error}). Send an object.") from None
    if arguments not in (None, []) and not isinstance(arguments, dict):
        raise CallError('arguments: must be an object, such as {"id": 1}.')
    return dict(arguments or {})


def _forwarder_schema(name: str) -> dict[str, Any]:
    properties = _FORWARDERS[name]["properties"]
    return {"type": "object", "properties": properties, "required": ["operation"]}


def _describe_forwarder(name: str) -> dict[str, Any]:
    title, writes = _FORWARDERS[name]["title"], name == "write_api"
    hints = {"readOnlyHint": not writes, "destructiveHint": writes, "idempotentHint": True}
    return {
        "name": name,
        "title": title,
        "description": _FORWARDERS[name]["description"],
        "inputSchema": without_marks(_forwarder_schema(name)),
        "annotations": {"title": title, **hints, "openWorldHint": False},
    }
