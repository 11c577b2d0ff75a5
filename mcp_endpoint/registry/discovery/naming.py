"""Names and describes a discovered operation from its own route and view.

Nothing else goes into a name, so adding a view to the project renames no other.
"""

import inspect
import re
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from inflection import pluralize, singularize

from mcp_endpoint.registry.discovery.words import split_words
from mcp_endpoint.schema.routes import PATH_VARIABLE, Route

MAX_NAME_LENGTH = 64
_MAX_DOCSTRING_LENGTH = 240
_VERSION = re.compile(r"api|v\d[\w.]*|\d+(\.\d+)*|\{version\}")
_CLASS_SUFFIX = re.compile(r"(Api|API)?(View[sS]et|View|Endpoint)?$")
_ACTION_VERBS = {
    "list": "list",
    "retrieve": "get",
    "create": "create",
    "partial_update": "update",
    "update": "replace",
    "destroy": "delete",
}
_READING_VERBS = {
    "check",
    "count",
    "download",
    "export",
    "find",
    "list",
    "preview",
    "search",
    "trace",
}
_METHOD_VERBS = {"GET": "get", "POST": "post", "PUT": "put", "PATCH": "update", "DELETE": "delete"}


@dataclass(frozen=True)
class Naming:
    #: "list", "get", "create", "update", "replace", "delete", "post", "put", or "" for none.
    verb: str
    #: The words of a viewset's own action, such as ["mark", "read"].
    action: list[str]
    #: The words of the route before the subject, such as the parent of a nested route.
    context: list[str]
    #: What it acts on, in the singular or the plural as the name needs it.
    subject: list[str]
    #: The same for every operation on one subject.
    area: str

    @property
    def phrase(self) -> str:
        """Such as "list notes", "get note history" or "archive note"."""
        what = [*self.context, *self.subject]
        return " ".join([self.verb, *what, *self.action] if self.verb else [*self.action, *what])

    @property
    def name(self) -> str:
        return "_".join(re.findall(r"[a-z0-9]+", self.phrase))[:MAX_NAME_LENGTH] or "call"


def name_operation(route: Route, prefix: str, method: str, action: str | None) -> Naming:
    view = route.callback.cls
    if action == method.lower():  # as_view({"get": "get"}) makes a viewset a plain view.
        action = None
    segments = _segments(route.path, prefix, view, action)
    fixed = [each for each in segments if not PATH_VARIABLE.fullmatch(each)]
    is_detail = bool(segments) and segments[-1] not in fixed
    one, many, as_routed = _nouns(fixed[-1] if fixed else "", view)
    context = _context(segments, one)

    own_action: list[str] = []
    if action is None:
        verb = _plain_verb(view, method, is_collection=not is_detail and as_routed == many != one)
    elif (verb := _ACTION_VERBS.get(action, "")) == "":
        own_action = split_words(
            action.replace("partial_update", "update").replace("destroy", "delete")
        )
        mapped = route.callback.actions.items()
        is_shared = sum(name == action and each != "head" for each, name in mapped) > 1
        if is_shared or (method == "GET" and own_action[0] not in _READING_VERBS):
            verb = _METHOD_VERBS[method]
            own_action = [word for word in own_action if word != verb]

    if verb == "list" or (own_action and not is_detail):
        subject = many if verb == "list" or hasattr(view, "list") else as_routed
    else:
        subject = one if is_detail or verb == "create" else as_routed
    area = " ".join([*context, *(many if is_detail or hasattr(view, "list") else as_routed)])
    own_action = [word for word in own_action if word not in {*one, *many}]
    return Naming(verb, own_action, context, subject, area)


def describe(naming: Naming, route: Route, method: str, action: str | None) -> str:
    """What the name says, what the project wrote, and the REST call that it stands for."""
    view = route.callback.cls
    written = _handler_text(getattr(view, action or method.lower())) or view_text(view)
    return " ".join(
        filter(None, [f"{naming.phrase.capitalize()}.", written, f"({rest_call(route, method)})"])
    )


def rest_call(route: Route, method: str) -> str:
    return f"{method} {route.path.replace('{pk}', '{id}')}"


def view_text(view: type) -> str:
    return _first_paragraph(vars(view).get("__doc__"))


