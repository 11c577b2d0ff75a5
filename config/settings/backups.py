from pathlib import Path

from config.settings.base import CELERY_BEAT_SCHEDULE, DATA_DIR, DEMO
from config.settings.environment import read, whole_number


def _folder(value: str) -> Path:
    # Processes started in different folders would each keep backups of their own.
    if not Path(value).expanduser().is_absolute():
        raise ValueError(value)
    return Path(value).expanduser()


_default = DATA_DIR / "backups"
BACKUP_DIR = _default if DEMO else read("BACKUP_DIR", str(_default), _folder, "an absolute path")
BACKUP_KEEP = read("BACKUP_KEEP", "14", whole_number, "a number of backups, or 0 for none")

CELERY_BEAT_SCHEDULE["back-up"] = {
    "task": "config.tasks.back_up",
    "schedule": 600,
    "options": {"expires": 600},
}
