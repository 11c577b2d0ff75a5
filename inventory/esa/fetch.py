"""The jobs that copy posts and searches from esa."""

from datetime import datetime
from typing import Any

from django.conf import settings
from django.utils import timezone

from inventory.esa import cache_flags, client, payloads
from inventory.esa.models import Post, Search, StoredCopy
from mcp_endpoint.jobs import job

SEARCH_PAGE_SIZE = 50


# These names are stored in queued rows, so they stay the same when a job moves.
@job(
    "Fetching the post from esa",
    at_once=4,
    timeout=3 * settings.ESA_TIMEOUT,
    name="inventory.esa._fetch.fetch_post",
)
def fetch_post(team: str, number: int) -> None:
    if _was_just_fetched(Post.objects.filter(team=team, number=number).first()):
        return
    # A webhook that arrives during the fetch starts no second job, so fetch again here.
    if refresh_post(team, number).has_changed:
        refresh_post(team, number)


@job(
    "Searching esa",
    at_once=2,
    timeout=3 * settings.ESA_TIMEOUT,
    name="inventory.esa._fetch.fetch_search",
)
def fetch_search(team: str, query: str, page: int) -> None:
    identity: dict[str, Any] = {"team": team, "query": query, "page": page}
    if _was_just_fetched(Search.objects.filter(**identity).first()):
        return
    began = timezone.now()
    try:
        payload = client.get(
            f"teams/{team}/posts",
            {"q": query, "sort": "best_match", "page": page, "per_page": SEARCH_PAGE_SIZE},
        )
    except client.Refused as refusal:
        Search.objects.filter(team=team).delete()
        if refusal.status == 404:
            message = f"esa has no team called {team} (404). Check team_name."
            raise client.Refused(message, status=404) from None
        raise
    fields = payloads.search_fields(payload, query, (page - 1) * SEARCH_PAGE_SIZE)
    search, _ = Search.objects.update_or_create(
        **identity, defaults={**fields, "fetched_at": began}
    )
    _mark_if_changed_during_fetch(search, cache_flags.last_change(team))


def refresh_post(team: str, number: int, *, warming: bool = False) -> Post:
    began = timezone.now()
    try:
        payload = client.get(f"teams/{team}/posts/{number}", warming=warming)
    except client.Refused:
        forget_post(team, number)
        raise
    fields = payloads.post_fields(payload)
    post, _ = Post.objects.update_or_create(
        team=team, number=number, defaults={**fields, "fetched_at": began}
    )
    _mark_if_changed_during_fetch(post, cache_flags.last_change(team, number))
    return post


def forget_post(team: str, number: int) -> None:
    Post.objects.filter(team=team, number=number).delete()
    # Also delete the stored searches that hold an excerpt of the post.
    quoting = [
        search.pk
        for search in Search.objects.filter(team=team).iterator(chunk_size=100)
        if any(row["post_number"] == number for row in search.rows)
    ]
    Search.objects.filter(pk__in=quoting).delete()


def _mark_if_changed_during_fetch(copy: Post | Search, changed_at: datetime | None) -> None:
    if changed_at and changed_at >= copy.fetched_at:
        copy.changed_at = changed_at
        type(copy).objects.filter(pk=copy.pk).update(changed_at=changed_at)


def _was_just_fetched(copy: StoredCopy | None) -> bool:
    """True if an earlier job stored this copy moments ago, so this job has nothing to do."""
    return copy is not None and copy.is_fresh(search_fresh_seconds())


def search_fresh_seconds() -> int:
    return min(60, settings.ESA_FRESH_SECONDS)
