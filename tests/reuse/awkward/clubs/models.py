import threading

from django.conf import settings
from django.db import models

#: `current.club` is set by middleware, for the length of a request under /api/.
current = threading.local()


class Club(models.Model):
    name = models.CharField(max_length=50)

    def __str__(self):
        return self.name


class Member(models.Model):
    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    club = models.ForeignKey(Club, models.CASCADE)
    time_zone = models.CharField(max_length=50, default="UTC")
    api_key = models.CharField(max_length=64)

    def __str__(self):
        return self.api_key


class ClubManager(models.Manager):
    """With no current club it hides nothing, as in a management command."""

    def get_queryset(self):
        club = getattr(current, "club", None)
        rows = super().get_queryset()
        return rows.filter(club=club) if club else rows


class Note(models.Model):
    club = models.ForeignKey(Club, models.CASCADE)
    title = models.CharField(max_length=100)
    archived = models.BooleanField(default=False)
    attachment = models.FileField(blank=True)
    written_at = models.DateTimeField(auto_now_add=True)

    objects = ClubManager()

    class Meta:
        ordering = ["pk"]

    def __str__(self):
        return self.title


class Pin(models.Model):
    club = models.ForeignKey(Club, models.CASCADE)
    note = models.ForeignKey(Note, models.CASCADE)

    objects = ClubManager()

    class Meta:
        ordering = ["pk"]

    def __str__(self):
        return f"Pin of {self.note}"


class Preference(models.Model):
    """Created when it is first read."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.CASCADE)
    theme = models.CharField(max_length=20, default="light")

    def __str__(self):
        return self.theme


class LogLine(models.Model):
    text = models.CharField(max_length=200)

    def __str__(self):
        return self.text
