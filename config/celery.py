"""The Celery app: `celery -A config worker`, `celery -A config beat`."""

import logging
import os
import warnings

from celery import Celery, signals

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# Containers run as root, and with JSON messages a worker is no more exposed than the web server.
warnings.filterwarnings("ignore", "You're running the worker with superuser privileges")

app = Celery("inventory")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
# Otherwise only this thread would know the app, and a request's thread would publish nowhere.
app.set_default()


@signals.setup_logging.connect
def keep_django_logging(**kwargs: object) -> None:
    """Celery leaves logging alone when this signal has a receiver."""
    logging.captureWarnings(True)
