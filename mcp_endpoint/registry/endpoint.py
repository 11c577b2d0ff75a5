"""`endpoint`, on which each app's `mcp.py` declares what it exposes."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured

from mcp_endpoint.core.results import TextForm
from mcp_endpoint.registry.declarations import (
    Api,
    App,
    Completion,
    Declaration,
    Listed,
    Preview,
    Prompt,
    Resource,
    Tool,
    operation_for,
)
from mcp_endpoint.registry.reviews import WRITES, Measure, MeasureFunction, ReviewFunction
from mcp_endpoint.registry.viewsets import plan_tools

F = TypeVar("F", bound=Callable[..., Any])


class Registry:
    """Everything declared so far. `revision` is replaced on each change, as a cache key."""

    def __init__(self) -> None:
        self.tools: dict[str, Tool] = {}
        self.resources: dict[str, Resource] = {}
        self.prompts: dict[str, Prompt] = {}
        self.apps: dict[str, App] = {}
        self.apis: list[Api] = []
        self.measures: dict[str, Measure] = {WRITES.name: WRITES}
        self.instructions: list[str] = []
        self.revision = object()

    def add(self, table: dict[str, Any], key: str, declaration: Any) -> None:
        if key in table:
            raise ImproperlyConfigured(f"{key!r} is declared twice. Rename one of them.")
        table[key] = declaration
        self.revision = object()

    def with_views(self) -> list[Declaration]:
        return [*self.tools.values(), *self.resources.values(), *self.prompts.values()]

    def scopes(self) -> list[str]:
        """Every scope: the OAuth toolkit's, which views may check too, and the declared ones."""
        offered = getattr(settings, "OAUTH2_PROVIDER", {}).get("SCOPES", ())
        declared = [each.scope for each in self.with_views()]
        declared += [scope for api in self.apis for scope in (api.read_scope, api.write_scope)]
        return list(dict.fromkeys([*offered, *declared]))

    def resource_at(self, uri: str) -> tuple[Resource, dict[str, Any]] | None:
        """The resource that a URI names, and the values of its template's variables."""
        # A strict match on any resource wins over a lenient one.
        for strict in (True, False):
            for resource in self.resources.values():
                if (values := resource.templates[0 if strict else -1].match(uri)) is not None:
                    return resource, values
        return None


registry = Registry()


