"""A user's permissions as columns of another query, which spares a call a statement."""

from typing import Any

from django.conf import settings
from django.contrib.auth import get_user_model
from django.contrib.auth.models import Permission
from django.db import connections
from django.db.models import Func, OuterRef, Subquery, TextField

_BACKEND = "mcp_endpoint.oauth.backends.OneQueryModelBackend"
_JOIN_TEXTS = {"postgresql": "string_agg", "sqlite": "group_concat"}


def ways_to_user() -> tuple[str, str]:
    """The lookups from a permission to who has it: directly, and through a group."""
    options: Any = get_user_model()._meta
    own = options.get_field("user_permissions").related_query_name()
    return own, f"group__{options.get_field('groups').related_query_name()}"


def permission_columns(user_field: str, database: str) -> list[Subquery]:
    """Each holds names, one a line. There are none if our backend is not there to use them."""
    function = _JOIN_TEXTS.get(connections[database].vendor)
    if not function or _BACKEND not in settings.AUTHENTICATION_BACKENDS:
        return []
    names = Func(
        "content_type__app_label",
        "codename",
        template=f"{function}(%(expressions)s, '\n')",
        arg_joiner=" || '.' || ",
        output_field=TextField(),
    )
    return [
        Subquery(
            Permission.objects.filter(**{way: OuterRef(user_field)}).order_by().values(n=names)
        )
        for way in ways_to_user()
    ]
