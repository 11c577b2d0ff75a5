"""Keeping item totals right when a location becomes sellable, or stops being so."""

from typing import Any

from django.db.models import F, OuterRef, Subquery, Sum
from django.db.models.signals import pre_save
from django.dispatch import receiver

from inventory.ledger.storage.locks import lock_all
from inventory.models import Balance, Item, Location


@receiver(pre_save, sender=Location)
def _move_sellable_totals(instance: Location, raw: bool, update_fields: Any, **kwargs: Any) -> None:
    if raw or not instance.pk or (update_fields is not None and "sellable" not in update_fields):
        return
    lock_all()
    if not Location.objects.filter(pk=instance.pk, sellable=not instance.sellable).exists():
        return
    stock = Balance.objects.filter(location=instance, quantity__gt=0)
    of_item = stock.filter(item=OuterRef("pk")).values("item").annotate(total=Sum("quantity"))
    there = Subquery(of_item.values("total"))
    Item.objects.filter(pk__in=stock.values("item")).update(
        sellable=F("sellable") + there if instance.sellable else F("sellable") - there
    )
