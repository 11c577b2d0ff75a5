"""Compares the scopes of a token with the scope that a tool needs."""

from collections.abc import Iterable


def scope_allows(granted: Iterable[str], needed: str) -> bool:
    """Whether `granted` covers `needed`: `write` implies `read`, and `x:write` implies `x:read`."""
    prefix, colon, level = needed.rpartition(":")
    covering = {needed, f"{prefix}{colon}write"} if level == "read" else {needed}
    return not covering.isdisjoint(granted)
