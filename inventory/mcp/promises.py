"""What each write's preview promises. If that has changed, confirming gives a new preview."""

from typing import Any


def picked_stock(change: dict[str, Any]) -> Any:
    """Which stock moves, and by how much.

    The balances are left out, because those of a busy item change between any preview and its
    confirmation. A count is still covered: its `difference` changes when its balance does.

    `repeats` is promised so that the second of two people who previewed one delivery note sees
    the warning before booking it again.
    """
    promised = ("action", "sku", "unit", "location", "lot", "difference")
    lines = [[line[key] for key in promised] for line in change["lines"]]
    # A reprice moves nothing, so its value is all that it does.
    lines += [line.get("value") for line in change["lines"] if line["action"] == "reprice"]
    return lines + change.get("repeats", []) + change.get("edits", [])


def affected_holds(result: dict[str, Any]) -> Any:
    # A new hold gets another id when it is confirmed, so only existing holds promise theirs.
    ids = ("hold_id",) if result["action"] in ("update", "release") else ()
    return [[hold[key] for key in (*ids, "sku", "unit", "quantity")] for hold in result["holds"]]


def old_values(saved: dict[str, Any]) -> Any:
    if "items" in saved:
        return [[item["sku"], _replaced(item)] for item in saved["items"]]
    return [saved["item"]["sku"], _replaced(saved)]


def old_location(saved: dict[str, Any]) -> Any:
    return [saved["location"]["code"], _replaced(saved)]


def _replaced(saved: dict[str, Any]) -> Any:
    return [[each["field"], each["old"]] for each in saved["changes"]]
