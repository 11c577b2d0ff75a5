"""What is stocked, what it is called, and where it can be."""

from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, URLValidator
from django.db import models, transaction
from django.db.models import Case, F, Q, When
from django.utils.translation import gettext_lazy as _

from inventory.models.quantity import QuantityField
from inventory.search import normalize, search_text

_NOT_NEGATIVE = [MinValueValidator(Decimal(0))]
_POSITIVE = [MinValueValidator(Decimal("0.0001"))]


def lookup_key(text: str) -> str:
    """What a `key` or `*_key` column holds. Folding can lengthen text past an index's limit."""
    return normalize(text)[:400]


class Item(models.Model):
    TOTALS = ("on_hand", "sellable", "reserved", "on_order")
    DERIVED = ("sku_key", "name_key", "search_text")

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
    esa_url = models.URLField(
        _("esa link"), max_length=500, blank=True, validators=[URLValidator(["http", "https"])]
    )
    active = models.BooleanField(_("active"), default=True)

    sku_key = models.TextField(editable=False)
    name_key = models.TextField(editable=False)
    search_text = models.TextField(editable=False)

    # Kept by the ledger, so that lists and the reorder report never add up balances.
    on_hand = QuantityField(_("on hand"), default=Decimal(0), editable=False)
    sellable = QuantityField(_("sellable on hand"), default=Decimal(0), editable=False)
    reserved = QuantityField(_("reserved"), default=Decimal(0), editable=False)
    on_order = QuantityField(_("on order"), default=Decimal(0), editable=False)
    # A column, not an indexed expression: PostgreSQL then touches no index until it flips.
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

    class Meta:
        verbose_name = _("item")
        verbose_name_plural = _("items")
        permissions = [("import_inventory", "Can import items and counts")]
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
            models.Index(
                fields=["supplier", "sku_key"], condition=Q(needs_reorder=True), name="item_reorder"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.sku} {self.name}"

    def save(self, **kwargs: Any) -> None:
        if self._state.adding:
            self.derive()
        else:
            self.derive([*self.alias_list, *self.barcode_list])
            # Never the totals: this copy of them may be older than the ledger's.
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
        return self

    @property
    def available(self) -> Decimal:
        """Below zero when a count found less than is reserved."""
        return self.sellable - self.reserved

    @property
    def alias_list(self) -> list[str]:
        return [alias.text for alias in self.aliases.all()]

    @property
    def barcode_list(self) -> list[str]:
        return [barcode.text for barcode in self.barcodes.all()]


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


class Location(models.Model):
    code = models.CharField(_("code"), max_length=64)
    name = models.CharField(_("name"), max_length=200, blank=True)
    sellable = models.BooleanField(
        _("sellable"),
        default=True,
        help_text=_("Turn off for returns or quarantine: on hand, but not available or picked."),
    )
    code_key = models.TextField(editable=False)
    name_key = models.TextField(editable=False)

    class Meta:
        verbose_name = _("location")
        verbose_name_plural = _("locations")
        ordering = ["code_key"]
        constraints = [
            models.UniqueConstraint(fields=["code_key"], name="location_code_unique"),
            models.CheckConstraint(condition=~Q(code_key=""), name="location_has_code"),
        ]
        indexes = [models.Index(fields=["name_key"], name="location_name")]

    def __str__(self) -> str:
        return self.code

    def save(self, **kwargs: Any) -> None:
        self.derive()
        if kwargs.get("update_fields"):
            kwargs["update_fields"] = {*kwargs["update_fields"], "code_key", "name_key"}
        # The ledger hears `pre_save`, and moves item totals when `sellable` changes.
        with transaction.atomic():
            super().save(**kwargs)

    def derive(self) -> "Location":
        """Fill the keys. `save()` does; call it yourself before a bulk write."""
        self.code_key = lookup_key(self.code)
        self.name_key = lookup_key(self.name)
        return self

    def clean(self) -> None:
        key = lookup_key(self.code or "")
        if self.code and not key:
            raise ValidationError({"code": _("Use at least one visible character.")})
        if not (self.code or "").replace("\u3000", " ").isprintable():
            raise ValidationError({"code": _("Use visible characters on one line.")})
        if other := Location.objects.filter(code_key=key).exclude(pk=self.pk).first():
            message = _("Location %(code)s already exists.") % {"code": other.code}
            raise ValidationError({"code": message})
