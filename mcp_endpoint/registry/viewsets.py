"""Names and describes the tools that a whole viewset becomes."""

import inspect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.core.exceptions import ImproperlyConfigured

from mcp_endpoint.schema.routes import actions_of

_STANDARD = {
    "list": ("list_{plural}", "List {plural}. To read one whose id you know, use get_{name}."),
    "retrieve": ("get_{name}", "Read one {name}."),
    "create": ("create_{name}", "Create one {name}."),
    "partial_update": ("update_{name}", "Change the given fields of one {name}; the rest stay."),
    "update": ("replace_{name}", "Replace every field of one {name}."),
    "destroy": ("delete_{name}", "Delete one {name}."),
}


@dataclass(frozen=True)
class ToolPlan:
    name: str
    action: str
    method: str
    description: str


def plan_tools(
    name: str, plural: str, viewset: Any, wanted: Iterable[str] | None
) -> Iterator[ToolPlan]:
    offered = actions_of(viewset)
    if wanted is None:
        # PUT is left out when there is PATCH, which can do the same. Every tool costs tokens.
        wanted = [each for each in offered if each != "update" or "partial_update" not in offered]
    about = inspect.cleandoc(vars(viewset).get("__doc__") or "")
    many = {extra.__name__ for extra in viewset.get_extra_actions() if not extra.detail}
    for action in wanted:
        if action not in offered:
            raise ImproperlyConfigured(
                f"{viewset.__name__} has no action {action!r}. It has {', '.join(offered)}."
            )
        if action in _STANDARD:
            tool, description = (
                part.format(name=name, plural=plural) for part in _STANDARD[action]
            )
            if "retrieve" not in offered:
                description = description.partition(" To read one")[0]
            description = f"{description} {about}" if action == "list" else description
        else:
            tool = f"{action}_{plural if action in many else name}"
            description = (
                getattr(viewset, action).__doc__ or f"{tool.replace('_', ' ').capitalize()}."
            )
        for method in offered[action]:
            prefix = f"{method.lower()}_" if len(offered[action]) > 1 else ""
            yield ToolPlan(prefix + tool, action, method, description.strip())
