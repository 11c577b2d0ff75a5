"""Describes what outside programs can rely on, as {subject: [facts]}.

It runs in a release's checkout and in this one, so it uses nothing that may move between them.
A fact that starts with "requires" is a demand on the caller. Any other is an offer.
"""

import dataclasses
import enum
import inspect
import re
import sys
from importlib import import_module

from django.core.management import BaseCommand, get_commands, load_command_class
from django.db.models import Model
from django.urls import URLResolver, get_resolver
from drf_spectacular.generators import SchemaGenerator

PACKAGES = ("config", "inventory", "mcp_endpoint")
# The docs call everything in these modules' `__all__` public.
PUBLIC_MODULES = (
    *(f"inventory.{name}" for name in ("ledger", "models", "search", "reports", "summary")),
    "inventory.spreadsheets.files",
    "mcp_endpoint",
    *(f"mcp_endpoint.{name}" for name in ("testing", "models", "jobs")),
    *(f"mcp_endpoint.oauth.{n}" for n in ("authentication", "backends", "middleware", "tokens")),
)
PUBLIC_OBJECTS = (
    "config.asgi.application",
    "config.celery.app",
    "config.settings.MCP_ENDPOINT",
    "config.wsgi.application",
    "mcp_endpoint.oauth.tasks.clean_up",
    "mcp_endpoint.tasks.prune",
    "mcp_endpoint.urls.urlpatterns",
)
# The endpoint makes these itself, and the docs name the members that a project may use.
DOCUMENTED_MEMBERS = {
    "mcp_endpoint.Call": ("client_name", "host_name", "transport", "result_budget"),
    "mcp_endpoint.jobs.JobFunction": ("using",),
    "mcp_endpoint.jobs.Work": ("result", "start"),
}


def describe(checkout, mcp):
    """`mcp` is an MCPClient that is offered everything."""
    parts = [_mcp(mcp), _rest(), _routes(), _commands(), _settings(checkout), _tasks(), _python()]
    return {subject: sorted(set(facts)) for part in parts for subject, facts in part}


def broken(released, current):
    """What a program written against `released` would miss in `current`."""
    for subject, facts in released.items():
        if subject not in current:
            yield f"{subject} is gone"
            continue
        present = set(_one_app_each(current[subject]))
        for fact in _one_app_each(facts):
            if not fact.startswith("requires ") and fact not in present:
                yield f"{subject} lost: {fact}"
        for fact in current[subject]:
            if fact.startswith("requires ") and fact not in facts:
                # An added object may require fields of its own.
                parent = fact.removeprefix("requires ").rpartition(".")[0].removesuffix("[]")
                if not parent or f"takes {parent}" in facts:
                    yield f"{subject} gained: {fact}"


def _one_app_each(facts):
    """The admin joins its apps in one pattern, in whatever order they were registered."""
    for fact in facts:
        if apps := re.fullmatch(r"/admin/\^\(\?P<>(.*)\)/\$", fact):
            yield from (f"/admin/{app}/" for app in apps[1].split("|"))
        else:
            yield fact


def _mcp(mcp):
    for name, tool in mcp.tools().items():
        results = _gives(tool.get("outputSchema", {}))
        yield f"tool {name}", [*_takes(tool["inputSchema"]), *results]
    for each in mcp.request("resources/list")["resources"]:
        yield f"resource {each['uri']}", [each["mimeType"]]
    for each in mcp.request("resources/templates/list")["resourceTemplates"]:
        yield f"resource {each['uriTemplate']}", [each["mimeType"]]
    for each in mcp.request("prompts/list")["prompts"]:
        yield f"prompt {each['name']}", _parameters(each["arguments"])


def _rest():
    document = SchemaGenerator().get_schema(public=True)
    for route, methods in document["paths"].items():
        for method, operation in methods.items():
            facts = _parameters(operation.get("parameters", []))
            facts += _takes(_json_in(operation.get("requestBody", {})), document)
            for status, response in operation["responses"].items():
                facts += [f"answers {status}", *_gives(_json_in(response), document)]
            yield f"{method.upper()} {route}", facts


def _json_in(message):
    return message.get("content", {}).get("application/json", {}).get("schema", {})


def _parameters(parameters):
    required = [f"requires {each['name']}" for each in parameters if each.get("required")]
    return [*(f"takes {each['name']}" for each in parameters), *required]


def _takes(schema, document=None):
    for path, node in _walk(schema, document):
        prefix = f"{path}." if path else ""
        yield from (f"takes {prefix}{name}" for name in node.get("properties", ()))
        yield from (f"requires {prefix}{name}" for name in node.get("required", ()))
        yield from (f"takes {path} = {choice}" for choice in node.get("enum", ()))
        types = node.get("type", []) if path else []
        for name in [types] if isinstance(types, str) else types:
            yield f"takes {path} as {name}"


