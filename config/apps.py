from importlib import import_module

from django.apps import AppConfig
from django.conf import settings


class ProjectConfig(AppConfig):
    name = "config"
    verbose_name = "Operations"

    def ready(self) -> None:
        # Shared tasks bind to the Celery app that exists when they are first used.
        import_module("config.celery")
        if settings.TELEMETRY:
            import_module("config.telemetry.providers").start()
