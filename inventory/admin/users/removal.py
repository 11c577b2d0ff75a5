"""Ending a person's access, but never that of the last administrator."""

from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.sessions.models import Session
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from inventory.admin.users.roles import administrators
from mcp_endpoint.oauth.connections import disconnect_all

LAST_ADMINISTRATOR = _(
    "Nobody else could manage users after this. Make another person an active superuser with "
    "staff status first."
)


def are_last_administrators(*users: Any) -> bool:
    """Whether no administrator would be left without these users. Call it in a transaction.

    It locks the administrators' rows, so that two of them cannot remove each other at once.
    """
    current = set(administrators().select_for_update().values_list("pk", flat=True))
    return bool(current) and current <= {user.pk for user in users}


def end_sessions(user: Any) -> None:
    """Django only ignores an inactive user's sessions. They would work again on reactivation."""
    keys = [
        session.pk
        for session in Session.objects.filter(expire_date__gt=timezone.now())
        if session.get_decoded().get(SESSION_KEY) == str(user.pk)
    ]
    Session.objects.filter(pk__in=keys).delete()


def remove_access(user: Any) -> None:
    user.is_active = False
    user.save(update_fields=["is_active"])
    end_sessions(user)
    disconnect_all(user)
