from django.db import models
from django.utils import timezone


class ResourceUpdate(models.Model):
    """Says to the listeners in every process that some resources may have changed."""

    uris = models.JSONField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        default_permissions = ()

    def __str__(self) -> str:
        return ", ".join(self.uris)
