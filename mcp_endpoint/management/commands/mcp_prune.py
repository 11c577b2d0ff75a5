from typing import Any

from django.core.management.base import BaseCommand

from mcp_endpoint.calls.pruning import prune


class Command(BaseCommand):
    help = "Delete old audit entries, confirmations, keys and jobs. For cron, without Celery."

    def handle(self, **options: Any) -> None:
        self.stdout.write(f"Deleted {prune()} rows.")
