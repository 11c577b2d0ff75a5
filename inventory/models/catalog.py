"""Items, with their packs, barcodes and aliases."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any, NamedTuple

from django.core.validators import MaxValueValidator, MinValueValidator, URLValidator
from django.db import models
from django.db.models import Case, F, Q, When
from django.utils.translation import gettext_lazy as _

from inventory.models.quantity import QuantityField
from inventory.search import normalize, search_text

_NOT_NEGATIVE = [MinValueValidator(Decimal(0))]
_POSITIVE = [MinValueValidator(Decimal("0.0001"))]


def lookup_key(text: str) -> str:
    """What a `key` or `*_key` column holds. Folding can lengthen text past an index's limit."""
    return normalize(text)[:400]


class Pack(NamedTuple):
    """A case, box or bundle of an item. `size` is in the item's unit."""

    name: str
    size: Decimal
    barcode: str = ""


def _alias(name: str) -> Any:
    return property(lambda item: getattr(item, name), lambda item, new: setattr(item, name, new))


class Item(models.Model):
    TOTALS = ("on_hand", "sellable", "reserved", "on_order", "expired", "blocked")
    DERIVED = ("sku_key", "name_key", "search_text", "smallest_pack")

    sku = models.CharField(_("SKU"), max_length=64)
    name = models.CharField(_("name"), max_length=255)
    category = models.CharField(_("category"), max_length=100, blank=True)
    notes = models.TextField(_("notes"), max_length=4000, blank=True)
    unit = models.CharField(_("unit"), max_length=20, default="pcs")
    pack_size = QuantityField(_("pack size"), null=True, blank=True, validators=_POSITIVE)
    supplier = models.CharField(_("supplier"), max_length=200, blank=True)
    unit_cost = QuantityField(_("unit cost"), null=True, blank=True, validators=_NOT_NEGATIVE)
    reorder_point = QuantityField(
        _("reorder point"), null=True, blank=True, validators=_NOT_NEGATIVE
    )
    reorder_quantity = QuantityField(
        _("reorder quantity"), null=True, blank=True, validators=_NOT_NEGATIVE
    )
    min_order = QuantityField(_("minimum order"), null=True, blank=True, validators=_NOT_NEGATIVE)
    lead_days = models.PositiveSmallIntegerField(
        _("lead time in days"), null=True, blank=True, validators=[MaxValueValidator(999)]
    )
    # Read `pack_list` instead. A pack's barcode also has a `Barcode` row, which keeps it unique.
    packs = models.JSONField(_("packs"), default=list, db_default=[], blank=True)
    esa_url = models.URLField(
        _("esa link"), max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )
    active = models.BooleanField(_("active"), default=True)

    sku_key = models.TextField(editable=False)
    name_key = models.TextField(editable=False)
    search_text = models.TextField(editable=False)
    smallest_pack = QuantityField(null=True, editable=False)

    # Kept by the ledger, so that lists and the reorder report never add up balances.
    # Read them through `inventory.access`, which applies a user's sites and today's date.
    on_hand = QuantityField(_("on hand"), default=Decimal(0), editable=False)
    # In a sellable location, and neither expired nor blocked.
    sellable = QuantityField(_("sellable on hand"), default=Decimal(0), editable=False)
    reserved = QuantityField(_("reserved"), default=Decimal(0), editable=False)
    on_order = QuantityField(_("on order"), default=Decimal(0), editable=False)
    # A lot that is both expired and blocked counts as blocked only.
    expired = QuantityField(_("expired"), default=Decimal(0), db_default=0, editable=False)
    blocked = QuantityField(_("blocked"), default=Decimal(0), db_default=0, editable=False)
    # Stored columns, so that PostgreSQL updates their indexes only when the answer changes.
    has_stock = models.GeneratedField(
        expression=Q(on_hand__gt=0),  # type: ignore[arg-type]
        output_field=models.BooleanField(),
        db_persist=True,
    )
    none_available = models.GeneratedField(
        expression=Q(sellable__lte=F("reserved")),  # type: ignore[arg-type]
        output_field=models.BooleanField(),
        db_persist=True,
    )
    needs_reorder = models.GeneratedField(
        verbose_name=_("needs reordering"),
        expression=Case(
            When(
                active=True,
                reorder_point__gte=F("sellable") - F("reserved") + F("on_order"),
                then=True,
            ),
            default=False,
        ),
        output_field=models.BooleanField(),
        db_persist=True,
    )

    # `Scope.items()` annotates these names, and so replaces the totals of the items that it loads.
    seen_on_hand = _alias("on_hand")
    seen_sellable = _alias("sellable")
    seen_reserved = _alias("reserved")
    seen_on_order = _alias("on_order")
    seen_expired = _alias("expired")
    seen_blocked = _alias("blocked")
    seen_needs_reorder = _alias("needs_reorder")

    class Meta:
        verbose_name = _("item")
        verbose_name_plural = _("items")
        permissions = [
            ("import_inventory", "Can import items and counts"),
            ("view_cost", "Can view costs and values"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["sku_key"], name="item_sku_unique"),
            models.CheckConstraint(condition=~Q(sku_key=""), name="item_has_sku"),
            models.CheckConstraint(
                condition=Q(
                    sellable__gte=0, on_hand__gte=F("sellable"), reserved__gte=0, on_order__gte=0
                ),
                name="item_totals_not_negative",
            ),
            models.CheckConstraint(
                condition=Q(
                    pack_size__gt=0, unit_cost__gte=0, reorder_point__gte=0, reorder_quantity__gte=0
                ),
                name="item_figures_not_negative",
            ),
        ]
        indexes = [
            models.Index(fields=["name_key"], name="item_name"),
            models.Index(fields=["category", "sku_key"], name="item_category"),
            models.Index(fields=["supplier", "sku_key"], name="item_supplier"),
            models.Index(fields=["sku_key"], condition=Q(active=False), name="item_inactive"),
            models.Index(fields=["sku_key"], condition=Q(has_stock=True), name="item_has_stock"),
            models.Index(
                fields=["sku_key"], condition=Q(none_available=True), name="item_none_available"
            ),
            models.Index(
                fields=["supplier", "sku_key"], condition=Q(needs_reorder=True), name="item_reorder"
            ),
            models.Index(fields=["lead_days"], condition=Q(lead_days__gt=0), name="item_lead_days"),
        ]

    def __str__(self) -> str:
        return f"{self.sku} {self.name}"

    def save(self, **kwargs: Any) -> None:
        if self._state.adding:
            self.derive()
        else:
            self.derive([*self.alias_list, *(barcode.text for barcode in self.barcodes.all())])
            # The totals are left out, since the ledger may have changed them since they were read.
            fields = kwargs.get("update_fields")
            if fields is None:
                fields = [f.name for f in self._meta.fields if f.editable and not f.primary_key]
            kwargs["update_fields"] = {*fields, *self.DERIVED} - set(self.TOTALS)
        super().save(**kwargs)

    def derive(self, aliases_and_barcodes: Iterable[str] = ()) -> "Item":
        """Fill the `DERIVED` fields. `save()` does; call it yourself before a bulk write."""
        self.sku_key = lookup_key(self.sku)
        self.name_key = lookup_key(self.name)
        self.search_text = search_text([self.name, self.sku, *aliases_and_barcodes])
        self.smallest_pack = min((pack.size for pack in self.pack_list), default=None)
        return self

    @property
    def available(self) -> Decimal:
        """Below zero after a backorder, or when reserved stock expired, was blocked or lost."""
        return self.sellable - self.reserved

    @property
    def alias_list(self) -> list[str]:
        return [alias.text for alias in self.aliases.all()]

    @property
    def barcode_list(self) -> list[str]:
        """The barcodes of a single unit. Those of packs are in `pack_list`."""
        of_packs = {lookup_key(pack.barcode) for pack in self.pack_list}
        return [barcode.text for barcode in self.barcodes.all() if barcode.key not in of_packs]

    @property
    def pack_list(self) -> list[Pack]:
        return [Pack(pack["name"], Decimal(pack["size"]), pack["barcode"]) for pack in self.packs]

    def find_pack(self, name: str) -> Pack | None:
        key = lookup_key(name)
        return next((pack for pack in self.pack_list if lookup_key(pack.name) == key), None)

    def pack_of_barcode(self, code: str) -> Pack | None:
        with_barcode = (pack for pack in self.pack_list if pack.barcode)
        return next((p for p in with_barcode if lookup_key(p.barcode) == lookup_key(code)), None)


