"""One run of an upload's check or import, in a worker or in the request."""

import logging
import time
from dataclasses import asdict
from typing import Any
from uuid import UUID

from django.core.cache import cache
from django.db import OperationalError
from django.db.models import F, QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from inventory.access import scope_of
from inventory.ledger import Actor
from inventory.models import Via
from inventory.spreadsheets.apply import StalePreviewError, apply_import, preview_import
from inventory.spreadsheets.importing.report import MAX_LISTED, Report
from inventory.spreadsheets.models import Upload
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import Problem, Refused, printable
from inventory.spreadsheets.running import busy_reason

logger = logging.getLogger(__name__)
TIME_LIMIT_MINUTES = 20


class _Superseded(Exception):
    """This run missed its heartbeat, and another run has claimed the upload."""


def run(upload_id: UUID | str) -> None:
    """Safe to call any number of times at once: one call claims the work."""
    started_at = timezone.now()
    waiting = Upload.objects.filter(pk=upload_id, status__in=Upload.RUNNING, started_at=None)
    if not waiting.update(started_at=started_at, tries=F("tries") + 1):
        return
    claimed = Upload.objects.filter(pk=upload_id, status__in=Upload.RUNNING, started_at=started_at)
    if (upload := claimed.select_related("user").first()) is None:
        return
    with translation.override(upload.language):
        try:
            _work(upload, claimed)
        except _Superseded:
            pass
        except StalePreviewError as stale:
            outcome = _outcome(
                upload, report=asdict(stale.report), stale=True, moved=stale.balances
            )
            claimed.update(status=Upload.Status.PREVIEWED, outcome=outcome)
        except Refused as refusal:
            refuse(claimed, *refusal.problems, **_outcome(upload, all_columns=refusal.columns))
        except OperationalError:
            logger.warning("Upload %s could not use the database.", upload.pk, exc_info=True)
            message = _("The database was busy or out of reach. Check the file again.")
            refuse(claimed, Problem(busy_reason() or message))
        except Exception:
            logger.exception("Upload %s failed.", upload.pk)
            message = _("Something went wrong. The server's log has the details, under %s.")
            refuse(claimed, Problem(message % upload.pk))


def _work(upload: Upload, claimed: QuerySet[Upload]) -> None:
    data, progress = bytes(upload.data), _Heartbeat(upload)
    options = Options.from_json(upload.options)
    if upload.status == Upload.Status.CHECKING:
        report = preview_import(data, options, progress, user=upload.user)
        outcome = _outcome(upload, report=asdict(report))
        claimed.update(status=Upload.Status.PREVIEWED, outcome=outcome)
        return
    if not upload.user.has_perm("inventory.import_inventory"):
        raise Refused(Problem(_("You are no longer allowed to import.")))

    def mark_imported(report: Report) -> None:
        # In the import's own transaction, so that the two cannot disagree.
        outcome = _outcome(upload, report=asdict(report))
        if not claimed.update(status=Upload.Status.IMPORTED, outcome=outcome, data=b""):
            raise _Superseded

    apply_import(
        data,
        options,
        Actor(upload.user, via=Via.IMPORT),
        progress,
        reason=_("Import of %s") % printable(upload.name, 255),
        previewed=Report(**upload.outcome["report"]),
        after_saving=mark_imported,
    )


def _outcome(upload: Upload, **values: Any) -> dict[str, Any]:
    return values | {"access": _access(upload.user)}


def _access(user: Any) -> list[Any]:
    scope = scope_of(user)
    return [sorted(site.pk for site in scope.sites), scope.sees_cost]


def may_see_outcome(upload: Upload, user: Any) -> bool:
    """False if the user's sites or permissions changed since, and they may see less than it has."""
    everything = [[], True]
    made_with = upload.outcome.get("access", everything)  # None: it holds no figures.
    return made_with is None or _access(user) in (everything, made_with)


def refuse(uploads: QuerySet[Upload], *problems: Problem, **outcome: Any) -> None:
    listed = [
        {
            "rows": printable(p.row_ranges),
            "column": p.column,
            "message": p.message,
            "option": p.option,
        }
        for p in problems[:MAX_LISTED]
    ]
    uploads.update(
        status=Upload.Status.REFUSED,
        outcome={"problems": listed, "count": len(problems), "access": None, **outcome},
        all_problems="\n".join(map(str, problems)),
    )


class _Heartbeat:
    """Stores progress in the cache, since others cannot read an open transaction's writes."""

    def __init__(self, upload: Upload) -> None:
        self._key = _key(upload)
        self._deadline = time.monotonic() + TIME_LIMIT_MINUTES * 60
        self._stage, self._next = "", 0.0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if now > self._deadline:
            message = _("This took more than %s minutes. Split the file, and import each part.")
            raise Refused(Problem(message % TIME_LIMIT_MINUTES))
        if stage == self._stage and now < self._next:
            return
        self._stage, self._next = stage, now + 0.5
        beat = {"stage": stage, "percent": 100 * done // max(total, 1), "at": timezone.now()}
        try:
            cache.set(self._key, beat, 3600)
        except Exception as error:
            self._next = now + 30
            logger.warning("An import's progress could not be stored: %s", error)


def last_heartbeat(upload: Upload) -> dict[str, Any] | None:
    """The `stage`, `percent` and time (`at`) that the current run last stored."""
    try:
        return cache.get(_key(upload)) if upload.started_at else None
    except Exception as error:
        logger.warning("An import's progress could not be read: %s", error)
        return None


def _key(upload: Upload) -> str:
    return f"upload:{upload.pk}:{upload.started_at and upload.started_at.timestamp()}"
