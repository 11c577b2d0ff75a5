from typing import Any

from django.db import transaction
from django.db.models.signals import post_delete, post_save
from django.dispatch import Signal, receiver

from inventory.models import Change, Item, Location

# Sent after a commit that changed stock, holds, items or locations.
stock_changed = Signal()

# These three are sent inside the write's transaction, while its items are locked, for the outbox.
edits_recorded = Signal()  # With `change` and `edits`, a list of `history.Edited`.
stock_written = Signal()  # With `change` and `work`.
totals_restated = Signal()  # With `change`, `item_ids`, `places`, `were_low` and `expired_ids`.


@receiver([post_save, post_delete], sender=Item)
@receiver([post_save, post_delete], sender=Location)
def announce(**kwargs: Any) -> None:
    # Robust: the change is committed, so a listener's failure must not report it as failed.
    transaction.on_commit(lambda: stock_changed.send_robust(Change))
