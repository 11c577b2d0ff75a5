import os
from importlib import import_module

from django.conf import settings
from django.core.asgi import get_asgi_application
from django.utils.module_loading import import_string

from config.web.floods import shed_asgi_floods

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

# Under ASGI each request has a thread of its own, so a kept connection would never be used again.
settings.DATABASES["default"]["CONN_MAX_AGE"] = 0

django_application = get_asgi_application()
# Imported by name, because it can be imported only once Django is set up.
limit_bodies = import_string("config.web.request_bodies.limit_bodies")
application = shed_asgi_floods(limit_bodies(django_application))

# Load the MCP SDK at start, so that the first call does not wait for it.
import_module("mcp_endpoint.transports.http.messages")
