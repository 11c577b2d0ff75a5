import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

from config.web.floods import shed_wsgi_floods

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

application = shed_wsgi_floods(get_wsgi_application())

# Load the MCP SDK at start, so that the first call does not wait for it.
import_module("mcp_endpoint.transports.http.messages")
