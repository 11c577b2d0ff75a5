"""Tells other requests that an import is saving, so that a write that it holds up can say why.

This is kept in the cache, since others cannot read an open transaction's writes.
"""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.core.cache import cache
from django.utils.translation import gettext as _

from inventory.spreadsheets.options import Progress
from inventory.spreadsheets.problems import printable

logger = logging.getLogger(__name__)

_KEY = "spreadsheets:saving"
# The entry outlives an import that is killed by this long at most.
_LIFETIME_SECONDS = 120
_RENEW_SECONDS = 20


@contextmanager
def announcing(name: str, progress: Progress) -> Iterator[Progress]:
    """Yields `progress`, wrapped so that calling it also says that the import is at work."""
    renew_at = 0.0

    def announce(stage: str, done: int, total: int) -> None:
        nonlocal renew_at
        if time.monotonic() > renew_at:
            renew_at = time.monotonic() + _RENEW_SECONDS
            try:
                cache.set(_KEY, name, _LIFETIME_SECONDS)
            except Exception as error:  # Each backend has errors of its own.
                logger.warning("Writes that wait for this import cannot be told of it: %s", error)
        progress(stage, done, total)

    try:
        yield announce
    finally:
        if renew_at:
            with suppress(Exception):
                cache.delete(_KEY)


def busy_reason() -> str | None:
    """What to tell someone whose write could not wait any longer, if an import is the cause."""
    try:
        name = cache.get(_KEY)
    except Exception:
        return None
    if name is None:
        return None
    message = _("A spreadsheet import is being saved (%s). Nothing else can be until it ends.")
    return message % printable(name or _("no name"), 100)
