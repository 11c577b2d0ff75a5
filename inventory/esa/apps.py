from django.apps import AppConfig


class EsaConfig(AppConfig):
    name = "inventory.esa"
    label = "esa"
    verbose_name = "esa"
    default_auto_field = "django.db.models.BigAutoField"
