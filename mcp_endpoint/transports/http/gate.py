"""What an HTTP request must pass before the SDK sees it: origin, size, credentials and syntax."""

import json
from typing import Any
from urllib.parse import urlsplit

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from mcp_types import INTERNAL_ERROR, INVALID_REQUEST, PARSE_ERROR
from rest_framework.exceptions import APIException, AuthenticationFailed, NotAuthenticated

from mcp_endpoint.core.call import Caller
from mcp_endpoint.core.errors import CallError
from mcp_endpoint.core.results import failure
from mcp_endpoint.core.sanitize import to_json
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.authentication import request_to_authenticate
from mcp_endpoint.transports.http.request_body import LengthRequired, add_content_length


class Rejected(CallError):
    def __init__(
        self,
        message: str,
        status: int,
        *,
        code: int = INVALID_REQUEST,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(message, status=status)
        self.code = code
        self.headers = headers or {}


def error_response(
    error: CallError, request_id: Any = None, headers: dict[str, str] | None = None
) -> HttpResponse:
    code = INTERNAL_ERROR if error.status >= 500 else INVALID_REQUEST
    headers = dict(headers or {})
    if isinstance(error, Rejected):
        code, headers = error.code, headers | error.headers
    if error.status in (429, 503):
        headers["Retry-After"] = str(getattr(error, "retry_after", 1))
    body = {
        "jsonrpc": "2.0",
        # MCP allows no null id: where the request's is unknown, there is none.
        **({"id": request_id} if isinstance(request_id, str | int) else {}),
        "error": {"code": code, "message": failure(error).text},
    }
    return HttpResponse(json.dumps(body), "application/json", error.status, headers=headers)


def without_null_id(content: bytes) -> bytes:
    """The SDK's own errors have `"id": null` where the request's id is unknown."""
    if b'"id":null' not in content or not content.startswith(b"{"):
        return content
    answer = json.loads(content)
    return json.dumps({k: v for k, v in answer.items() if (k, v) != ("id", None)}).encode()


def check_origin(request: HttpRequest) -> None:
    host = request.get_host()  # Refuses a Host that is not in ALLOWED_HOSTS.
    origin = request.META.get("HTTP_ORIGIN")
    if origin is None:
        return
    own = urlsplit(options().PUBLIC_URL or f"{request.scheme}://{host}")
    allowed = [f"{own.scheme}://{own.netloc}", *options().ALLOWED_ORIGINS]
    if origin.lower() not in (each.lower().rstrip("/") for each in allowed):
        raise Rejected("Pages from this origin may not call the server. See ALLOWED_ORIGINS.", 403)


def read_body(request: HttpRequest) -> bytes:
    limit = options().MAX_BODY_BYTES
    declared = str(request.META.get("CONTENT_LENGTH") or "")
    too_large = Rejected(f"The request is over {limit} bytes. Send it in smaller parts.", 413)
    if declared.isdecimal() and int(declared[:20]) > limit:
        raise too_large
    try:
        add_content_length(request, limit)
        body = request.body
    except LengthRequired as error:
        raise Rejected(str(error), 411) from None
    except RequestDataTooBig:
        raise too_large from None
    if len(body) > limit:
        raise too_large
    return body


def authenticate(request: HttpRequest) -> Caller:
    authenticators = [each() for each in options().authenticators]
    wrapped = request_to_authenticate(request, authenticators)
    try:
        user = wrapped.user
        if wrapped.successful_authenticator and user and user.is_active:
            return Caller(
                user, wrapped.auth, type(wrapped.successful_authenticator), request, "http"
            )
        raise NotAuthenticated("Sign in, or send a token in the Authorization header.")
    except (AuthenticationFailed, NotAuthenticated) as error:
        challenges = filter(None, (each.authenticate_header(wrapped) for each in authenticators))
        headers = {"WWW-Authenticate": next(challenges, "Bearer")}
        raise Rejected(str(error.detail), 401, headers=headers) from None
    except APIException as error:
        raise Rejected(str(error.detail), error.status_code) from None


def parse(request: HttpRequest, body: bytes) -> Any:
    if request.content_type != "application/json":
        raise Rejected("Send the message with Content-Type: application/json.", 415)
    try:
        return json.loads(body)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise Rejected(f"The body is not valid JSON: {error}", 400, code=PARSE_ERROR) from None


def check_message(message: Any, body: bytes) -> None:
    """Explains the two things that the SDK's parser refuses with a bare "Parse error"."""
    if body.count(b"[") + body.count(b"{") > _PARSER_DEPTH and _is_deep(message, _PARSER_DEPTH):
        raise too_deep()
    try:
        to_json(message).encode()
    except UnicodeEncodeError:
        raise Rejected(
            "The message has a lone surrogate: half of a character. Send whole characters.",
            400,
            code=PARSE_ERROR,
        ) from None


# Arguments between MAX_DEPTH and this get an `isError` result that names their path.
_PARSER_DEPTH = 100


def too_deep() -> Rejected:
    return Rejected(f"The message is nested too deeply. The limit is {options().MAX_DEPTH}.", 400)


def _is_deep(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    return levels == 0 or any(_is_deep(child, levels - 1) for child in children)
