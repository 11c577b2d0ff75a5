"""Answering a request that cannot be served: a page for a person, JSON for a program."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string

# JSON-RPC's error codes.
INVALID_REQUEST, INTERNAL_ERROR = -32600, -32603


def refusal(request: HttpRequest, status: int, message: str) -> HttpResponse:
    """Uses neither the session nor the user, since the database may be what failed."""
    if request.path.rstrip("/") == "/mcp":
        error = {"code": INTERNAL_ERROR if status >= 500 else INVALID_REQUEST, "message": message}
        return JsonResponse({"jsonrpc": "2.0", "error": error}, status=status)
    if "text/html" in request.headers.get("Accept", "") and not request.path.startswith("/api/"):
        page = render_to_string("config/unavailable.html", {"message": message})
        return HttpResponse(page, status=status)
    return JsonResponse({"detail": message}, status=status)
