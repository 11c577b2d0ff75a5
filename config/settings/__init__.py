"""Settings, read from the environment; one module a topic."""

from config.settings.api import *  # noqa: F403
from config.settings.auth import *  # noqa: F403
from config.settings.backups import *  # noqa: F403
from config.settings.base import *  # noqa: F403
from config.settings.base import MIDDLEWARE
from config.settings.books import *  # noqa: F403
from config.settings.endpoint import *  # noqa: F403
from config.settings.esa import *  # noqa: F403
from config.settings.events import *  # noqa: F403
from config.settings.logs import *  # noqa: F403
from config.settings.telemetry import *  # noqa: F403
from config.settings.web import *  # noqa: F403
from config.settings.workers import *  # noqa: F403

# Outermost, also of what the modules above have added, so that every response is logged.
MIDDLEWARE[:0] = [
    "config.web.middleware.ProxyMiddleware",
    "config.web.middleware.RequestLogMiddleware",
]
