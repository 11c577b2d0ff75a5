"""The product's settings, with everything that beat does within a minute done every second."""

from config.settings import *  # noqa: F403
from config.settings import CELERY_BEAT_SCHEDULE

for _entry in CELERY_BEAT_SCHEDULE.values():
    if isinstance(_entry["schedule"], int) and _entry["schedule"] <= 60:
        _entry["schedule"] = 1