class Endpoint:
    def api(
        self,
        prefix: str,
        *,
        exclude: Iterable[str] = (),
        pin: Iterable[str] = (),
        listed: Listed = "auto",
        read_scope: str = "read",
        write_scope: str = "write",
        preview: Preview = "arguments",
    ) -> None:
        """Expose every DRF view under a URL prefix, but those for schemas and signing in."""
        if listed not in ("auto", "all", "search"):
            raise ImproperlyConfigured(f'{prefix}: listed is "auto", "all" or "search".')
        if preview not in ("arguments", "rollback"):
            raise ImproperlyConfigured(f'{prefix}: preview is "arguments" or "rollback".')
        if isinstance(exclude, str) or isinstance(pin, str):
            raise ImproperlyConfigured(f"{prefix}: exclude and pin are lists. Put [] around each.")
        api = Api(
            prefix=f"/{prefix.strip('/')}/".replace("//", "/"),
            exclude=tuple(exclude),
            pin=tuple(pin),
            listed=listed,
            read_scope=read_scope,
            write_scope=write_scope,
            preview=preview,
        )
        registry.apis.append(api)
        registry.revision = object()

    def tool(
        self,
        name: str,
        view: Any,
        *,
        description: str | None = None,
        title: str | None = None,
        action: str | None = None,
        method: str | None = None,
        scope: str | None = None,
        arguments: Any = None,
        permission_classes: Sequence[Any] | None = None,
        text: TextForm | None = None,
        outside: bool = False,
        preview: Preview = "arguments",
        generated: Sequence[str] = ("id",),
        promise: Callable[[Any], Any] | None = None,
        destructive: bool = True,
        app: str | None = None,
        measures: MeasureFunction | None = None,
        review: ReviewFunction | None = None,
        keep_writes: bool = False,
    ) -> None:
        """Expose a view or a function as a tool. GET reads; any other method needs confirming."""
        if preview not in ("arguments", "rollback"):
            raise ImproperlyConfigured(f'{name}: preview is "arguments" or "rollback".')
        if promise and preview != "rollback":
            raise ImproperlyConfigured(f'{name}: a promise needs preview="rollback".')
        if measures and preview != "rollback":
            raise ImproperlyConfigured(f'{name}: measures need preview="rollback".')
        operation = operation_for(
            view,
            action=action,
            method=method,
            arguments=arguments,
            permission_classes=permission_classes,
        )
        operation.keep_writes = keep_writes
        tool = Tool(
            **_labels(name, title, description, getattr(view, action) if action else view),
            operation=operation,
            scope=scope or ("write" if operation.writes else "read"),
            text=text,
            outside=outside,
            preview=preview,
            generated=generated,
            promise=promise,
            destructive=destructive and operation.writes,
            app=app,
            measures=measures,
            review=review,
        )
        registry.add(registry.tools, name, tool)

    def viewset(
        self,
        name: str,
        viewset: Any,
        *,
        plural: str | None = None,
        actions: Iterable[str] | None = None,
        read_scope: str = "read",
        write_scope: str = "write",
        preview: Preview = "arguments",
    ) -> None:
        """Expose a viewset's actions as `list_notes`, `get_note`, `create_note` and so on."""
        for plan in plan_tools(name, plural or f"{name}s", viewset, actions):
            self.tool(
                plan.name,
                viewset,
                action=plan.action,
                method=plan.method,
                description=plan.description,
                scope=read_scope if plan.method == "GET" else write_scope,
                preview=preview,
                generated=("id", "pk", "url") if plan.action == "create" else (),
                destructive=plan.action != "create",
            )

    def resource(
        self,
        uri: str,
        view: Any,
        *,
        name: str,
        description: str | None = None,
        title: str | None = None,
        mime_type: str = "text/plain",
        action: str | None = None,
        scope: str = "read",
        permission_classes: Sequence[Any] | None = None,
        text: TextForm | None = None,
        outside: bool = False,
        complete: Mapping[str, Completion] | None = None,
    ) -> None:
        """Expose a view's GET or a function at a URI. A template's variables are its arguments."""
        resource = Resource(
            **_labels(name, title, description, view),
            operation=operation_for(
                view, action=action, method="GET", permission_classes=permission_classes
            ),
            scope=scope,
            text=text,
            outside=outside,
            complete=complete or {},
            uri=uri,
            mime_type=mime_type,
        )
        registry.add(registry.resources, uri, resource)

    def prompt(
        self,
        name: str,
        *,
        description: str | None = None,
        title: str | None = None,
        scope: str = "read",
        requires: Sequence[str] = (),
        permission_classes: Sequence[Any] | None = None,
        complete: Mapping[str, Completion] | None = None,
    ) -> Callable[[F], F]:
        """Decorate a function that returns a prompt, for users of the tools that it `requires`."""

        def declare(function: F) -> F:
            prompt = Prompt(
                **_labels(name, title, description, function),
                operation=operation_for(function, permission_classes=permission_classes),
                scope=scope,
                complete=complete or {},
                requires=requires,
            )
            registry.add(registry.prompts, name, prompt)
            return function

        return declare

    def app(
        self, uri: str, path: str | Path, *, name: str, description: str, title: str | None = None
    ) -> None:
        """Serve a self-contained HTML file at a `ui://` URI, for tools to name as their `app`."""
        app = App(**_labels(name, title, description, None), uri=uri, path=Path(path))
        registry.add(registry.apps, uri, app)

    def measure(
        self,
        name: str,
        label: Any,
        *,
        permission: str | None = None,
        formatter: Callable[[Decimal], str] | None = None,
    ) -> None:
        """Offer a measure to approval rules. Only users with `permission` are told its limits."""
        registry.add(registry.measures, name, Measure(name, label, permission, formatter))

    def instructions(self, text: str) -> None:
        """Add a paragraph to what hosts tell their model about this server."""
        registry.instructions.append(inspect.cleandoc(text))
        registry.revision = object()


def _labels(name: str, title: str | None, description: str | None, source: Any) -> dict[str, Any]:
    return {
        "name": name,
        "title": str(title or name.replace("_", " ").capitalize()),
        "description": inspect.cleandoc(str(description or source.__doc__ or "")),
    }


endpoint = Endpoint()
