"""The two levels of access that a person chooses between, as lists of scopes."""

from collections.abc import Iterable

from oauth2_provider.settings import oauth2_settings

from mcp_endpoint.core.scopes import scope_allows


def known_scopes(scopes: Iterable[str]) -> list[str]:
    asked = set(scopes)
    return [scope for scope in oauth2_settings.SCOPES if scope in asked]


def read_scopes(scopes: list[str]) -> list[str]:
    """The read scopes that `scopes` include or imply."""
    return [
        scope
        for scope in oauth2_settings.SCOPES
        if scope.rpartition(":")[2] == "read" and scope_allows(scopes, scope)
    ]


def read_write_scopes(scopes: list[str]) -> list[str]:
    """The read and the write scope of each thing that `scopes` name."""
    return [
        scope
        for scope in oauth2_settings.SCOPES
        if scope_allows(scopes, scope) or any(scope_allows([scope], asked) for asked in scopes)
    ]


def describe_scopes(scopes: Iterable[str]) -> list[str]:
    return [oauth2_settings.SCOPES[scope] for scope in known_scopes(scopes)]
