from config.settings.base import CELERY_BEAT_SCHEDULE
from config.settings.environment import positive_number, read

EVENT_RETENTION_DAYS = read(
    "EVENT_RETENTION_DAYS", "30", positive_number, "a number of days, 1 or more"
)

CELERY_BEAT_SCHEDULE |= {
    "prune-events": {"task": "inventory.events.tasks.prune", "schedule": 3600},
}
