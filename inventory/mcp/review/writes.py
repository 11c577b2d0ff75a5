"""One function for each write tool. Each turns the tool's result into a `Review`."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from django.db.models import Model
from django.utils import timezone
from django.utils.text import capfirst
from django.utils.translation import gettext as _

from inventory.ledger import books
from inventory.mcp.review import wording
from inventory.mcp.review.audience import Audience
from inventory.models import Action, Edit, Hold, Item, Location
from mcp_endpoint import ProposedWrite, Quoted, Review, ReviewRow

Row = Mapping[str, Any]
_MODELS: dict[str, type[Model]] = {"item": Item, "hold": Hold, "location": Location}


def stock(write: ProposedWrite, viewer: Any) -> Review:
    audience = Audience(write, viewer)
    actions = dict.fromkeys(line["action"] for line in write.result["lines"])
    names = ", ".join(str(Action(action).label) for action in actions)
    summary = _("Stock change: %(actions)s") % {"actions": names}
    rows = [*_stock_rows(write, audience), *_short_rows(write, audience)]
    return _review(summary, rows, write, audience)


def undo(write: ProposedWrite, viewer: Any) -> Review:
    audience = Audience(write, viewer)
    rows = [*_stock_rows(write, audience), *_edit_rows(write.result.get("edits", []), audience)]
    summary = _("Undo change %(number)s") % {"number": write.result["undoes"]}
    return _review(summary, rows, write, audience)


def holds(write: ProposedWrite, viewer: Any) -> Review:
    audience, result = Audience(write, viewer), write.result
    audience.require("view_hold")
    audience.require_locations(hold.get("location") for hold in result["holds"])
    summaries = {
        "reserve": _("Reserve stock"),
        "expect": _("Expect a delivery"),
        "update": _("Change holds"),
        "release": _("Release holds"),
    }
    names = ["kind", "quantity", "status", "reference", "party", "location", "due_on", "backorder"]
    names += ["unit_cost"] if audience.scope.sees_cost else []
    is_new = result["action"] in ("reserve", "expect")
    rows = [
        ReviewRow(
            hold["name"],
            f"{hold['sku']} · {hold['unit']}",
            [_fact(Hold, name, hold[name], is_new) for name in names if hold.get(name)],
        )
        for hold in result["holds"]
    ]
    rows += _edit_rows(result.get("edits", []), audience, quoted=True)
    return _review(summaries[result["action"]], rows, write, audience)


def items(write: ProposedWrite, viewer: Any) -> Review:
    audience, result = Audience(write, viewer), write.result
    audience.require("view_item")
    saved = result["items"] if "items" in result else [{**result, **result["item"]}]
    rows = [_saved_row(Item, each["sku"], each) for each in saved]
    summary = _("Add items") if all(each["created"] for each in saved) else _("Edit items")
    return _review(summary, rows, write, audience)


def location(write: ProposedWrite, viewer: Any) -> Review:
    audience, result = Audience(write, viewer), write.result
    place, changes = result["location"], result["changes"]
    audience.require("view_location")
    old = {change["field"]: change["old"] for change in changes}
    if result["created"] and not place.get("parent"):
        audience.require_every_site()
    known_as = None if result["created"] else old.get("code", place["code"])
    audience.require_locations([known_as, place.get("parent"), old.get("parent")])
    rows = [_saved_row(Location, place["code"], {**result, **place})]
    summary = _("Add a location") if result["created"] else _("Edit a location")
    return _review(summary, rows, write, audience)


def _review(
    summary: str, rows: list[ReviewRow], write: ProposedWrite, audience: Audience
) -> Review:
    result, amounts = write.result, write.measures
    totals = []
    # A revaluation covers the stock of every site.
    if audience.scope.sees_cost and (result.get("lines") or not audience.scope.limited):
        named = [(_("Value moved or revalued"), "value"), (_("Value lost"), "loss")]
        totals = [
            (label, wording.money(amounts[name]))
            for label, name in named
            if amounts.get(name, 0) != 0
        ]
    if (day := result.get("occurred_on")) and day != timezone.localdate().isoformat():
        totals.append((_("Dated"), day))
    warnings = [*result.get("warnings", []), *result.get("notes", [])]
    if warnings and audience.sees_less:
        warnings = [_("There are warnings, which are not shown: they may concern other sites.")]
    said = [
        (_("Reason"), "reason"),
        (_("Reference"), "reference"),
        (capfirst(_("customer or supplier")), "party"),
    ]
    quotes = [(label, write.arguments[name]) for label, name in said if write.arguments.get(name)]
    return Review(summary, totals, warnings, rows, quotes, hides_errors=audience.sees_less)


def _stock_rows(write: ProposedWrite, audience: Audience) -> list[ReviewRow]:
    lines = write.result.get("lines", [])
    if not lines:
        return []
    audience.require("view_item", "view_balance")
    audience.require_locations(line["location"] for line in lines)
    names_lots = any(line.get("lot") for line in write.arguments.get("lines", []))
    values = _line_values(lines) if audience.scope.sees_cost else None
    rows = []
    for number, line in enumerate(lines):
        facts = _movement_facts(line)
        if line["lot"]:
            facts.append((_("Lot"), Quoted(line["lot"]) if names_lots else line["lot"]))
        if line.get("expires_on"):
            facts.append((_("Expires"), line["expires_on"]))
        if audience.scope.sees_cost and line.get("unit_cost") is not None:
            facts.append(_fact(Item, "unit_cost", line["unit_cost"], False))
        if values and values[number] and len(lines) > 1:
            facts.append((capfirst(_("value")), wording.money(values[number])))
        rows.append(ReviewRow(line["name"], f"{line['sku']} · {line['location']}", facts))
    return rows


def _movement_facts(line: Row) -> list[Sequence[Any]]:
    unit, action = line["unit"], capfirst(Action(line["action"]).label)
    if line["action"] == Action.REPRICE:
        return [(action, _("The cost of a receipt is corrected. No stock moves."))]
    if line.get("restated"):
        return [(_("A later count is restated"), wording.difference(line["difference"], unit))]
    before, after = wording.number(line["before"]), wording.quantity(line["after"], unit)
    facts: list[Sequence[Any]] = [
        (action, wording.difference(line["difference"], unit)),
        (capfirst(_("on hand")), before, after),
    ]
    if line.get("counted_at"):
        facts.append((_("Counted at"), wording.moment(line["counted_at"])))
    return facts


def _short_rows(write: ProposedWrite, audience: Audience) -> list[ReviewRow]:
    """The orders that a recall leaves short. They may be those of any site."""
    if audience.sees_less or not audience.sees_holds:
        return []
    return [
        ReviewRow(
            _("Order left short"),
            " · ".join(filter(None, [row["reference"], row["party"]])),
            [(row["name"], wording.quantity(row["quantity"], row["unit"]))],
        )
        for row in write.result.get("short", [])
    ]


def _line_values(lines: Sequence[Row]) -> list[Decimal | None]:
    """A result has no values if its requester may not see costs, but the approver may."""
    skus = {line["sku"] for line in lines if line.get("value") is None}
    costs = dict(Item.objects.filter(sku__in=skus).values_list("sku", "unit_cost"))

    def value(line: Row) -> Decimal | None:
        if line.get("value") is not None:
            return abs(Decimal(str(line["value"])))
        cost = costs.get(line["sku"]) if books.method() == "standard" else None
        return None if cost is None else abs(Decimal(str(line["difference"]))) * cost

    return [value(line) for line in lines]


def _saved_row(model: type[Model], code: str, saved: Row) -> ReviewRow:
    is_new, changes = saved["created"], saved["changes"]
    edited = {change["field"] for change in changes}
    facts = [
        _fact(model, each["field"], each["new"], True)
        if is_new
        else _edit_fact(model, each, quoted=True)
        for each in changes
    ]
    name = saved.get("name") or code
    return ReviewRow(
        Quoted(name) if is_new or edited & {"name", "code"} else name,
        Quoted(code) if is_new or edited & {"sku", "code"} else code,
        facts,
    )


def _edit_rows(edits: Sequence[Row], audience: Audience, quoted: bool = False) -> list[ReviewRow]:
    rows = []
    for (subject, label, hold_id, lot), group in groupby(edits, _edited):
        own, model = list(group), _MODELS.get(subject, Item)
        audience.require(f"view_{model._meta.model_name}")
        audience.require_holds([hold_id])
        audience.require_locations(_locations_in(own))
        facts = [_edit_fact(model, edit, quoted=quoted) for edit in own]
        detail = f"{capfirst(Edit.Subject(subject).label)} {hold_id or lot or ''}".strip()
        rows.append(ReviewRow(label, detail, facts))
    return rows


def _edited(edit: Row) -> tuple[str, str, int | None, str | None]:
    return edit["subject"], edit["label"], edit.get("hold_id"), edit.get("lot")


def _locations_in(edits: Sequence[Row]) -> list[str | None]:
    moves = [edit for edit in edits if edit["field"] in ("location", "parent")]
    codes = [edit.get(side) for edit in moves for side in ("old", "new")]
    if edits[0]["subject"] == Edit.Subject.LOCATION:
        renamed = [edit["old"] for edit in edits if edit["field"] == "code"]
        codes += renamed or [edits[0]["label"]]
    return codes


def _fact(model: type[Model], name: str, value: Any, quoted: bool) -> Sequence[Any]:
    return wording.label(model, name), wording.field_value(model, name, value, quoted=quoted)


def _edit_fact(model: type[Model], edit: Row, *, quoted: bool) -> Sequence[Any]:
    name = edit["field"]
    if name in (Edit.CREATED, Edit.DELETED):
        return _("Added") if name == Edit.CREATED else _("Deleted"), _("Yes")
    label, new = _fact(model, name, edit.get("new"), quoted)
    return label, wording.field_value(model, name, edit.get("old"), quoted=False), new
