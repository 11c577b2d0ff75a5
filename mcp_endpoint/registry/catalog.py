"""Every tool that can be called: those declared one by one, and those that `endpoint.api` finds."""

import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import count
from typing import Any

from django.conf import settings
from django.urls import get_resolver
from django.utils import translation

from mcp_endpoint.core.errors import logger
from mcp_endpoint.registry.declarations import Api, Tool
from mcp_endpoint.registry.discovery.naming import MAX_NAME_LENGTH
from mcp_endpoint.registry.discovery.search import SearchIndex
from mcp_endpoint.registry.discovery.views import Found, find_operations
from mcp_endpoint.registry.endpoint import registry
from mcp_endpoint.registry.listing import CONFIRMATION, LEGAL_NAME, describe_tool, model_facing_size

#: `listed="auto"` lists every tool while a model would be shown no more than this.
LIST_BUDGET_BYTES = 14_000
API_TOOL_NAMES = ("search_api", "read_api", "write_api")


class Catalog:
    """Built on first use, because `mcp.py` is imported before the URL configuration."""

    def __init__(self) -> None:
        self.tools = dict(registry.tools)
        #: Where each discovered tool came from, by its name.
        self.discovered: dict[str, Found] = {}
        #: The REST calls that became no tool, each with the reason.
        self.left_out: dict[str, str] = {}
        #: The entries of `exclude` that matched something.
        self.used_patterns: set[str] = set()
        self._obstacles: dict[str, str] = {}
        # Names must not depend on the language of whoever calls first.
        with translation.override(None):
            for api in registry.apis:
                self._discover(api)

    def _discover(self, api: Api) -> None:
        declared = {
            (tool.operation.view, tool.operation.action, tool.operation.method): tool.name
            for tool in registry.tools.values()
        }
        exposed = {each.rest_call for each in self.discovered.values()}
        taken = {*self.tools, *API_TOOL_NAMES}
        # Of two routes with one name, the shorter keeps it, wherever the other is added.
        for found in sorted(find_operations(api), key=lambda f: (len(f.route.path), f.route.path)):
            if found.rest_call in exposed:
                continue
            reason = found.left_out
            # A second way in would get round the scope and the preview that were declared.
            if twin := declared.get((found.route.callback.cls, found.action, found.method)):
                reason = f"it is declared as {twin}"
            name = next(each for each in _names_for(found) if each not in taken)
            if not reason:
                taken.add(name)
            if patterns := [each for each in api.exclude if found.matches(each, name)]:
                self.used_patterns.update(patterns)
                reason = reason or f"exclude has {patterns[0]!r}"
            if reason:
                self.left_out[found.rest_call] = reason
            else:
                self.left_out.pop(found.rest_call, None)
                self.tools[name], self.discovered[name] = found.as_tool(name), found

    def obstacle(self, name: str) -> str:
        """Why a discovered tool cannot be used after all, or "". It derives the tool's schema."""
        if name in self.discovered and name not in self._obstacles:
            self._obstacles[name] = _obstacle(self.tools[name])
        return self._obstacles.get(name, "")

    @cached_property
    def listed(self) -> dict[str, Tool]:
        """The tools that `tools/list` shows, to those who may use them."""
        tools = list(registry.tools.values())
        for api in registry.apis:
            names = sorted(name for name, each in self.discovered.items() if each.api is api)
            whole = api.listed == "all" or (api.listed == "auto" and self._fit(tools, names))
            tools += [self.tools[n] for n in names if (whole or n in api.pin) and self._listable(n)]
        return {tool.name: tool for tool in tools}

    @cached_property
    def needs_search(self) -> bool:
        """Whether some tool can be reached only through `search_api`."""
        return any(api.listed == "search" for api in registry.apis) or any(
            name not in self.listed and not self.obstacle(name) for name in self.discovered
        )

    @cached_property
    def index(self) -> SearchIndex:
        namings = {name: found.naming for name, found in self.discovered.items()}
        # A project's verbose names are searched in its own language.
        with translation.override(settings.LANGUAGE_CODE):
            return SearchIndex(self.tools.values(), namings)

    @cached_property
    def areas(self) -> dict[str, list[str]]:
        """The names of the discovered tools on each subject."""
        areas: dict[str, list[str]] = {}
        for name, found in self.discovered.items():
            areas.setdefault(found.naming.area, []).append(name)
        return dict(sorted(areas.items()))

    def _fit(self, listed: list[Tool], names: list[str]) -> bool:
        """Stops at the budget, so a large API has only a few of its schemas derived."""
        size = sum(model_facing_size(describe_tool(tool)) for tool in listed)
        for name in filter(self._listable, names):
            size += model_facing_size(describe_tool(self.tools[name]))
            if size > LIST_BUDGET_BYTES:
                return False
        return True

    def _listable(self, name: str) -> bool:
        # Some hosts reject the whole list for one argument such as `filter[name]`.
        return not self.obstacle(name) and all(
            map(LEGAL_NAME.fullmatch, self.tools[name].operation.signature.input["properties"])
        )


def catalog() -> Catalog:
    return _cached_catalog(registry.revision, get_resolver() if registry.apis else None)


@lru_cache(maxsize=1)
def _cached_catalog(revision: object, resolver: Any) -> Catalog:
    return Catalog()


def find_tool(name: str) -> Tool | None:
    """The declared or discovered tool of that name, whether or not it is listed."""
    return registry.tools.get(name) or catalog().tools.get(name)


def write_tool_names() -> list[str]:
    """Every name that an approval rule can refer to."""
    names = [name for name, tool in catalog().tools.items() if tool.operation.writes]
    return ["write_api", *names] if catalog().needs_search else names


def _names_for(found: Found) -> Iterator[str]:
    """Its own name, then names that tell it from another route with the same."""
    name = found.naming.name
    yield name
    versions = re.findall(r"/(v\d+)(?=/)", found.route.path)
    variables = [f"by_{each.replace('pk', 'id').lower()}" for each in found.route.variables[-1:]]
    for suffix in [*versions, *variables]:
        yield f"{name[: MAX_NAME_LENGTH - len(suffix) - 1]}_{suffix}"
    yield from (f"{name[: MAX_NAME_LENGTH - 5]}_{number}" for number in count(2))


def _obstacle(tool: Tool) -> str:
    try:
        arguments = tool.operation.signature.input["properties"]
        model_facing_size(describe_tool(tool))
    except Exception as error:
        logger.debug("No schema can be derived for %s", tool.name, exc_info=True)
        return f"no schema can be derived: {error!r}"
    if tool.operation.signature.body and not tool.operation.signature.media_types:
        return "it takes neither JSON, a form nor a file"
    if tool.operation.writes and CONFIRMATION in arguments:
        return f"it has a field called {CONFIRMATION!r}"
    return ""
