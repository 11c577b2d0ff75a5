from functools import cache
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import Permission

from mcp_endpoint.oauth.lookups.permissions import ways_to_user
from mcp_endpoint.oauth.lookups.prepared_query import PreparedQuery

__all__ = ["OneQueryModelBackend"]


class OneQueryModelBackend(ModelBackend):
    """Django's `ModelBackend`, with a user's own and group permissions read in one statement.

    For a call with a token, that is the statement that found the token.
    As in Django, they are kept on the user object, which lasts for one request.
    """

    def get_all_permissions(self, user_obj: Any, obj: Any = None) -> set[str]:
        if not user_obj.is_active or user_obj.is_anonymous or obj is not None:
            return set()
        if user_obj.is_superuser:
            return super().get_all_permissions(user_obj)
        if not hasattr(user_obj, "_perm_cache"):
            user_obj._perm_cache = _permissions_of(user_obj)
        return user_obj._perm_cache


def _permissions_of(user: Any) -> set[str]:
    if columns := vars(user).pop("_permissions_with_token", None):
        return set().union(*(names.split("\n") for names in columns if names))
    return {f"{app_label}.{codename}" for app_label, codename in _permission_query().rows(user.pk)}


@cache
def _permission_query() -> PreparedQuery:
    own, through_groups = ways_to_user()
    names = Permission.objects.order_by().values_list("content_type__app_label", "codename")

    def permissions_of(user: Any) -> Any:
        both = names.filter(**{own: user}).union(names.filter(**{through_groups: user}), all=True)
        # From Django 6.1, a union takes its model's default ordering again.
        return both.order_by()

    return PreparedQuery(permissions_of, key=get_user_model()._meta.pk)
