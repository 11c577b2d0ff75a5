"""Builds the query string, and notices an undeclared parameter that the view never looked at.

A view may read parameters that no schema describes, so a read passes unknown arguments on. Most
views ignore a misspelt one, and the model would take the unfiltered answer for a filtered one.
"""

from typing import Any
from urllib.parse import urlencode

from django.http import QueryDict
from rest_framework.settings import api_settings

from mcp_endpoint.dispatch.arguments import not_an_argument
from mcp_endpoint.dispatch.bodies import as_text
from mcp_endpoint.schema.signature import Signature


def encode_query(signature: Signature, arguments: dict[str, Any]) -> str:
    pairs = []
    parameters = signature.query | dict.fromkeys(undeclared(signature, arguments), True)
    for name, repeated in parameters.items():
        if (value := arguments.get(name)) is not None:
            texts = [as_text(each) for each in (value if isinstance(value, list) else [value])]
            pairs += [(name, text) for text in (texts if repeated else [",".join(texts)])]
    return urlencode(pairs)


def undeclared(signature: Signature, arguments: dict[str, Any]) -> list[str]:
    return [name for name in arguments if name not in signature.input["properties"]]


class WatchedQuery(QueryDict):
    """Remembers which names were looked up, and whether anything went through all of them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.looked_up: dict[str, None] = {}
        self.iterated = False
        super().__init__(*args, **kwargs)
        self.looked_up.clear()

    def __getitem__(self, name: Any) -> Any:
        self.looked_up[name] = None
        return super().__getitem__(name)

    def __contains__(self, name: Any) -> bool:
        self.looked_up[name] = None
        return super().__contains__(name)

    def getlist(self, name: Any, default: Any = None) -> Any:
        self.looked_up[name] = None
        return super().getlist(name, default)

    def __iter__(self) -> Any:
        self.iterated = True
        return super().__iter__()

    def keys(self) -> Any:
        self.iterated = True
        return super().keys()

    def lists(self) -> Any:
        self.iterated = True
        return super().lists()

    def problems(self, signature: Signature, arguments: dict[str, Any]) -> list[str]:
        """A line for each undeclared argument that nothing looked up. It names those that were."""
        known = signature.input["properties"] | self.looked_up
        known.pop(api_settings.URL_FORMAT_OVERRIDE, None)
        return [not_an_argument(name[:60], known) for name in arguments if name not in known]