def class_words(view: type) -> list[str]:
    return split_words(_CLASS_SUFFIX.sub("", view.__name__, count=1))


def model_of(view: Any) -> Any:
    """The view's model, if it can be told without a request."""
    sources = [getattr(view, name, None) for name in ("serializer_class", "filterset_class")]
    candidates = [getattr(view, "queryset", None), *(getattr(s, "Meta", None) for s in sources)]
    models = (getattr(each, "model", None) for each in candidates)
    return next((model for model in models if hasattr(model, "_meta")), None)


def _segments(path: str, prefix: str, view: type, action: str | None) -> list[str]:
    """The route's segments, without the prefix, the API's version and the action's own."""
    if action and action not in _ACTION_VERBS:
        own = getattr(getattr(view, action), "url_path", action)
        # An action's `url_path` may be a regular expression, so its segments are counted.
        length = len(re.sub(r"\[.*?\]", "", own).strip("/").split("/"))
        parts = path.strip("/").split("/")
        if hasattr(getattr(view, action), "url_path") or _words(parts[-1]) == _words(action):
            path = "/" + "/".join(parts[:-length])
    inner = path.removeprefix(prefix.rstrip("/"))
    return [each for each in inner.split("/") if each and not _VERSION.fullmatch(each)]


def _context(segments: list[str], subject: list[str]) -> list[str]:
    """The words of the fixed segments before the last: parents, and groups of routes."""
    last = max(
        (n for n, each in enumerate(segments) if not PATH_VARIABLE.fullmatch(each)), default=0
    )
    context = []
    for segment, following in pairwise(segments[: last + 1]):
        singular = _inflect(_words(segment), singularize)
        if PATH_VARIABLE.fullmatch(following):
            context += singular
        elif singular != subject[: len(singular)]:  # `/users/users/` needs the word only once.
            context += _words(segment)
    return context


def _words(segment: str) -> list[str]:
    return split_words(PATH_VARIABLE.sub(" ", segment))


def _nouns(segment: str, view: type) -> tuple[list[str], list[str], list[str]]:
    """The subject in the singular, in the plural, and as the route has it."""
    routed = _words(segment) or class_words(view) or ["item"]
    if model := model_of(view):
        one, many = (
            str(name).lower()
            for name in (model._meta.verbose_name, model._meta.verbose_name_plural)
        )
        singular, plural = split_words(one), split_words(many)
        if many == f"{one}s":  # Django's default, which is wrong for "child" and "category".
            plural = _inflect(singular, pluralize)
        for spelled in (singular, plural):
            if "".join(routed) == "".join(spelled):
                return singular, plural, spelled
    # The view's class may show where the words of `mealplan` end.
    for spelled in (class_words(view), _inflect(class_words(view), pluralize)):
        if "".join(routed) == "".join(spelled) and min(map(len, spelled)) > 1:
            routed = spelled
    return _inflect(routed, singularize), _inflect(routed, pluralize), routed


def _inflect(words: list[str], change: Any) -> list[str]:
    return [*words[:-1], *map(change, words[-1:])]


def _plain_verb(view: type, method: str, *, is_collection: bool) -> str:
    if method == "GET" and hasattr(view, "list") and not hasattr(view, "retrieve"):
        return "list"
    if method == "POST" and (hasattr(view, "create") or is_collection):
        return "create"
    return "replace" if method == "PUT" and hasattr(view, "update") else _METHOD_VERBS[method]


def _handler_text(handler: Any) -> str:
    # `@extend_schema` keeps its summary and description in a class.
    if schema := getattr(handler, "kwargs", {}).get("schema"):
        with suppress(Exception):
            if text := schema().get_summary():
                return _first_paragraph(text)
    inherited = getattr(handler, "__module__", "").startswith("rest_framework.")
    return "" if inherited else _first_paragraph(handler.__doc__)


def _first_paragraph(docstring: Any) -> str:
    text = " ".join(inspect.cleandoc(str(docstring or "")).partition("\n\n")[0].split())
    if len(text) > _MAX_DOCSTRING_LENGTH:
        return f"{text[:_MAX_DOCSTRING_LENGTH].rpartition(' ')[0]}…"
    return text if not text or text[-1] in ".。!?" else f"{text}."