class _ItemLabel(models.Model):
    """Another way to name an item. In a bulk write, set `key` and derive the item yourself."""

    key = models.TextField(editable=False)
    item: Any
    item_id: int
    text: Any

    class Meta:
        abstract = True
        ordering = ["id"]
        default_permissions = ()

    def __str__(self) -> str:
        return self.text

    def save(self, **kwargs: Any) -> None:
        self.key = lookup_key(self.text)
        super().save(**kwargs)
        Item.objects.get(pk=self.item_id).save(update_fields=[])

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        deleted = super().delete(*args, **kwargs)
        Item.objects.get(pk=self.item_id).save(update_fields=[])
        return deleted


class Barcode(_ItemLabel):
    item = models.ForeignKey(Item, models.CASCADE, related_name="barcodes", verbose_name=_("item"))
    text = models.CharField(_("barcode"), max_length=64)

    class Meta(_ItemLabel.Meta):
        verbose_name = _("barcode")
        verbose_name_plural = _("barcodes")
        constraints = [models.UniqueConstraint(fields=["key"], name="barcode_unique")]


class Alias(_ItemLabel):
    item = models.ForeignKey(Item, models.CASCADE, related_name="aliases", verbose_name=_("item"))
    text = models.CharField(_("alias"), max_length=255)

    class Meta(_ItemLabel.Meta):
        verbose_name = _("alias")
        verbose_name_plural = _("aliases")
        constraints = [models.UniqueConstraint(fields=["key", "item"], name="alias_unique")]
