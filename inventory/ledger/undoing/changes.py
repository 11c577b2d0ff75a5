"""Undoing one change of any kind."""

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.books.recording import value_new
from inventory.ledger.errors import NotFound, Problem, fill, refusal
from inventory.ledger.history import Actor
from inventory.ledger.stock.applied import Applied
from inventory.ledger.stock.lines import BLOCKING
from inventory.ledger.storage import periods
from inventory.ledger.storage.locks import lock_all, lock_catalogue, share_ledger
from inventory.ledger.storage.totals import restate_totals
from inventory.ledger.storage.unit_of_work import StockUnitOfWork
from inventory.ledger.undoing import edits as undo_edits
from inventory.ledger.undoing.movements import reverse_movements
from inventory.ledger.worth import measure
from inventory.models import Change, Edit


@transaction.atomic
def undo(change_id: int, actor: Actor, *, reason: str = "") -> Applied:
    """Reverse a change's movements and edits, unless later events stand in the way."""
    scope = Scope(actor.user)
    change = _find_change(change_id, scope)
    edits, added = undo_edits.edits_to_undo(change)
    subjects = {edit.subject for edit in edits}
    if Edit.Subject.LOCATION in subjects:
        lock_all()
    elif Edit.Subject.ITEM in subjects:
        lock_catalogue()
    else:
        share_ledger()
    _check_may_undo(change, edits, scope)
    ids = set(change.movements.values_list("item_id", flat=True))
    redatings = list(change.redatings.all())
    ids |= {edit.item_id for edit in edits if edit.item_id} | {each.item_id for each in redatings}
    work = StockUnitOfWork(ids, scope)
    if earlier := Change.log.filter(undoes=change).first():
        message = _("Change %(id)s was already undone, by change %(undo)s.")
        raise refusal("change_id", message, id=change.pk, undo=earlier.pk)
    movements = list(change.movements.select_related("location").order_by("-id"))
    if added and not (edits or movements or redatings):
        raise refusal("change_id", _("This import only added items or locations, and those stay."))

    undo_edits.check_not_edited_since(change, edits)
    undo_edits.restore_items(work, edits)
    undo_edits.restore_blocks(work, edits)
    undo_edits.restore_holds(work, edits)
    reverse_movements(work, change, movements, redatings)
    undo_edits.restore_locations(work, edits)
    worth = measure([], work.edits, work.items)
    opposite = actor.record(
        kind=change.kind,
        undoes=change,
        occurred_on=periods.open_day(change.occurred_on),
        reason=reason,
        reference=change.reference,
        party=change.party,
        edits=work.edits,
    )
    work.write(opposite)
    value_new(work)
    worth += measure(work.movements, [], work.items)
    if Edit.Subject.LOCATION in subjects:
        # The unit of work loaded its balances before their locations were restored.
        restate_totals(work.items, opposite)
    notes = [_("The items and locations that the import added stay.")] if added else []
    holds = list(work.changed_holds.values())
    shown = work.visible(work.movements)
    return Applied(opposite, shown, work.warnings, work.edits, worth, holds=holds, notes=notes)


def _find_change(change_id: int, scope: Scope) -> Change:
    change = scope.changes().filter(pk=change_id).first()
    if change is None:
        message = _("There is no change %(id)s. The list of movements shows their numbers.")
        raise NotFound(Problem(fill(message, id=change_id), "change_id"))
    user = scope.user
    if user and change.user_id != user.pk and not user.has_perm("inventory.undo_any_change"):
        message = _("Change %(id)s was made by someone else. Ask a manager to undo it.")
        raise PermissionDenied(fill(message, id=change_id))
    if change.undoes_id:
        message = _("Change %(id)s is itself an undo. Enter the original change again instead.")
        raise refusal("change_id", message, id=change_id)
    return change


def _check_may_undo(change: Change, edits: list[Edit], scope: Scope) -> None:
    if scope.user:
        undo_edits.check_permissions(edits, scope.user)
    if not scope.limited:
        return
    # A block's movements are at every site, whoever made it. `set_blocked` says who may lift it.
    moved_elsewhere = change.movements.exclude(action__in=BLOCKING).exclude(scope.where())
    if moved_elsewhere.exists() or change.edits.exclude(pk__in=scope.edits()).exists():
        message = _("Change %(id)s reaches beyond your sites. Ask a manager to undo it.")
        raise PermissionDenied(fill(message, id=change.pk))
