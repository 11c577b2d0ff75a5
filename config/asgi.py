import os
from importlib import import_module

from django.conf import settings
from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

# Under ASGI each request has a thread of its own, so a kept connection would never be used again.
settings.DATABASES["default"]["CONN_MAX_AGE"] = 0

application = get_asgi_application()

# Load the MCP SDK at start, so that the first call does not wait for it.
import_module("mcp_endpoint.transports.http.messages")
