from importlib import import_module

from django.apps import AppConfig


class ProjectConfig(AppConfig):
    name = "config"
    verbose_name = "Operations"

    def ready(self) -> None:
        # Shared tasks bind to the Celery app that exists when they are first used.
        import_module("config.celery")
