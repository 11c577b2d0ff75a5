"""Request bodies that come without a `Content-Length`, which Django and DRF take for empty."""

import os
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest

_READ_SIZE = 64 * 1024


class LengthRequired(Exception):
    """The body is chunked, and the server does not say where it ends."""


def add_content_length(request: HttpRequest, limit: int) -> None:
    """Measures a chunked body, so that it is read like any other. Stops at `limit` bytes."""
    meta = request.META
    if meta.get("CONTENT_LENGTH") or request.method in ("GET", "HEAD", "OPTIONS"):
        return
    if isinstance(request, ASGIRequest):
        body = request._stream
    elif meta.get("wsgi.input_terminated"):
        body = request._stream = _spool(meta["wsgi.input"], limit)
    elif "HTTP_TRANSFER_ENCODING" in meta:
        raise LengthRequired("This server cannot read a chunked body. Send a Content-Length.")
    else:
        return
    length = body.seek(0, os.SEEK_END)
    if length > limit:
        raise RequestDataTooBig(f"The request is over {limit} bytes. Send it in smaller parts.")
    body.seek(0)
    meta["CONTENT_LENGTH"] = str(length)


def _spool(source: IO[bytes], limit: int) -> Any:
    copy = SpooledTemporaryFile(settings.FILE_UPLOAD_MAX_MEMORY_SIZE)  # noqa: SIM115
    while copy.tell() <= limit and (part := source.read(_READ_SIZE)):
        copy.write(part)
    return copy
