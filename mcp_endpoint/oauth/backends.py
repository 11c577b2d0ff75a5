from functools import cache
from typing import Any

from django.contrib.auth import get_user_model
from django.contrib.auth.backends import ModelBackend
from django.contrib.auth.models import Permission

from mcp_endpoint.oauth.lookups.prepared_query import PreparedQuery

__all__ = ["OneQueryModelBackend"]


class OneQueryModelBackend(ModelBackend):
    """Django's `ModelBackend`, with a user's own and group permissions read in one statement.

    As in Django, they are kept on the user object, which lasts for one request.
    """

    def get_all_permissions(self, user_obj: Any, obj: Any = None) -> set[str]:
        if not user_obj.is_active or user_obj.is_anonymous or obj is not None:
            return set()
        if user_obj.is_superuser:
            return super().get_all_permissions(user_obj)
        if not hasattr(user_obj, "_perm_cache"):
            rows = _permission_query().rows(user_obj.pk)
            user_obj._perm_cache = {f"{app_label}.{codename}" for app_label, codename in rows}
        return user_obj._perm_cache


@cache
def _permission_query() -> PreparedQuery:
    options: Any = get_user_model()._meta
    own = options.get_field("user_permissions").related_query_name()
    through_groups = f"group__{options.get_field('groups').related_query_name()}"
    names = Permission.objects.order_by().values_list("content_type__app_label", "codename")

    def permissions_of(user: Any) -> Any:
        both = names.filter(**{own: user}).union(names.filter(**{through_groups: user}), all=True)
        # From Django 6.1, a union takes its model's default ordering again.
        return both.order_by()

    return PreparedQuery(permissions_of, key=options.pk)
