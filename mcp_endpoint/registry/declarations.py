"""What the registry holds: tools, resources, prompts, apps and whole APIs."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from django.core.exceptions import ImproperlyConfigured
from rest_framework.permissions import IsAuthenticated
from rest_framework.views import APIView

from mcp_endpoint.core.results import TextForm
from mcp_endpoint.dispatch.functions import FunctionOperation
from mcp_endpoint.dispatch.operation import Operation
from mcp_endpoint.registry.reviews import MeasureFunction, ReviewFunction

if TYPE_CHECKING:
    from mcp.shared.uri_template import UriTemplate

Preview = Literal["arguments", "rollback"]
Listed = Literal["auto", "all", "search"]
_PLAIN_VARIABLE = re.compile(r"\{(\w+)\}", re.ASCII)


def operation_for(
    source: Any,
    *,
    action: str | None = None,
    method: str | None = None,
    arguments: Any = None,
    permission_classes: Sequence[Any] | None = None,
) -> Operation:
    view = getattr(source, "cls", source)  # An `@api_view` function has its class as `cls`.
    if isinstance(view, type) and issubclass(view, APIView):
        if permission_classes is not None:
            raise ImproperlyConfigured(
                f"{view.__name__} has permission_classes of its own. Set them on the view."
            )
        return Operation(view, action, method, arguments)
    if isinstance(source, type) or not callable(source):
        raise ImproperlyConfigured(f"{source!r} is neither a DRF view class nor a function.")
    permissions = [IsAuthenticated] if permission_classes is None else permission_classes
    return FunctionOperation(source, method, permissions)


class Completion:
    """Suggests values for an argument: calls a view or function with what was typed so far.

    The typed text goes in `argument`, and `field` is taken from each row of the answer. Leave
    `field` out if the rows are the values themselves.
    """

    def __init__(
        self, view: Any, *, argument: str, field: str | None = None, action: str | None = None
    ) -> None:
        self._operation = operation_for(view, action=action, method="GET")
        self._argument = argument
        self._field = field


@dataclass(frozen=True, kw_only=True)
class Declaration:
    name: str
    title: str
    description: str
    operation: Operation
    scope: str
    text: TextForm | None = None
    outside: bool = False
    complete: Mapping[str, Completion] = field(default_factory=dict)
    #: Only these fields of each row are returned. `read_api` sets it, on a copy, for one call.
    fields: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Tool(Declaration):
    preview: Preview
    generated: Sequence[str]
    promise: Callable[[Any], Any] | None
    destructive: bool
    app: str | None
    measures: MeasureFunction | None = None
    review: ReviewFunction | None = None


@dataclass(frozen=True, kw_only=True)
class Resource(Declaration):
    uri: str
    mime_type: str

    @property
    def is_template(self) -> bool:
        return "{" in self.uri

    @property
    def variables(self) -> list[str]:
        # Every command checks these, so only an unusual template is worth importing the SDK for.
        if re.search("[{}]", _PLAIN_VARIABLE.sub("", self.uri)):
            return list(self.templates[0].variable_names)
        return _PLAIN_VARIABLE.findall(self.uri)

    @cached_property
    def templates(self) -> list["UriTemplate"]:
        # Imported here, because the SDK is slow to import and most commands do not need it.
        from mcp.shared.uri_template import UriTemplate

        # Hosts often leave a "/" in the last value unescaped; `{+name}` matches that too.
        head, brace, tail = self.uri.rpartition("{")
        lenient = [f"{head}{{+{tail}"] if brace and tail[:-1].isidentifier() else []
        return [UriTemplate.parse(each) for each in [self.uri, *lenient]]


@dataclass(frozen=True, kw_only=True)
class Prompt(Declaration):
    requires: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Api:
    #: Starts and ends with "/".
    prefix: str
    exclude: Sequence[str]
    pin: Sequence[str]
    listed: Listed
    read_scope: str
    write_scope: str
    preview: Preview


@dataclass(frozen=True, kw_only=True)
class App:
    uri: str
    path: Path
    name: str
    title: str
    description: str

    @cached_property
    def html(self) -> str:
        return self.path.read_text(encoding="utf-8")
