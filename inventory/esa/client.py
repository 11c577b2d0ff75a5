"""The only code that talks to esa. Its messages never quote a request or a response."""

import json
import re
import time
from typing import Any

import httpx2
from django.conf import settings

from inventory.esa import quota
from mcp_endpoint.jobs import JobFailed, RetryJob

CONNECT_TIMEOUT = 5
MAX_RESPONSE_BYTES = 16 * 1024 * 1024

REFUSALS = {
    401: "esa refused the token (401): it is wrong or revoked, it lacks the scope read or "
    "read:post, or its owner is not a member of this team. Check the team name, or ask an "
    "administrator to check ESA_API_TOKEN.",
    403: "esa forbids this (403). Ask an administrator to check that ESA_API_TOKEN has the scope "
    "read or read:post, and that its owner may see this team.",
    404: "esa found no such team or post (404). Check the link; the post may have been deleted.",
}
OTHER_ERRORS = {
    400: "esa did not accept the request (400). If it was a search, simplify the query.",
    402: "esa says that the team's plan is unpaid (402). Ask the team's owner.",
}


class Refused(JobFailed):
    """esa answered 401, 403 or 404. The caller deletes its stored copy."""


def token_problem() -> str | None:
    if not settings.ESA_API_TOKEN:
        return (
            "esa is not connected. Ask an administrator to set ESA_API_TOKEN to an esa access "
            "token with the read scope, and to restart the server."
        )
    if not re.fullmatch(r"[!-~]+", settings.ESA_API_TOKEN):
        return "ESA_API_TOKEN has a space or a character that no token has. Copy it from esa again."
    return None


def get(path: str, parameters: dict[str, Any] | None = None, *, warming: bool = False) -> Any:
    """The JSON at `path`, which the caller has built from validated parts."""
    if problem := token_problem():
        raise JobFailed(problem, status=503)
    quota.spend(keep_half=warming)
    try:
        body = _download(f"{settings.ESA_API_URL}/v1/{path}", parameters)
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
        quota.refund()
        raise RetryJob("esa cannot be reached. Try again later.") from None
    except httpx2.TimeoutException:
        raise RetryJob("esa did not answer in time. Try again later.", status=504) from None
    except httpx2.HTTPError:
        raise RetryJob("The connection to esa was cut. Try again later.") from None
    try:
        return json.loads(body, object_hook=_with_storable_text)
    except (ValueError, RecursionError):
        raise RetryJob(
            "esa's answer was not JSON; a proxy or a maintenance page may be in the way. "
            "Try again later."
        ) from None


def _download(url: str, parameters: dict[str, Any] | None) -> bytes:
    deadline = time.monotonic() + settings.ESA_TIMEOUT
    with httpx2.stream(
        "GET",
        url,
        params=parameters,
        headers={
            "Authorization": f"Bearer {settings.ESA_API_TOKEN}",
            "Accept": "application/json",
            "User-Agent": "inventory-mcp-server",
        },
        timeout=httpx2.Timeout(settings.ESA_TIMEOUT, connect=CONNECT_TIMEOUT),
        follow_redirects=False,
    ) as response:
        quota.record(response.status_code, response.headers)
        _raise_for(response.status_code)
        body = bytearray()
        for chunk in response.iter_bytes():
            body += chunk
            if len(body) > MAX_RESPONSE_BYTES:
                raise JobFailed(
                    f"esa's answer is larger than {MAX_RESPONSE_BYTES // 2**20} MB. "
                    "Open the post in esa, or narrow the search."
                )
            # The read timeout restarts with each byte, so a slow response needs its own deadline.
            if time.monotonic() > deadline:
                raise httpx2.ReadTimeout("")
        return bytes(body)


def _raise_for(status: int) -> None:
    # Passing on esa's 401 or 403 would tell a REST client that its own token is bad.
    if status in REFUSALS:
        raise Refused(REFUSALS[status], status=404 if status == 404 else 502)
    if status >= 500:
        raise RetryJob(f"esa is having trouble ({status}). Try again later.")
    if status != 200:
        unexpected = f"esa answered {status}. Ask an administrator to check ESA_API_URL."
        raise JobFailed(OTHER_ERRORS.get(status, unexpected))


def _with_storable_text(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: _storable(value) if isinstance(value, str) else value
        for name, value in fields.items()
    }


def _storable(text: str) -> str:
    """Remove characters that a database refuses, and redact our secrets if the wiki has them.

    This happens before storing, since redacting each result would miss a secret across two pages.
    """
    text = re.sub("[\x00\ud800-\udfff]", "", text)
    for secret in filter(None, (settings.ESA_API_TOKEN, settings.ESA_WEBHOOK_SECRET)):
        text = text.replace(secret, "[redacted]")
    return text
