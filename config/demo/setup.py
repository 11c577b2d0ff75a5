import json
import secrets
from pathlib import Path

from django.contrib.auth.models import Group, User
from django.db import transaction
from django.utils import timezone

from config.demo.approvals import ask_to_discard_helmets
from config.demo.catalog import create_catalog
from config.demo.history import History
from config.demo.warehouse import Warehouse
from inventory import ledger
from inventory.ledger.storage.periods import end_of_month_before
from inventory.models import Location

_WITHOUT_COSTS = "Clerk without costs"
GROUPS = {
    "admin": None,
    "manager": "Manager",
    "clerk": "Clerk",
    "viewer": "Viewer",
    "osaka": _WITHOUT_COSTS,
}


def open_shop(folder: Path) -> dict[str, str]:
    """Fill the database unless it has users, and return the passwords that they were given.

    The passwords are kept in `folder`, so that each start can show them.
    """
    record = folder / "passwords.json"
    with transaction.atomic():
        if not User.objects.exists():
            _create_group_without_costs()
            passwords = {name: secrets.token_hex(8) for name in GROUPS}
            users = {name: _create_user(name, password) for name, password in passwords.items()}
            History(create_catalog(), clerk=users["clerk"], manager=users["manager"]).play()
            Warehouse(clerk=users["osaka"], manager=users["manager"]).play()
            users["osaka"].inventory_sites.create(location=Location.objects.get(code="OSAKA"))
            ask_to_discard_helmets(users["clerk"])
            _close_the_month_before_last(users["manager"])
            record.touch(mode=0o600)
            record.write_text(json.dumps(passwords))
    return json.loads(record.read_text()) if record.exists() else {}


def _close_the_month_before_last(manager: User) -> None:
    """Last month is left for a visitor to close."""
    last_month = end_of_month_before(timezone.localdate())
    ledger.close_month(end_of_month_before(last_month), ledger.Actor(manager))


def _create_group_without_costs() -> None:
    permissions = Group.objects.get(name="Clerk").permissions.exclude(codename="view_cost")
    Group.objects.create(name=_WITHOUT_COSTS).permissions.set(permissions)


def _create_user(name: str, password: str) -> User:
    group = GROUPS[name]
    user = User.objects.create_user(name, password=password, is_staff=True, is_superuser=not group)
    if group:
        user.groups.add(Group.objects.get(name=group))
    return user
