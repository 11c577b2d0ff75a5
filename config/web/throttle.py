"""REST_RATE_LIMIT: how often one user may call the REST API, over all their tokens."""

from typing import Any

from django.conf import settings
from rest_framework.request import Request
from rest_framework.throttling import SimpleRateThrottle

from mcp_endpoint import current_call
from mcp_endpoint.limits.rate_limit import seconds_until_allowed


class RESTRateThrottle(SimpleRateThrottle):
    """Counts where `/mcp` does. DRF's own count, in the cache, loses calls that overlap."""

    num_requests: int
    duration: int

    def get_rate(self) -> str | None:
        return settings.REST_RATE_LIMIT

    def allow_request(self, request: Request, view: Any) -> bool:
        # A tool runs its REST view, and has been counted against MCP_RATE_LIMIT.
        if self.rate is None or current_call(request) or not request.user.is_authenticated:
            return True
        self.seconds = seconds_until_allowed("rest", request.user, self.num_requests, self.duration)
        return self.seconds is None

    def wait(self) -> float | None:
        return self.seconds
