"""The product's settings, plus the fixtures and a way in without a token."""

from config.settings import *  # noqa: F403
from config.settings import INSTALLED_APPS, MCP_ENDPOINT, SILENCED_SYSTEM_CHECKS

INSTALLED_APPS.append("tests.conformance.fixture_server")
MCP_ENDPOINT["AUTHENTICATION_CLASSES"] = [
    "tests.conformance.fixture_server.authentication.EveryoneIsTheSuite"
]
# The suite chooses the names, and some are longer than hosts like.
SILENCED_SYSTEM_CHECKS.append("mcp_endpoint.W004")
