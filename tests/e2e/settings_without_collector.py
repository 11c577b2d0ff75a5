"""The conformance fixtures, on a server where nothing can count on the garbage collector."""

import gc

from tests.conformance.fixture_server.settings import *  # noqa: F403
from tests.conformance.fixture_server.settings import MCP_ENDPOINT

gc.disable()
# So few that one lost seat or place shows.
MCP_ENDPOINT |= {"MAX_WAITERS": 1, "MAX_IN_FLIGHT": 1, "JOB_RUNNER": "thread"}
