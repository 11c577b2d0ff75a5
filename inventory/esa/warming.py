"""Refreshes posts before they go stale, if an item links to them or they were read recently."""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils import timezone

from inventory.esa import cache_flags, client, fetch
from inventory.esa.addresses import parse_link
from inventory.esa.cache_flags import Address
from inventory.esa.models import Post, Search
from inventory.models import Item
from mcp_endpoint.jobs import JobFailed, job

logger = logging.getLogger(__name__)

SKIP_REFUSED_SECONDS = 3600
SKIP_FAILED_SECONDS = 300
# Beat starts a round every 60 s. It ends before the next, and refreshes the posts that would
# go stale within the margin.
ROUND_SECONDS = 45
MARGIN_SECONDS = 90
POST_LIFETIME = timedelta(days=30)
SEARCH_LIFETIME = timedelta(days=1)


@job(
    "Warming esa posts",
    attempts=1,
    timeout=ROUND_SECONDS + 3 * settings.ESA_TIMEOUT,
    name="inventory.esa._warm.warm_posts",
)
def warm_posts() -> None:
    deadline = time.monotonic() + ROUND_SECONDS
    for address in posts_to_warm():
        if time.monotonic() > deadline:
            return
        try:
            fetch.refresh_post(*address, warming=True)
        except JobFailed as failure:
            logger.info("Did not warm %s/%s: %s", *address, failure)
            if failure.status == 503:  # Our half of the rate limit is spent.
                return
            # Skip the post for a while, or a broken link would come first in every round.
            refused = isinstance(failure, client.Refused)
            skip = SKIP_REFUSED_SECONDS if refused else SKIP_FAILED_SECONDS
            cache_flags.flag_failed(address, skip)
            if not refused:
                return


def posts_to_warm() -> list[Address]:
    """Posts never fetched, then the oldest, so that each gets a turn under the rate limit."""
    copies = Post.objects.only("team", "number", "fetched_at", "changed_at").order_by("fetched_at")
    if settings.ESA_TEAMS:
        copies = copies.filter(team__in=settings.ESA_TEAMS)
    stored = {(post.team, post.number): post for post in copies}
    linked = _linked_posts()
    wanted = linked | cache_flags.flagged("read", stored)
    lasting = settings.ESA_FRESH_SECONDS - MARGIN_SECONDS
    due = sorted(linked - stored.keys()) + [
        address
        for address, post in stored.items()
        if address in wanted and not post.is_fresh(lasting)
    ]
    failed = cache_flags.flagged("failed", due)
    return [address for address in due if address not in failed]


def prune_copies() -> None:
    now = timezone.now()
    Post.objects.filter(fetched_at__lt=now - POST_LIFETIME).delete()
    Search.objects.filter(fetched_at__lt=now - SEARCH_LIFETIME).delete()


def _linked_posts() -> set[Address]:
    items = Item.objects.filter(active=True).exclude(esa_url="")
    addresses = set()
    for url in items.order_by().values_list("esa_url", flat=True).distinct():
        with suppress(ValidationError):
            addresses.add(parse_link(url))
    return addresses
