"""What each write's preview promises. If that has changed, confirming gives a new preview."""

from typing import Any


def picked_stock(change: dict[str, Any]) -> Any:
    """Not the running balance, or a busy item could never be confirmed. A count's `difference`
    holds its starting figure."""
    promised = ("action", "sku", "unit", "location", "lot", "difference")
    return [[line[key] for key in promised] for line in change["lines"]]


def affected_holds(result: dict[str, Any]) -> Any:
    # A new hold's id differs from its preview's.
    ids = ("hold_id",) if result["action"] in ("update", "release") else ()
    return [[hold[key] for key in (*ids, "sku", "unit", "quantity")] for hold in result["holds"]]


def old_values(saved: dict[str, Any]) -> Any:
    return [saved["item"]["sku"], [[each["field"], each["old"]] for each in saved["changes"]]]
