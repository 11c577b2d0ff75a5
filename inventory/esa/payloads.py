"""Checks the shape of esa's answers, and keeps the parts that we use."""

import re
from typing import Any

from django.utils.text import Truncator
from rest_framework import serializers

from mcp_endpoint.jobs import JobFailed

EXCERPT_LENGTH = 160
TITLE_LENGTH = 300


class PostPayload(serializers.Serializer[Any]):
    name = serializers.CharField(allow_blank=True)
    body_md = serializers.CharField(allow_blank=True, allow_null=True, trim_whitespace=False)
    url = serializers.CharField(max_length=300)
    updated_at = serializers.DateTimeField()
    category = serializers.CharField(allow_blank=True, allow_null=True, default=None)
    full_name = serializers.CharField(allow_blank=True, allow_null=True, default=None)
    wip = serializers.BooleanField(allow_null=True, default=False)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # A full name is "category/title #tag". In the title, esa escapes both / and #.
        path = (attrs.pop("full_name") or "").partition(" #")[0].rpartition("/")[0]
        attrs["category"] = _title(attrs["category"] or path)
        attrs["draft"] = bool(attrs.pop("wip"))
        return attrs

    def validate_name(self, name: str) -> str:
        return _title(name)

    def validate_body_md(self, body: str | None) -> str:
        return body or ""


class FoundPostPayload(PostPayload):
    number = serializers.IntegerField()


class SearchPayload(serializers.Serializer[Any]):
    posts = FoundPostPayload(many=True)
    next_page = serializers.IntegerField(allow_null=True, default=None)
    total_count = serializers.IntegerField(
        min_value=0, max_value=2**31 - 1, allow_null=True, default=None
    )


def post_fields(payload: Any) -> dict[str, Any]:
    post = _validated(PostPayload(data=payload))
    post["title"] = post.pop("name")
    return post


def search_fields(payload: Any, query: str, skipped: int) -> dict[str, Any]:
    """`skipped` is the number of posts on the pages before this one."""
    found = _validated(SearchPayload(data=payload))
    rows = [
        {
            "post_number": post["number"],
            "title": post["name"],
            "url": post["url"],
            "updated_at": post["updated_at"].isoformat(),
            "excerpt": excerpt(post["body_md"], query),
            **labels(post["category"], post["draft"]),
        }
        for post in found["posts"]
    ]
    count = skipped + len(rows) if found["total_count"] is None else found["total_count"]
    return {"rows": rows, "count": count, "has_next_page": bool(found["next_page"])}


def labels(category: str, draft: bool) -> dict[str, Any]:
    """The result fields that say where a post is filed, and warn if it is not current."""
    archived = category.partition("/")[0] == "Archived"
    fields = {"category": category, "draft": draft, "archived": archived}
    return {name: value for name, value in fields.items() if value}


def excerpt(body: str, query: str) -> str:
    """The text around the first word of the query that occurs in it, or else its start."""
    text = " ".join(body.split())
    words = [word.strip('"()') for word in query.split() if ":" not in word and word != "OR"]
    hit = re.search("|".join(re.escape(word) for word in words if word), text, re.IGNORECASE)
    start = max(0, hit.start() - EXCERPT_LENGTH // 4) if hit else 0
    end = start + EXCERPT_LENGTH
    return f"{'…' if start else ''}{text[start:end]}{'…' if end < len(text) else ''}"


def _title(text: str) -> str:
    return Truncator(text.replace("&#35;", "#").replace("&#47;", "/")).chars(TITLE_LENGTH)


def _validated(serializer: serializers.Serializer[Any]) -> dict[str, Any]:
    if not serializer.is_valid():
        raise JobFailed(
            "esa's answer did not have the expected fields. "
            "Ask an administrator to check ESA_API_URL."
        )
    return dict(serializer.validated_data)
