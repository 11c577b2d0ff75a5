"""`Idempotency-Key` for REST writes."""

import hashlib
import json
from collections.abc import Callable
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING, Any, cast

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.permissions import SAFE_METHODS
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.database import write_transaction
from mcp_endpoint.models import IdempotencyKey

_Base = APIView if TYPE_CHECKING else object
_MAX_KEY_LENGTH = 255


class KeyReused(APIException):
    status_code = 422
    default_code = "idempotency_key_reused"
    default_detail = (
        "This Idempotency-Key was used for another request, so nothing was changed. "
        "Send a new key with each new request."
    )


class IdempotentMixin(_Base):  # type: ignore[valid-type,misc]
    # No docstring: drf-spectacular would show it for every view that has none.
    # A write repeated with the same key by the same user gets the first response, and changes
    # nothing. The key and the write commit together; a failed write leaves the key unused.

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        key = request.headers.get("Idempotency-Key")
        name = str(request.method).lower()
        if key is None or request.method in SAFE_METHODS or not hasattr(self, name):
            return
        if not (0 < len(key) <= _MAX_KEY_LENGTH and key.isprintable()):
            problem = f"Send from 1 to {_MAX_KEY_LENGTH} printable characters, such as a UUID."
            raise ValidationError({"Idempotency-Key": [problem]})
        if not request.user.is_authenticated:
            raise ValidationError({"Idempotency-Key": ["Keys belong to a user. Sign in first."]})
        setattr(self, name, partial(_once, getattr(self, name), key))


def _once(
    handler: Callable[..., Response], key: str, request: Request, *args: Any, **kwargs: Any
) -> Response:
    now = timezone.now()
    digest = _digest(request)
    fresh = {
        "request_digest": digest,
        "expires_at": now + timedelta(seconds=options().REPLAY_SECONDS),
    }
    with write_transaction():
        # A simultaneous repeat waits here, on the unique index, until the first has ended.
        stored, created = IdempotencyKey.objects.select_for_update().get_or_create(
            user_id=cast(Any, request.user.pk), key=key, defaults=fresh
        )
        if not created and stored.expires_at > now:
            if stored.request_digest != digest:
                raise KeyReused
            return _replay(stored)
        response = handler(request, *args, **kwargs)
        if response.status_code >= 400:
            transaction.set_rollback(True)
            return response
        IdempotencyKey.objects.filter(pk=stored.pk).update(
            **fresh,
            status=response.status_code,
            body=JSONRenderer().render(response.data).decode(),
            location=response.get("Location", ""),
        )
        return response


def _replay(stored: IdempotencyKey) -> Response:
    headers = {"Idempotent-Replayed": "true"}
    if stored.location:
        headers["Location"] = stored.location
    return Response(json.loads(stored.body or "null"), stored.status, headers=headers)


def _digest(request: Request) -> str:
    data: Any = request.data
    # The parsed body, so that spacing and key order do not make a retry differ.
    body = dict(data.lists()) if hasattr(data, "lists") else data
    described = [request.method, request.get_full_path(), body]
    return hashlib.sha256(
        json.dumps(described, sort_keys=True, default=_plain).encode()
    ).hexdigest()


def _plain(value: Any) -> str:
    if not isinstance(value, UploadedFile):
        return str(value)
    digest = hashlib.sha256(value.read()).hexdigest()
    value.seek(0)
    return digest
