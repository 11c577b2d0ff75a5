"""While the file `stall` exists in the data folder, an approval stops where the file says."""

import os
import time
from pathlib import Path

from django.db import transaction
from django.db.models.signals import post_save

from config.settings import *  # noqa: F403

_FOLDER = Path(os.environ["INVENTORY_DATA_DIR"])


def _stall_at(point):
    if (_FOLDER / "stall").exists() and (_FOLDER / "stall").read_text() == point:
        (_FOLDER / "stall").unlink()
        (_FOLDER / "stalled").write_text(str(os.getpid()))
        time.sleep(300)


def _on_save(sender, **kwargs):
    if sender.__name__ == "ApprovalDecision":
        _stall_at("before the commit")
        transaction.on_commit(lambda: _stall_at("after the commit"))


post_save.connect(_on_save)
