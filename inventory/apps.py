from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class InventoryConfig(AppConfig):
    name = "inventory"
    verbose_name = _("Inventory")
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from inventory import ledger  # noqa: F401 (connects its receivers)
        from inventory.events import approvals, receivers  # noqa: F401
        from inventory.groups import create_groups
        from inventory.ledger.books.checkpoints import catch_up_after_migrating
        from inventory.ledger.storage.statistics import refresh_statistics
        from inventory.search.index import install_index
        from inventory.summary.triggers import install_totals

        for receiver in (
            create_groups,
            install_index,
            install_totals,
            refresh_statistics,
            catch_up_after_migrating,
        ):
            post_migrate.connect(receiver, sender=self)
