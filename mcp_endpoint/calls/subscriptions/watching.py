"""The resources that one listener watches.

An announced resource is read again as the listener, who is told only if it reads differently. So
nobody learns of a change that they may not see.
"""

import hashlib
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from mcp_endpoint.calls.reads import Accepted, read
from mcp_endpoint.core.call import Call
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.models import Outcome
from mcp_endpoint.registry.endpoint import registry

MAX_URIS = 50
_GONE = b""

#: A declared URI, and the values of its variables. With no values it stands for them all.
_Key = tuple[str, tuple[str, ...]]


class Watch:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._digests: dict[str, bytes] = {}
        #: What each resource called itself when last read. An item asked for by barcode has a SKU.
        self._own_keys: dict[str, _Key] = {}
        #: The watched URIs that were announced, and are still to be read again.
        self.due: set[str] = set()

    @property
    def uris(self) -> list[str]:
        return list(self._digests)

    def add(self, uri: str) -> None:
        """Watch it if the caller can read it now."""
        if registry.resource_at(uri) and (digest := self._read(uri)):
            self._digests[uri] = digest

    def announce(self, announced: Iterable[str]) -> None:
        keys = {_key(uri, registry.revision) for uri in announced}
        templates = {template for template, _values in keys}
        for uri, digest in self._digests.items():
            template, values = _key(uri, registry.revision)
            names = {(template, values), (template, ()), self._own_keys.get(uri)}
            # One that is gone may come back under any name, as when a barcode moves to a new item.
            if not keys.isdisjoint(names) or (digest == _GONE and template in templates):
                self.due.add(uri)

    def has_changed(self, uri: str) -> bool:
        """Read it again. If it is refused now, it is no longer watched."""
        digest = self._read(uri)
        self.due.discard(uri)
        if digest is None:
            del self._digests[uri]
            return False
        before, self._digests[uri] = self._digests[uri], digest
        return digest != before

    def _read(self, uri: str) -> bytes | None:
        found: Any = registry.resource_at(uri)
        resource, values = found
        try:
            result = read(self._call, resource, values)
        except CallError as error:
            if error.outcome == Outcome.REFUSED:
                return None
            # Not found, or too large: reading it again at once would change nothing.
            if error.status < 500 and error.status != 429:
                return _GONE
            raise
        if isinstance(result, Accepted):
            return None
        fields = result.data or {}
        self._own_keys[uri] = resource.uri, _folded(fields.get(*each) for each in values.items())
        return hashlib.sha256(repr((result.text, result.blocks, result.file)).encode()).digest()


@lru_cache(maxsize=10_000)
def _key(uri: str, revision: object) -> _Key:
    """`items/a%2Fb` and `items/A/B` are one resource."""
    if uri in registry.resources or (found := registry.resource_at(uri)) is None:
        return uri, ()
    resource, values = found
    return resource.uri, _folded(values.values())


def _folded(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(str(value).casefold() for value in values)
