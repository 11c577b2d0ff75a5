"""A person's role is their group. An administrator is a superuser."""

from typing import Any

from django.contrib.auth.models import Group, User
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

_ROLES = {
    "Viewer": (pgettext_lazy("role", "Viewer"), _("looks, and changes nothing")),
    "Clerk": (pgettext_lazy("role", "Clerk"), _("also moves, counts and reserves stock")),
    "Manager": (pgettext_lazy("role", "Manager"), _("also edits items, imports and approves")),
}


def role_name(group: Group) -> str:
    return str(_ROLES[group.name][0]) if group.name in _ROLES else group.name


def describe_role(group: Group) -> str:
    return "{}: {}".format(*_ROLES[group.name]) if group.name in _ROLES else group.name


def role_of(user: Any) -> str:
    if user.is_superuser:
        return str(_("Administrator"))
    return ", ".join(map(role_name, user.groups.all())) or str(_("No role"))


def administrators() -> QuerySet[User]:
    """The superusers who can use the admin, and so can give anyone a role."""
    return User.objects.filter(is_superuser=True, is_staff=True, is_active=True).order_by("pk")
