"""Copies of what esa answered. All of it can be deleted and fetched again."""

from datetime import timedelta

from django.db import models
from django.utils import timezone


class StoredCopy(models.Model):
    team = models.CharField(max_length=63)
    # The time when the request began, so that a webhook during the request counts as newer.
    fetched_at = models.DateTimeField()
    changed_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def age(self) -> timedelta:
        return timezone.now() - self.fetched_at

    @property
    def has_changed(self) -> bool:
        return self.changed_at is not None and self.changed_at >= self.fetched_at

    def is_fresh(self, seconds: float) -> bool:
        return not self.has_changed and self.age.total_seconds() < seconds


class Post(StoredCopy):
    number = models.PositiveIntegerField()
    title = models.TextField()
    body_md = models.TextField()
    url = models.TextField()
    updated_at = models.DateTimeField()
    category = models.TextField(blank=True, default="")
    draft = models.BooleanField(default=False)

    class Meta:
        default_permissions = ["view"]
        constraints = [models.UniqueConstraint(fields=["team", "number"], name="esa_post_once")]

    def __str__(self) -> str:
        return f"{self.team}/{self.number}"


class Search(StoredCopy):
    """One page of esa's answer to a query."""

    query = models.CharField(max_length=200)
    page = models.PositiveIntegerField()
    rows = models.JSONField()
    count = models.PositiveIntegerField()
    has_next_page = models.BooleanField()

    class Meta:
        default_permissions = ()
        constraints = [
            models.UniqueConstraint(fields=["team", "query", "page"], name="esa_search_once")
        ]

    def __str__(self) -> str:
        return f"{self.team}: {self.query}"


class Quota(models.Model):
    """What is left of the token's rate limit: one row, shared by all workers."""

    limit = models.PositiveIntegerField(default=300)
    remaining = models.PositiveIntegerField(default=300)
    resets_at = models.DateTimeField(default=timezone.now)
    paused_until = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return f"{self.remaining} of {self.limit}"
