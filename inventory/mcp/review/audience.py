"""An approver is shown only what they could look up anyway."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from django.core.exceptions import PermissionDenied

from inventory import access
from inventory.models import Hold
from mcp_endpoint import ProposedWrite


class Audience:
    """The viewer of one write. Each `require` raises PermissionDenied if they may not see it."""

    def __init__(self, write: ProposedWrite, viewer: Any) -> None:
        self.scope = access.scope_of(viewer)
        self._viewer = viewer
        self._write = write
        # The result was made for the requester, so they may see all of it.
        self._is_requester = write.user == viewer
        # Nobody should approve a cost that they cannot read.
        if not (self._is_requester or self.scope.sees_cost) and _sets_cost(write):
            raise PermissionDenied

    def require(self, *permissions: str) -> None:
        names = [f"inventory.{each}" for each in permissions]
        if not (self._is_requester or self._viewer.has_perms(names)):
            raise PermissionDenied

    def require_locations(self, codes: Iterable[str | None]) -> None:
        wanted = set(filter(None, codes))
        if self._is_requester or not (wanted and self.scope.limited):
            return
        if self.scope.locations().filter(code__in=wanted).count() < len(wanted):
            raise PermissionDenied

    def require_holds(self, ids: Iterable[int | None]) -> None:
        if not self._is_requester and self.scope.limited and (wanted := set(filter(None, ids))):
            holds = Hold.objects.filter(pk__in=wanted)
            self.require_locations(holds.values_list("location__code", flat=True))

    def require_every_site(self) -> None:
        if self.scope.limited and not self._is_requester:
            raise PermissionDenied

    @property
    def sees_holds(self) -> bool:
        return self._is_requester or bool(self._viewer.has_perm("inventory.view_hold"))

    @cached_property
    def sees_less(self) -> bool:
        """Whether the requester sees more sites. Messages written for them may name those."""
        if self._is_requester or not self.scope.limited:
            return False
        sites = access.scope_of(self._write.user).sites
        return not sites or not all(map(self.scope.covers, sites))


def _sets_cost(write: ProposedWrite) -> bool:
    return any("unit_cost" in each for each in _objects(write.arguments)) or any(
        each.get("field") == "unit_cost" for each in _objects(write.result)
    )


def _objects(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for each in value:
            yield from _objects(each)
