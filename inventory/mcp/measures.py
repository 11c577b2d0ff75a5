"""What an approval rule can limit: a write's lines, its value and its loss."""

from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext_lazy as _

from inventory import ledger
from inventory.models import Change
from inventory.money import format_money
from mcp_endpoint import endpoint

_VIEW_COST = "inventory.view_cost"

endpoint.measure("lines", _("Number of lines"))
endpoint.measure(
    "value", _("Value moved or revalued"), permission=_VIEW_COST, formatter=format_money
)
endpoint.measure("loss", _("Value lost"), permission=_VIEW_COST, formatter=format_money)


def of_change(result: dict[str, Any]) -> dict[str, Any]:
    """Reads the stored change, because the result hides costs from some who ask."""
    if (change_id := result.get("change_id")) is None:
        return {}
    return asdict(ledger.worth_of(Change.log.get(pk=change_id)))
