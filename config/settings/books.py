from babel.numbers import is_currency

from config.settings.base import CELERY_BEAT_SCHEDULE, DEMO
from config.settings.environment import one_of, read
from inventory.costing import METHODS


def _currency(value: str) -> str:
    if value and not is_currency(value.upper()):
        raise ValueError(value)
    return value.upper()


COSTING = read("COSTING", "standard", one_of(*METHODS), f"one of {', '.join(METHODS)}")
_stated = read("CURRENCY", "", _currency, "an ISO 4217 code like JPY or USD")
# The demo's shop is in yen, but people try their own files in it, which must not be refused.
CURRENCY_IS_ASSUMED = DEMO and not _stated
CURRENCY = "JPY" if CURRENCY_IS_ASSUMED else _stated

CELERY_BEAT_SCHEDULE["keep-up-with-history"] = {
    "task": "inventory.tasks.keep_up_with_history",
    "schedule": 600,
    "options": {"expires": 600},
}
