"""Finds the parameters that a view reads by name in its code, where no schema describes them."""

import inspect
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from rest_framework.serializers import Serializer

_LIBRARIES = ("rest_framework", "django", "django_filters", "builtins")
_OWN_METHOD = re.compile(r"\bself\.(\w+)\(")
_GIVEN_THE_BODY = re.compile(
    r"([\w.]+)\((?![^()]*many=)[^()]*\bdata=(?:self\.)?request\.data\s*[,)]"
)
_LOOKUP = r"""\brequest\.(?:%s)(?:\.(get|getlist)\(|\[)\s*["']([\w.-]{1,64})["']"""
_PRESENCE = r"""["']([\w.-]{1,64})["'] (?:not )?in (?:self\.)?request\.(?:%s)\b(?!\.|\[)"""


def source_of(view_class: type, methods: Iterable[str]) -> str:
    """The project's code for these methods, and for the view's other methods that they call."""
    pending, seen, sources = list(methods), set(), []
    while pending:
        if (name := pending.pop(0)) in seen:
            continue
        seen.add(name)
        for owner in view_class.__mro__:
            if inspect.isfunction(function := vars(owner).get(name)):
                sources.append(_source(function))
                pending += _OWN_METHOD.findall(sources[-1])
    return "\n".join(sources)


def names_read(source: str, attributes: str) -> dict[str, bool]:
    """The names looked up in `request.<attributes>`, each with whether it is read as a list."""
    names: dict[str, bool] = {}
    for method, name in re.findall(_LOOKUP % attributes, source):
        names[name] = names.get(name, False) or method == "getlist"
    return dict.fromkeys(re.findall(_PRESENCE % attributes, source), False) | names


def serializer_used(handler: Any) -> type[Serializer[Any]] | None:
    """The serializer to which a handler gives the whole body, as in `Name(data=request.data)`."""
    names = set(_GIVEN_THE_BODY.findall(_source(handler)))
    if len(names) != 1:
        return None
    first, *rest = names.pop().split(".")
    found = inspect.unwrap(_written(handler)).__globals__.get(first)
    for name in rest:
        found = getattr(found, name, None)
    return found if isinstance(found, type) and issubclass(found, Serializer) else None


def _written(function: Any) -> Any:
    """`@api_view` keeps the project's function in its handler's closure."""
    is_wrapper = function.__code__.co_freevars == ("func",)
    return function.__closure__[0].cell_contents if is_wrapper else function


@cache
def _source(function: Any) -> str:
    function = _written(function)
    if str(getattr(function, "__module__", "")).partition(".")[0] in _LIBRARIES:
        return ""
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # Deployed as bytecode, or not a plain function.
        return ""
