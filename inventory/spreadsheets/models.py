import uuid

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _


class Upload(models.Model):
    """A file on its way from the admin's form, through a preview, into stock."""

    class Status(models.TextChoices):
        CHECKING = "checking", _("being checked")
        REFUSED = "refused", _("refused")
        PREVIEWED = "previewed", _("waiting to be confirmed")
        IMPORTING = "importing", _("being imported")
        IMPORTED = "imported", _("imported")

    RUNNING = (Status.CHECKING, Status.IMPORTING)

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    name = models.CharField(max_length=255)
    options = models.JSONField(default=dict)
    language = models.CharField(max_length=10)
    in_background = models.BooleanField()
    status = models.CharField(max_length=10, choices=Status, default=Status.CHECKING)
    created_at = models.DateTimeField(default=timezone.now)
    queued_at = models.DateTimeField(default=timezone.now)
    # Also identifies the run: only the run that set this value may store an outcome.
    started_at = models.DateTimeField(null=True)
    tries = models.PositiveSmallIntegerField(default=0)
    outcome = models.JSONField(default=dict)
    all_problems = models.TextField(blank=True)
    # The file is kept in the database, so that a worker on any machine can read it.
    data = models.BinaryField()

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return self.name

    @property
    def running(self) -> bool:
        return self.status in self.RUNNING

    @property
    def approval(self) -> str:
        """Identifies the current preview, so that a page with an older one cannot confirm it."""
        return self.started_at.isoformat() if self.started_at else ""
