"""The `search_api` tool. It shows callers only what they may use."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Annotated, Any

from pydantic import Field
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError, from_response
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.dispatch.functions import FunctionOperation
from mcp_endpoint.dispatch.replies import Reply
from mcp_endpoint.registry.access import is_offered
from mcp_endpoint.registry.catalog import catalog
from mcp_endpoint.registry.declarations import Tool
from mcp_endpoint.registry.discovery.short_schema import shorten_schema

_MAX_RESULTS = 20
_AREAS_IN_A_PAGE = 150
_AREAS_IN_ADVICE = 40
# Each permission check is a request. A user who may use little gets a cursor, not a long wait.
_MAX_CHECKS = 200


class _SearchOperation(FunctionOperation):
    """Runs no view: redaction would take the schema of a field called `password` for a secret."""

    def dispatch(self, call: Call, arguments: dict[str, Any]) -> Reply:
        try:
            return Reply(search_api(call, **self._parse(arguments)), Response())
        except ValidationError as error:
            raise from_response(400, error.detail) from error


def may_use(call: Call, name: str) -> bool:
    tool = catalog().tools[name]
    if not call.caller.has_scope(tool.scope):
        return False
    return not catalog().obstacle(name) and is_offered(call, tool)


def search_api(
    request: Call,
    query: Annotated[str, Field(description='What you want to do, such as "add a tag".')] = "",
    limit: int = 5,
    cursor: Annotated[str, Field(description="next_cursor, for more.")] = "",
) -> dict[str, Any]:
    """Find the operations of this product's API, best first, with the arguments that each takes.
    Then run one with read_api or write_api. An empty query lists the API's areas."""
    call = request
    if cursor and not (cursor.isascii() and cursor.isdecimal() and len(cursor) < 10):
        raise CallError("cursor: Send the next_cursor of the last page, or leave it out.")
    start = int(cursor or 0)
    if not query.strip():
        areas = catalog().areas
        found, more = _page(call, areas.items(), start, _AREAS_IN_A_PAGE)
        return {"results": [], "areas": found, **more}

    ranked = (
        n for n in catalog().index.rank(query) if call.caller.has_scope(catalog().tools[n].scope)
    )
    found, more = _page(call, ((n, [n]) for n in ranked), start, min(max(limit, 1), _MAX_RESULTS))
    result = {"results": list(_describe_results(call, found)), **more}
    if not start and not ((found or more) and catalog().index.names_a_subject(query)):
        result |= _advice(call, has_guesses=bool(found))
    return result


def _advice(call: Call, *, has_guesses: bool) -> dict[str, Any]:
    """The model knows that a squat is an exercise, once it sees that the API has exercises."""
    areas = catalog().areas
    main = ((area, areas[area]) for area in catalog().index.areas if area in areas)
    found, more = _page(call, main, 0, _AREAS_IN_ADVICE)
    note = "These are guesses." if has_guesses else "Nothing fits."
    note += " Search again with a verb and one of the areas, in place of a name or a value."
    return {"areas": found, "note": note + (" An empty query lists more areas." if more else "")}


def _page(
    call: Call, groups: Iterable[tuple[str, list[str]]], start: int, size: int
) -> tuple[list[str], dict[str, str]]:
    """The next groups in which the caller may use a tool, and the cursor after them."""
    found: list[str] = []
    checks = 0
    for position, (label, names) in enumerate(islice(groups, start, None), start):
        if len(found) == size or checks >= _MAX_CHECKS:
            return found, {"next_cursor": str(position)}
        for name in names:
            checks += 1
            if may_use(call, name):
                found.append(label)
                break
    return found, {}


def _describe_results(call: Call, names: list[str]) -> Iterator[dict[str, Any]]:
    tools = [catalog().tools[name] for name in names]
    rows = [
        {"operation": tool.name, "description": tool.description, "writes": tool.operation.writes}
        for tool in tools
    ]
    # The schemas share half of the budget: searching must not fill the model's context.
    share = (call.result_budget // 2) // max(len(rows), 1)
    for row, tool in zip(rows, tools, strict=True):
        yield row | {"input_schema": shorten_schema(tool.operation.signature.input, share)}


def _results_text(data: dict[str, Any]) -> str:
    lines = [
        f"{row['operation']} ({'write_api' if row['writes'] else 'read_api'}): "
        f"{row['description']}\n  input_schema: {to_json(row['input_schema'])}"
        for row in data["results"]
    ]
    if "areas" in data:
        lines.append(f"areas: {', '.join(data['areas']) or 'none'}")
    return "\n".join([*lines, *(f"{k}: {data[k]}" for k in ("note", "next_cursor") if k in data)])


@lru_cache
def search_tool(scope: str) -> Tool:
    return Tool(
        name="search_api",
        title="Search the API",
        description=" ".join(str(search_api.__doc__).split()),
        operation=_SearchOperation(search_api, None, []),
        scope=scope,
        text=_results_text,
        preview="arguments",
        generated=(),
        promise=None,
        destructive=False,
        app=None,
    )