def _gives(schema, document=None):
    return [f"gives {path}" for path, _ in _walk(schema, document) if path]


def _walk(node, document, path=""):
    if "$ref" in node:
        node = document["components"]["schemas"][node["$ref"].rpartition("/")[2]]
    yield path, node
    for name, child in node.get("properties", {}).items():
        yield from _walk(child, document, f"{path}.{name}".removeprefix("."))
    if "items" in node:
        yield from _walk(node["items"], document, f"{path}[]")
    for child in [*node.get("allOf", ()), *node.get("anyOf", ()), *node.get("oneOf", ())]:
        yield from _walk(child, document, path)


def _routes():
    def patterns(resolver, prefix):
        for each in resolver.url_patterns:
            route = prefix + str(each.pattern)
            yield from patterns(each, route) if isinstance(each, URLResolver) else [route]

    # What a variable is called makes no difference to a client.
    yield "routes", [re.sub(r"<[\w:]+>", "<>", each) for each in patterns(get_resolver(), "/")]


def _commands():
    common = {action.dest for action in BaseCommand().create_parser("", "")._actions}
    for name, app in get_commands().items():
        if app.startswith(PACKAGES):
            actions = load_command_class(app, name).create_parser("", name)._actions
            yield f"command {name}", _flags([each for each in actions if each.dest not in common])


def _flags(actions):
    positional = [action for action in actions if not action.option_strings]
    for action in actions:
        for flag in action.option_strings or [f"argument {positional.index(action)}"]:
            yield f"takes {flag}"
            yield from (f"takes {flag} = {choice}" for choice in action.choices or ())
            if action.required:
                yield f"requires {flag}"


def _settings(checkout):
    documented = re.findall(r"(?m)^\| `([A-Z_]+)`", _read(checkout / "docs/settings.md"))
    source = "".join(map(_read, (checkout / "config").rglob("*.py")))
    yield "environment", [name for name in documented if f'"{name}"' in source]
    module = sys.modules.get("mcp_endpoint._settings") or sys.modules["mcp_endpoint.core.settings"]
    yield "MCP_ENDPOINT", [field.name for field in dataclasses.fields(module.options())]


def _read(path):
    return path.read_text(encoding="utf-8")


def _tasks():
    app = import_module("config.celery").app
    app.loader.import_default_modules()
    for name, task in app.tasks.items():
        if name.startswith(PACKAGES):
            yield f"Celery task {name}", _signature(task.run)


def _python():
    for path in PUBLIC_OBJECTS:
        module, _, name = path.rpartition(".")
        if hasattr(import_module(module), name):
            yield path, []
    for module in map(import_module, PUBLIC_MODULES):
        for name in module.__all__:
            yield from _object(f"{module.__name__}.{name}", getattr(module, name))


def _object(path, value):
    kind = value if inspect.isclass(value) else type(value)
    if inspect.isfunction(inspect.unwrap(value)):
        yield path, _signature(value)
    elif not kind.__module__.startswith(PACKAGES):
        yield path, [f"has {key}" for key in value] if isinstance(value, dict | tuple) else []
    elif issubclass(kind, enum.Enum):
        yield path, [f"has {member.name} = {member.value}" for member in kind]
    else:
        members = {n for n in _members(kind) if n in DOCUMENTED_MEMBERS.get(path, [n])}
        facts = [f"has {name}" for name in members]
        if path not in DOCUMENTED_MEMBERS and inspect.isclass(value):
            facts += [
                f"is a {base.__name__}" for base in kind.__mro__[1:] if issubclass(base, Exception)
            ]
            if any("__init__" in vars(base) for base in _own_classes(kind)):
                facts += _signature(kind)
        yield path, facts
        for name in sorted(members):
            if inspect.isfunction(member := inspect.getattr_static(kind, name, None)):
                yield f"{path}.{name}", _signature(member)


def _own_classes(kind):
    return [base for base in kind.__mro__ if base.__module__.startswith(PACKAGES)]


def _members(kind):
    names = [name for base in _own_classes(kind) for name in vars(base)]
    if issubclass(kind, Model):
        names += [field.name for field in kind._meta.concrete_fields]
    if dataclasses.is_dataclass(kind):
        names += [field.name for field in dataclasses.fields(kind)]
    return [name for name in names if not name.startswith("_")]


def _signature(function):
    for position, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            yield f"takes any {each.kind.description}"
            continue
        yield f"takes {each.name}"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"takes {each.name} at {position}"
        if each.default is each.empty:
            yield f"requires {each.name}"
