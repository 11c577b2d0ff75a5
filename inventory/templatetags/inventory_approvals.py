from decimal import Decimal
from typing import Any

from django import template
from django.contrib.auth import get_user_model
from django.db.models import Q

from inventory import access, money, summary

register = template.Library()

_SHARE_OF_STOCK = Decimal("0.02")
_LOWEST_LIMIT = 1000


@register.simple_tag
def suggested_rule(user: Any) -> dict[str, Any]:
    """A first approval rule: a daily limit on value, in proportion to the stock."""
    share = int((summary.totals(access.scope_of(user)).value or 0) * _SHARE_OF_STOCK)
    rounded = round(share, 1 - len(str(share)))
    # With one approver, nobody could approve what that person's own assistant asks for.
    return {
        "limit": max(rounded, _LOWEST_LIMIT),
        "currency": money.currency(),
        "approver": "other" if _approvers() > 1 else "self",
    }


def _approvers() -> int:
    may_approve = (
        Q(is_superuser=True)
        | Q(groups__permissions__codename="approve_request")
        | Q(user_permissions__codename="approve_request")
    )
    return get_user_model().objects.filter(may_approve, is_active=True).distinct().count()
