"""The steps of an import in the admin. Each is safe to repeat."""

import io
import logging
import zipfile
from datetime import timedelta
from typing import Any

from celery import current_app
from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from kombu.exceptions import OperationalError as BrokerError

from inventory.spreadsheets.models import Upload
from inventory.spreadsheets.options import Options
from inventory.spreadsheets.problems import Problem, printable
from inventory.spreadsheets.uploads.run import last_heartbeat, refuse, run

logger = logging.getLogger(__name__)
# A file up to this size takes about a second, and runs in the request. Others go to a worker.
IN_REQUEST_BYTES = 200_000
HEARTBEAT_TIMEOUT = timedelta(minutes=3)
WAIT_FOR_WORKER = timedelta(minutes=15)
KEEP_FOR = timedelta(days=7)
MAX_TRIES = 2


def uploads_of(user: Any) -> QuerySet[Upload]:
    return Upload.objects.filter(user=user).defer("data", "all_problems").order_by("-created_at")


def start(user: Any, name: str, data: bytes, options: Options) -> Upload:
    upload = Upload.objects.create(
        user=user,
        name=printable(name, 255)[:255],
        data=data,
        options=options.as_json(),
        language=translation.get_language() or settings.LANGUAGE_CODE,
        in_background=_unpacked_size(data) > IN_REQUEST_BYTES,
    )
    _dispatch(upload)
    return upload


def check_again(upload: Upload, options: Options) -> None:
    idle = Upload.objects.filter(status__in=[Upload.Status.REFUSED, Upload.Status.PREVIEWED])
    _advance(upload, idle, status=Upload.Status.CHECKING, options=options.as_json(), outcome={})


def confirm(upload: Upload, approval: str) -> bool:
    """Import, unless the preview that the person saw is no longer the upload's preview."""
    if approval != upload.approval:
        return False
    seen = Upload.objects.filter(status=Upload.Status.PREVIEWED, started_at=upload.started_at)
    _advance(upload, seen, status=Upload.Status.IMPORTING)
    return True


def revive(upload: Upload) -> None:
    """Restart a run that has died, and give up on one that cannot be run."""
    now = timezone.now()
    same = Upload.objects.filter(
        pk=upload.pk, status=upload.status, queued_at=upload.queued_at, started_at=upload.started_at
    )
    with translation.override(upload.language):
        if upload.started_at is None:
            if now - upload.queued_at > WAIT_FOR_WORKER:
                message = _("No background worker took this file. Start one, then check it again.")
                refuse(same, Problem(message))
            return
        heartbeat = last_heartbeat(upload)
        if now - (heartbeat["at"] if heartbeat else upload.started_at) < HEARTBEAT_TIMEOUT:
            return
        if upload.tries >= MAX_TRIES:
            message = _("The background worker stopped twice on this file. Try it in parts.")
            refuse(same, Problem(message))
        elif same.update(started_at=None, queued_at=now):
            _wake_worker(upload)


def sweep() -> None:
    Upload.objects.filter(created_at__lt=timezone.now() - KEEP_FOR).delete()
    for upload in Upload.objects.filter(status__in=Upload.RUNNING).defer("data", "all_problems"):
        revive(upload)
        if upload.started_at is None:
            _wake_worker(upload)  # The broker may have been down, or have lost the message.


def _advance(upload: Upload, only_if: QuerySet[Upload], **values: Any) -> None:
    fresh = {"queued_at": timezone.now(), "started_at": None, "tries": 0, "all_problems": ""}
    if only_if.filter(pk=upload.pk).update(
        language=translation.get_language() or settings.LANGUAGE_CODE, **fresh, **values
    ):
        _dispatch(upload)


def _dispatch(upload: Upload) -> None:
    if upload.in_background:
        transaction.on_commit(lambda: _wake_worker(upload))
    else:
        run(upload.pk)


def _wake_worker(upload: Upload) -> None:
    try:
        current_app.send_task("inventory.spreadsheets.tasks.run_upload", [str(upload.pk)])
    except (BrokerError, OSError) as error:
        logger.warning("Upload %s waits for the broker: %s", upload.pk, error)


def _unpacked_size(data: bytes) -> int:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            # Divided, because XML is several times larger than the same rows as CSV.
            return max(len(data), sum(entry.file_size for entry in archive.infolist()) // 4)
    except (zipfile.BadZipFile, ValueError, NotImplementedError):
        return len(data)
