import logging
import re
import secrets
import time
from collections.abc import Callable
from urllib.parse import urlsplit

from django.conf import settings
from django.db import OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.request import split_domain_port
from django.utils.translation import gettext as _
from rest_framework.permissions import SAFE_METHODS

from config.logs import request_id
from config.web.refusals import refusal
from inventory.spreadsheets.running import busy_reason
from mcp_endpoint import in_flight, storage_is_full

logger = logging.getLogger("config.requests")

GetResponse = Callable[[HttpRequest], HttpResponse]
_REQUEST_ID = re.compile(r"[A-Za-z0-9_-]{8,64}")


class ProxyMiddleware:
    """Show the rest of the stack the request as the client made it, to PUBLIC_URL."""

    def __init__(self, get_response: GetResponse) -> None:
        self.get_response = get_response
        self.public = urlsplit(settings.PUBLIC_URL)
        self.proxies = settings.PROXY_COUNT

    def __call__(self, request: HttpRequest) -> HttpResponse:
        meta = request.META
        # Removed even without a proxy: DRF's throttles would believe whatever a client wrote.
        forwarded = meta.pop("HTTP_X_FORWARDED_FOR", "").split(",")
        if 0 < self.proxies <= len(forwarded) and forwarded[-self.proxies]:
            meta["REMOTE_ADDR"] = forwarded[-self.proxies].strip()
        if self.public.scheme == "https":
            # A proxy left at its defaults sends no scheme, and the Host that it connected to.
            meta.setdefault("HTTP_X_FORWARDED_PROTO", "https")
            if split_domain_port(meta.get("HTTP_HOST", ""))[0] in settings.ALLOWED_HOSTS:
                meta["HTTP_HOST"] = self.public.netloc
        return self.get_response(request)


class RequestLogMiddleware:
    """Give each request an id (`request.request_id`, `X-Request-ID`) and one line in the log."""

    def __init__(self, get_response: GetResponse) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        current = request.META.get("HTTP_X_REQUEST_ID", "")
        if not _REQUEST_ID.fullmatch(current):
            current = secrets.token_hex(8)
        request.request_id = current  # type: ignore[attr-defined]
        token = request_id.set(current)
        try:
            response = self.get_response(request)
            response["X-Request-ID"] = current
            _log(request, response.status_code, time.perf_counter() - started)
            return response
        finally:
            request_id.reset(token)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, OperationalError):
            return None
        logger.error("The database failed", exc_info=error)
        if storage_is_full(error):
            message = _("Nothing was saved, because the server's storage is full.")
        else:
            message = busy_reason() or _(
                "The database is busy or out of reach. Try again in a moment."
            )
        response = refusal(request, 503, message)
        response["Retry-After"] = "5"
        return response


class ApiCapMiddleware:
    """Put REST under the same cap as `/mcp`, so that no flood takes every database connection."""

    def __init__(self, get_response: GetResponse) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if not request.path.startswith("/api/"):
            return self.get_response(request)
        with in_flight(writes=request.method not in SAFE_METHODS, request=request) as admitted:
            if admitted:
                return self.get_response(request)
        detail = "The server is busy with other requests. Try again in a second."
        if request.method not in SAFE_METHODS:
            detail = busy_reason() or detail
        return JsonResponse({"detail": detail}, status=503, headers={"Retry-After": "1"})


def _log(request: HttpRequest, status: int, seconds: float) -> None:
    routine = status < 400 and request.path.startswith(("/healthz", "/static/"))
    # The query string is left out: it can hold an authorization code.
    fields = {
        "method": request.method,
        "path": request.path,
        "status": status,
        "ms": round(seconds * 1000, 1),
        "client": request.META.get("REMOTE_ADDR"),
    }
    level = logging.DEBUG if routine else logging.INFO
    logger.log(level, "%(method)s %(path)s %(status)s %(ms)s ms", fields, extra=fields)
