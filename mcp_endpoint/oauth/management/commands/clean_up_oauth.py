from typing import Any

from django.core.management.base import BaseCommand

from mcp_endpoint.oauth.cleanup import clean_up


class Command(BaseCommand):
    help = "Delete expired tokens and unused clients. Run it daily if Celery does not."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(f"Unused clients deleted: {clean_up()}")
