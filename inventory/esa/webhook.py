"""esa's generic webhook. Its body has no revision, so it only says that a post has changed."""

import hashlib
import hmac
import json
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from inventory.esa import cache_flags, fetch
from inventory.esa.addresses import MAX_POST_NUMBER
from inventory.esa.models import Post, Search

POST_EVENTS = ("post_create", "post_update", "post_archive", "post_delete", "post_restore")


@csrf_exempt
@login_not_required
@require_POST
def webhook(request: HttpRequest) -> HttpResponse:
    if not settings.ESA_WEBHOOK_SECRET:
        return _refusal(404, "The webhook is off. Set ESA_WEBHOOK_SECRET to turn it on.")
    if not _is_signed(request):
        return _refusal(403, "X-Esa-Signature is wrong. Give esa the ESA_WEBHOOK_SECRET.")
    try:
        event = json.loads(request.body)
        address = _address_in(event) if event["kind"] in POST_EVENTS else None
    except (ValueError, TypeError, KeyError, RecursionError):
        return _refusal(400, "Expected JSON with kind and, for a post, team.name and post.number.")
    if address:
        _post_changed(*address, deleted=event["kind"] == "post_delete")
    return JsonResponse({"status": "accepted" if address else "ignored"})


def _is_signed(request: HttpRequest) -> bool:
    digest = hmac.new(settings.ESA_WEBHOOK_SECRET.encode(), request.body, hashlib.sha256)
    signature = request.headers.get("X-Esa-Signature", "")
    return constant_time_compare(signature, f"sha256={digest.hexdigest()}")


def _address_in(event: Any) -> tuple[str, int]:
    team, number = event["team"]["name"], event["post"]["number"]
    if not (isinstance(team, str) and team.isprintable() and type(number) is int):
        raise TypeError
    if not 0 < number <= MAX_POST_NUMBER:
        raise ValueError
    return team.lower(), number


def _post_changed(team: str, number: int, *, deleted: bool) -> None:
    now = timezone.now()
    # Set the flag before updating rows. A running fetch stores its row and then reads the flag,
    # so either it sees the flag or the update below finds its row.
    cache_flags.flag_changed(team, number, now)
    Search.objects.filter(team=team).update(changed_at=now)
    if deleted:
        fetch.forget_post(team, number)
    # Only a stored post is fetched again: its address was validated, and somebody wants it.
    elif Post.objects.filter(team=team, number=number).update(changed_at=now):
        fetch.fetch_post.using(team, number).start()


def _refusal(status: int, detail: str) -> JsonResponse:
    return JsonResponse({"detail": detail}, status=status)
