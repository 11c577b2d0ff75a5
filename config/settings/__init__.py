"""Settings, read from the environment; one module a topic."""

from config.settings._api import *  # noqa: F403
from config.settings._auth import *  # noqa: F403
from config.settings._base import *  # noqa: F403
from config.settings._base import MIDDLEWARE
from config.settings._celery import *  # noqa: F403
from config.settings._endpoint import *  # noqa: F403
from config.settings._esa import *  # noqa: F403
from config.settings._logging import *  # noqa: F403
from config.settings._web import *  # noqa: F403

# Outermost, also of what the modules above have added, so that every response is logged.
MIDDLEWARE[:0] = ["config.middleware.ProxyMiddleware", "config.middleware.RequestLogMiddleware"]
