"""Running a submitted form once, however often it is sent."""

import hashlib
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone

from inventory.models.history import Submission

_REMEMBERED_FOR = timedelta(days=7)


@transaction.atomic
def run_once(token: str, user: Any, operation: Callable[[], Any]) -> tuple[Any, bool]:
    """Give `operation()`'s JSON result, and whether that is the stored one of an earlier run.

    A second sender waits for the first. If the operation raises, the token is not spent.
    """
    key = hashlib.sha256(f"{user.pk}:{token}".encode()).hexdigest()
    submission, is_first = Submission.objects.get_or_create(token=key)
    if is_first:
        submission.result = operation()
        submission.save(update_fields=["result"])
        Submission.objects.filter(created_at__lt=timezone.now() - _REMEMBERED_FOR).delete()
    return submission.result, not is_first
