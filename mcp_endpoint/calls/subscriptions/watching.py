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


class Watch:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._digests: dict[str, bytes] = {}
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
        for uri in self._digests:
            template, values = _key(uri, registry.revision)
            if (template, values) in keys or (template, ()) in keys:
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
        try:
            result = read(self._call, *found)
        except CallError as error:
            if error.outcome == Outcome.REFUSED:
                return None
            if error.outcome == Outcome.ERROR:
                return _GONE
            raise
        if isinstance(result, Accepted):
            return None
        return hashlib.sha256(repr((result.text, result.blocks, result.file)).encode()).digest()


@lru_cache(maxsize=10_000)
def _key(uri: str, revision: object) -> tuple[str, tuple[str, ...]]:
    """The declared URI and its values, so that `items/a%2Fb` and `items/A/B` are one resource."""
    if uri in registry.resources or (found := registry.resource_at(uri)) is None:
        return uri, ()
    resource, values = found
    return resource.uri, tuple(str(value).casefold() for value in values.values())
