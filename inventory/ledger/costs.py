"""Checks on a unit cost, whether it is an item's or an order's."""

from decimal import Decimal

from django.utils.translation import gettext as _

from inventory.access import Scope
from inventory.ledger.errors import fill, refusal

_UNUSUAL = 5  # Times the earlier cost, or that fraction of it.


def check_may_set_cost(scope: Scope) -> None:
    """The answer to a write shows the old value, so setting a cost takes the right to see it."""
    if not scope.sees_cost:
        message = _("You may not see or set costs. Ask an administrator for “view_cost”.")
        raise refusal("unit_cost", message)


def cost_warning(sku: str, old: Decimal | None, new: Decimal | None) -> str | None:
    if not old or new is None or old / _UNUSUAL < new < old * _UNUSUAL:
        return None
    message = _("A cost of %(new)s for %(sku)s is far from its earlier cost, %(old)s.")
    return fill(message, sku=sku, old=old, new=new)
