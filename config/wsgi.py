import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

application = get_wsgi_application()

# Load the MCP SDK at start, so that the first call does not wait for it.
import_module("mcp_endpoint.transports.http.messages")
