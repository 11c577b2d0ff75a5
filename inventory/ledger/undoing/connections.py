"""Undoing everything that one app or token did for a user since a given time."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import F, Max, QuerySet
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.errors import LedgerError, fill, refusal
from inventory.ledger.history import Actor
from inventory.ledger.stock.applied import Applied
from inventory.ledger.storage.locks import lock_all
from inventory.ledger.undoing.changes import undo
from inventory.ledger.worth import Worth
from inventory.models import Change, Via

# Every other writer waits meanwhile, so one call has to end within seconds.
MOST_CHANGES = 500


@dataclass(frozen=True)
class Refused:
    change: Change
    reason: str


@dataclass(frozen=True)
class Reversal:
    undone: list[Applied]  # Each one's `change.undoes` is the change that it reverses.
    refused: list[Refused]
    worth: Worth


def connections(scope: Scope | None = None) -> QuerySet[Any]:
    """A row for each connection that has changed something, the most recently used first."""
    changes = (scope or Scope()).changes(_by_connections())
    rows = changes.values("user_id", "connection", username=F("user__username"))
    return rows.annotate(client=Max("client"), last_at=Max("at")).order_by("-last_at")


@transaction.atomic
def undo_connection(
    user: Any,
    connection: str,
    since: datetime,
    actor: Actor,
    *,
    preview: bool = False,
    only: Collection[int] | None = None,
    reason: str = "",
) -> Reversal:
    """Undo each change that can be, newest first, and list the others with the reason.

    A preview does the same and rolls it back. `only` keeps to the changes with these ids, so that
    applying does no more than the preview showed.
    """
    lock_all()
    made = _by_connections().filter(user=user, connection=connection, at__gte=since, undone_by=None)
    changes = list(Scope(actor.user).changes(made).select_related("undoes").order_by("-id"))
    if only is not None:
        changes = [change for change in changes if change.pk in only]
    if len(changes) > MOST_CHANGES:
        message = _(
            "That is %(count)s changes, and at most %(most)s are undone at once."
            " Start with a later time, then go further back."
        )
        raise refusal("since", message, count=len(changes), most=MOST_CHANGES)
    undone, refused = [], []
    for change in changes:
        if original := change.undoes:
            own = (original.user_id, original.connection, original.via)
            # A change that the connection made and undid itself has left nothing behind.
            if own != (change.user_id, connection, change.via) or original.at < since:
                message = _("This undid change %(id)s. To restore that, enter it again.")
                refused.append(Refused(change, fill(message, id=original.pk)))
            continue
        try:
            undone.append(undo(change.pk, actor, reason=reason))
        except (LedgerError, PermissionDenied) as error:
            refused.append(Refused(change, str(error)))
    if preview:
        transaction.set_rollback(True)
    return Reversal(undone, refused, sum((each.worth for each in undone), Worth()))


def _by_connections() -> QuerySet[Change]:
    """Over stdio, and in changes older than `Change.connection`, the connection is empty."""
    return Change.log.filter(user__isnull=False, via__in=[Via.MCP, Via.REST])
