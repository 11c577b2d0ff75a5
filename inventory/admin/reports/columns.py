"""How each field of a report's rows is headed, shown on a page, and written to a file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from inventory.admin.changes.details import differences, subject_name
from inventory.admin.widgets import display
from inventory.models import Action, Change, Edit, Hold, Via
from inventory.money import format_money
from inventory.reports.costs import is_cost
from inventory.reports.selection import Row


@dataclass(frozen=True)
class Column:
    name: str
    label: Any
    # The class of its cells.
    style = ""

    def value(self, row: Row) -> Any:
        """What a download holds."""
        return row.get(self.name)

    def html(self, row: Row) -> str:
        return self.value(row) or ""

    def in_files(self) -> list["Column"]:
        """A cell that shows several facts is several columns in a download."""
        return [self]


class Figure(Column):
    style = "number"

    def html(self, row: Row) -> str:
        return display.number(self.value(row))


class Money(Figure):
    def html(self, row: Row) -> str:
        return format_money(self.value(row))


class Flow(Figure):
    """A value above its quantity, or only the quantity if the row has no values."""

    def html(self, row: Row) -> str:
        quantity, value = super().html(row), row.get(f"{self.name}_value")
        if value is None or not (value or row[self.name]):
            return quantity
        return format_html('{}<span class="under">{}</span>', format_money(value), quantity)

    def in_files(self) -> list[Column]:
        label = _("%(figure)s (value)") % {"figure": self.label}
        return [self, Money(f"{self.name}_value", label)]


class Day(Column):
    def html(self, row: Row) -> str:
        return format_html("<time>{}</time>", self.value(row) or "")


class Moment(Day):
    def value(self, row: Row) -> str:
        return display.local_time(row[self.name])


@dataclass(frozen=True)
class Choice(Column):
    labels: Mapping[str, Any] = field(default_factory=dict)

    def value(self, row: Row) -> str:
        return str(capfirst(self.labels[row[self.name]]))


class Remarks(Column):
    """The states of a row that need a second look."""

    STATES = {
        "expired": _("expired"),
        "blocked": _("blocked"),
        "overdue": _("overdue"),
        "backorder": _("backorder"),
        "inactive": _("inactive"),
        "undone_by": _("undone"),
    }

    def texts(self, row: Row) -> list[str]:
        texts = [str(_("not sellable"))] if row.get("sellable") is False else []
        for name, label in self.STATES.items():
            if state := row.get(name):
                # In a row about an item, this is how much of it is in that state.
                amount = "" if isinstance(state, int) else display.number(state)
                texts.append(f"{label} {amount}".rstrip())
        return texts

    def value(self, row: Row) -> str:
        return ", ".join(self.texts(row))

    def html(self, row: Row) -> str:
        return display.flags(*self.texts(row))


REMARKS = Remarks("remarks", _("remarks"))


class ItemName(Column):
    style = "item"

    def html(self, row: Row) -> str:
        url = reverse("admin:inventory_find", query={"item": row["sku"]})
        link = format_html('<a href="{}">{} {}</a>', url, row["sku"], row["name"])
        return format_html("{} {}", link, REMARKS.html(row))

    def in_files(self) -> list[Column]:
        return [Column("sku", _("SKU")), Column("name", _("name")), REMARKS]


class LocationName(Column):
    style = "item"

    def html(self, row: Row) -> str:
        url = display.report_url("location", location=row["location"])
        link = format_html('<a href="{}">{} {}</a>', url, row["location"], row["name"])
        return format_html("{} {}", link, REMARKS.html(row))

    def in_files(self) -> list[Column]:
        return [Column("location", self.label), Column("name", _("name")), REMARKS]


class Lot(Column):
    def html(self, row: Row) -> str:
        return display.lot_link(row["lot"], row["sku"])


class Order(Column):
    def html(self, row: Row) -> str:
        return display.order_link(row["reference"])


class Packs(Column):
    def value(self, row: Row) -> str:
        packs = [
            f"{pack['name']} ({display.number(pack['size'])})" for pack in row.get("packs", ())
        ]
        return ", ".join(packs) or display.number(row["pack_size"])


class ChangeNumber(Column):
    def html(self, row: Row) -> str:
        pk = row["change_id"]
        link = format_html('<a href="{}">#{}</a>', display.admin_url(Change, pk), pk)
        return format_html("{} {}", link, REMARKS.html(row))

    def in_files(self) -> list[Column]:
        return [self, REMARKS]


class Through(Column):
    def value(self, row: Row) -> str:
        return row.get("client") or str(Via(row["via"]).label)


class WhatChanged(Column):
    style = "item"

    def texts(self, row: Row) -> Iterable[str]:
        for line in row.get("lines", ()):
            amount = display.number(line["quantity"]) if line["quantity"] else ""
            words = (line["sku"], line.get("lot"), line["location"], amount)
            yield f"{capfirst(Action(line['action']).label)}: {' '.join(filter(None, words))}"
        for edit in row.get("edits", ()):
            subject, name = edit["subject"], edit["field"]
            about = subject_name(subject, edit["label"], edit.get("hold_id"), edit.get("lot", ""))
            if name in (Edit.CREATED, Edit.DELETED):
                yield f"{about}: {_('added') if name == Edit.CREATED else _('deleted')}"
                continue
            for each in differences(subject, name, edit["old"], edit["new"]):
                yield f"{about}: {each.label} {each.old or '–'} → {each.new or '–'}"
        if row.get("more"):
            yield "…"

    def value(self, row: Row) -> str:
        return "; ".join(self.texts(row))

    def html(self, row: Row) -> str:
        return format_html_join("", "<div>{}</div>", zip(self.texts(row)))


_RELATIONS = {"source": _("made from"), "lot": _("this lot"), "product": _("made of it")}
_TRACED = dict(Action.choices) | {"on_hand": _("on hand")}
_FIGURES = {
    "count": _("rows"),
    "quantity": _("quantity"),
    "on_hand": _("on hand"),
    "available": _("available"),
    "on_order": _("on order"),
    "reorder_point": _("reorder point"),
    "suggested_quantity": _("suggested"),
    "days_of_cover": _("days of cover"),
    "lead_days": _("lead time in days"),
    "min_order": _("minimum order"),
    "expired_quantity": _("expired"),
    "unit_cost": _("unit cost"),
    "uncosted_items": _("items without a cost"),
    "reserved": _("reserved"),
    "expected": _("expected"),
    "overdue": _("overdue"),
    "ordered": _("ordered"),
    "fulfilled": _("fulfilled so far"),
    "remaining": _("remaining"),
    "cumulative_percent": _("cumulative %"),
}
FLOW = {
    "opening": pgettext_lazy("flow", "opening"),
    "received": pgettext_lazy("flow", "received"),
    "issued": pgettext_lazy("flow", "issued"),
    "discarded": pgettext_lazy("flow", "discarded"),
    "counted": pgettext_lazy("flow", "count differences"),
    "moved": pgettext_lazy("flow", "moved or repacked"),
    "revalued_value": pgettext_lazy("flow", "revalued"),
    "closing": pgettext_lazy("flow", "closing"),
}
COLUMNS: dict[str, Column] = {
    column.name: column
    for column in (
        *(Figure(name, label) for name, label in _FIGURES.items()),
        *((Money if is_cost(name) else Flow)(name, label) for name, label in FLOW.items()),
        Column("month", _("month")),
        Day("occurred_on", _("date")),
        Money("value", _("value")),
        Money("estimated_cost", _("estimated cost")),
        ItemName("item", _("item")),
        LocationName("place", _("location")),
        Column("location", _("location")),
        Column("parent", _("part of")),
        Column("supplier", _("supplier")),
        Column("category", _("category")),
        Column("party", _("customer or supplier")),
        Column("reference", _("reference")),
        Column("reason", _("reason")),
        Column("unit", _("unit")),
        Column("user", _("user")),
        Lot("lot", _("lot")),
        Packs("packs", _("packs")),
        Day("expires_on", _("expiry date")),
        Day("due_on", _("due date")),
        Day("last_on", _("latest")),
        Day("last_issued_on", _("last issued")),
        Moment("at", _("time")),
        Choice("kind", _("kind"), dict(Hold.Kind.choices)),
        Choice("status", _("status"), dict(Hold.Status.choices)),
        Choice("relation", _("relation"), _RELATIONS),
        Choice("action", _("action"), _TRACED),
        ChangeNumber("change_id", _("number")),
        Through("via", _("made through")),
        WhatChanged("what", _("what")),
    )
} | {"order": Order("reference", _("reference"))}


def total_names(totals: Row) -> list[str]:
    """The totals to show, in the order of a flow if it is one."""
    names = [name for name in totals if name in COLUMNS and name not in FLOW]
    names += [name for name in FLOW if name in totals]
    if not totals.get("uncosted_items"):
        names = [name for name in names if name != "uncosted_items"]
    return names


def totals_of(totals: Row) -> list[tuple[Any, str]]:
    """A label and a figure for each total."""
    return [(COLUMNS[name].label, COLUMNS[name].html(totals)) for name in total_names(totals)]


def table(rows: Iterable[Row], names: Iterable[str]) -> dict[str, Any]:
    """The context of report_table.html."""
    columns = [COLUMNS[name] for name in names]
    return {
        "headings": [(column.style, column.label) for column in columns],
        "rows": [[(column.style, column.html(row)) for column in columns] for row in rows],
    }
