"""The three levels of access that a person chooses between, as lists of scopes."""

from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _
from oauth2_provider.settings import oauth2_settings

from mcp_endpoint.core.scopes import scope_allows

# A token whose writes need approval stores `write` as `approve-each:write`. Code that knows nothing
# of approval, such as a REST view or the toolkit's own token view, then sees a read-only token.
_APPROVE_EACH = "approve-each:"


class Access(TextChoices):
    READ = "read", _("Read only")
    APPROVE = "approve", _("Change, after I approve each one")
    WRITE = "write", _("Read and change")


def known_scopes(scopes: Iterable[str]) -> list[str]:
    asked = set(scopes)
    return [scope for scope in oauth2_settings.SCOPES if scope in asked]


def read_scopes(scopes: list[str]) -> list[str]:
    """The read scopes that `scopes` include or imply."""
    return [
        scope for scope in oauth2_settings.SCOPES if _is_read(scope) and scope_allows(scopes, scope)
    ]


def read_write_scopes(scopes: list[str]) -> list[str]:
    """The read and the write scope of each thing that `scopes` name."""
    return [
        scope
        for scope in oauth2_settings.SCOPES
        if scope_allows(scopes, scope) or any(scope_allows([scope], asked) for asked in scopes)
    ]


def plain_scopes(stored: Iterable[str]) -> list[str]:
    """Stored scopes under the names that clients and tools know."""
    return [scope.removeprefix(_APPROVE_EACH) for scope in stored]


def limit_scopes(stored: list[str], access: str) -> list[str]:
    """What to store so that a token allows at most `access`. It never allows more than before."""
    plain = plain_scopes(stored)
    if access == Access.READ:
        return read_scopes(plain)
    if access == Access.APPROVE:
        return [scope if _is_read(scope) else _APPROVE_EACH + scope for scope in plain]
    return stored


def access_of(stored: Iterable[str]) -> Access:
    """The most that these stored scopes allow."""
    writing = [scope for scope in stored if not _is_read(scope)]
    if not writing:
        return Access.READ
    return Access.APPROVE if all(s.startswith(_APPROVE_EACH) for s in writing) else Access.WRITE


def describe_scopes(scopes: Iterable[str], user: Any = None) -> list[str]:
    """What `scopes` allow, in words. Given a user, it leaves out what they may not do anyway."""
    descriptions = []
    for scope in known_scopes(scopes):
        parts = getattr(settings, "MCP_SCOPE_PERMISSIONS", {}).get(scope)
        if parts is None:
            descriptions.append(oauth2_settings.SCOPES[scope])
            continue
        for permissions, words in parts.items():
            if user is None or any(map(user.has_perm, permissions.split())):
                descriptions.append(words)
    return descriptions


def _is_read(scope: str) -> bool:
    return scope.rpartition(":")[2] == "read"
