from collections.abc import Iterable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core import checks
from django.core.management import BaseCommand, CommandError, CommandParser, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from config.backups import automatic
from config.backups.errors import BackupError
from config.demo import open_shop
from config.serving import processes
from config.serving.address import PARTS, Address, add_arguments
from config.serving.lock import RestoreIsRunning, as_server
from config.serving.supervisor import StartupError, Supervisor
from config.serving.welcome import READY, addresses, demo_steps, next_steps
from config.settings.environment import PROJECT_ROOT
from inventory.ledger import LedgerError
from inventory.ledger.storage.periods import check_method
from mcp_endpoint.oauth.tokens import issue_token


class Command(BaseCommand):
    help = "Migrate, then run the web server, the Celery workers and beat until stopped."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_arguments(parser)
        parser.add_argument(
            "--demo", action="store_true", help="Serve a demo shop, kept apart from real data."
        )
        parser.add_argument("--workers", type=int, default=1, help="Web processes (1).")
        parser.add_argument("--asgi", action="store_true", help="Serve ASGI instead of WSGI.")
        parser.add_argument("--no-migrate", action="store_true", help="Leave the schema alone.")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["demo"] and not settings.DEMO:
            raise CommandError("Spell out --demo, and run it with manage.py or inventory-mcp.")
        if options["workers"] < 1:
            raise CommandError("--workers must be 1 or more.")
        if errors := [message for message in checks.run_checks() if message.is_serious()]:
            raise CommandError(" ".join(str(errors[0]).split()))
        try:
            with as_server():
                self._serve(options)
        except RestoreIsRunning:
            raise CommandError("A restore is running. Start the server when it ends.") from None

    def _serve(self, options: dict[str, Any]) -> None:
        parts = options["only"] or PARTS
        address = Address(options["host"], options["port"])
        serves_web = "web" in parts
        if serves_web and (obstacle := address.obstacle()):
            raise CommandError(obstacle)
        self._prepare_database(migrate=not options["no_migrate"])

        commands: dict[str, list[str]] = {}
        welcome = []
        if serves_web:
            settings.SERVED_URL_FILE.write_text(settings.PUBLIC_URL)
            welcome = [*addresses(address), *self._first_steps()]
            commands |= processes.web(address, workers=options["workers"], asgi=options["asgi"])
        if "worker" in parts:
            commands |= processes.workers()
        if "beat" in parts:
            commands |= processes.beat()
        connection.close()
        processes.allow_more_open_files()

        with Supervisor(commands, processes.environment(), PROJECT_ROOT) as supervisor:
            try:
                if supervisor.wait_until(lambda: not serves_web or address.answers()):
                    self._say("\n".join(["", *welcome, "", READY]))
            except StartupError as error:
                raise CommandError(error) from None
            supervisor.run()

    def _prepare_database(self, *, migrate: bool) -> None:
        executor = MigrationExecutor(connection)
        pending = executor.migration_plan(executor.loader.graph.leaf_nodes())
        if pending and not migrate:
            raise CommandError("The database is not up to date. Run `migrate` first.")
        if pending and executor.loader.applied_migrations and automatic.is_on():
            self._back_up()
        if pending:
            self._say("Preparing the database...")
        # Also with nothing pending: a start may have been cut short before the groups were made.
        if migrate:
            call_command("migrate", interactive=False, verbosity=0)
        try:
            check_method()
        except LedgerError as error:
            raise CommandError(error) from None

    def _back_up(self) -> None:
        try:
            self._say(f"Backed up to {automatic.take(automatic.BEFORE_MIGRATE)}.")
        except BackupError as error:
            raise CommandError(
                f"The database was not migrated, because its backup failed. {error} "
                "To go on without one, run `migrate`."
            ) from None

    def _first_steps(self) -> Iterable[str]:
        if not settings.DEMO:
            return next_steps()
        passwords = open_shop(settings.DATA_DIR)
        manager = User.objects.filter(username="manager", is_active=True).first()
        if manager is None:
            return next_steps()
        token = issue_token(manager, name="Demo token")
        return demo_steps(passwords, manager.username, token)

    def _say(self, text: str) -> None:
        self.stdout.write(text)
        self.stdout.flush()
