"""Reads a view's response: JSON, text or a file, or else the error that it stands for."""

import html
import json
import re
from dataclasses import dataclass
from typing import Any

from django.http import HttpResponseBase
from django.utils.html import strip_tags
from django.utils.http import parse_header_parameters

from mcp_endpoint.core.credentials import redact, redact_errors, redact_text
from mcp_endpoint.core.errors import CallError, from_response
from mcp_endpoint.core.results import File
from mcp_endpoint.core.sanitize import shorten
from mcp_endpoint.core.settings import options
from mcp_endpoint.models import Outcome

_TEXT_TYPE = re.compile(r"text/.*|application/(.*\+)?(xml|yaml|x-yaml|x-ndjson|javascript)")
_NOT_FOR_READING = re.compile(r"<(head|script|style)\b.*?</\1>", re.DOTALL | re.IGNORECASE)
_SENT_BY_WEB_SERVER = ("X-Accel-Redirect", "X-Sendfile")


@dataclass(frozen=True)
class Reply:
    """A view's successful answer. `data` is what a REST client would get, less credentials."""

    data: Any
    response: HttpResponseBase
    #: A download. `data` then only describes it.
    file: File | None = None


def read_reply(response: Any) -> Reply:
    """Raises CallError if the response is an error or a redirect."""
    content = _content_of(response)
    status = response.status_code
    if 300 <= status < 400:
        target = shorten(redact_text(response.get("Location", "")), 500) or "another address"
        raise CallError(
            f"The application redirected to {target} (status {status}) instead of answering, "
            "so nothing was changed. The person may have to do this in the application itself."
        )
    if any(header in response for header in _SENT_BY_WEB_SERVER):
        raise CallError("The web server sends this file. The person must download it there.")
    content_type = response.get("Content-Type", "").partition(";")[0].strip().lower()
    data = _decode(content, content_type, response.charset) if content else None
    if status >= 400:
        raise from_response(status, redact_errors(as_message(data, response)))
    if not isinstance(data, bytes):
        return Reply(redact(data), response)
    if len(data) > options().MAX_FILE_BYTES:
        raise _too_large()
    disposition = parse_header_parameters(response.get("Content-Disposition", ""))[1]
    file = File(disposition.get("filename", "download"), content_type, data)
    return Reply({"download": file.describe()}, response, file)


def as_message(data: Any, response: HttpResponseBase) -> Any:
    """A page is reduced to its first words, and a file to nothing."""
    if isinstance(data, str) and response.get("Content-Type", "").startswith("text/html"):
        words = html.unescape(strip_tags(_NOT_FOR_READING.sub("", data[:100_000]))).split()
        return shorten(" ".join(words), 500) or None
    return None if isinstance(data, bytes) else data


def _content_of(response: Any) -> bytes:
    try:
        if hasattr(response, "render"):
            response.render()
        if not response.streaming:
            return response.content
        content = bytearray()
        for chunk in response:
            content += chunk
            if len(content) > options().MAX_FILE_BYTES:
                raise _too_large()
        return bytes(content)
    finally:
        # `response.close()` would also send `request_finished`, which closes the database.
        while response._resource_closers:
            response._resource_closers.pop()()


def _decode(content: bytes, content_type: str, charset: str) -> Any:
    if content_type.endswith(("/json", "+json")):
        return json.loads(content)
    try:
        return content.decode(charset) if _TEXT_TYPE.fullmatch(content_type) else content
    except UnicodeDecodeError:
        return content


def _too_large() -> CallError:
    return CallError(
        f"The file is over the limit of {options().MAX_FILE_BYTES} bytes. Ask for a smaller one, "
        "or let the person download it in the application.",
        Outcome.LIMITED,
    )
