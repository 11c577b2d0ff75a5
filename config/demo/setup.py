import json
import secrets
from pathlib import Path

from django.contrib.auth.models import Group, User
from django.db import transaction

from config.demo.approvals import ask_to_discard_helmets
from config.demo.catalog import create_catalog
from config.demo.history import History

GROUPS = {"admin": None, "manager": "Manager", "clerk": "Clerk", "viewer": "Viewer"}


def open_shop(folder: Path) -> dict[str, str]:
    """Fill the database unless it has users, and return the passwords that they were given.

    The passwords are kept in `folder`, so that each start can show them.
    """
    record = folder / "passwords.json"
    with transaction.atomic():
        if not User.objects.exists():
            passwords = {name: secrets.token_hex(8) for name in GROUPS}
            users = {name: _create_user(name, password) for name, password in passwords.items()}
            History(create_catalog(), clerk=users["clerk"], manager=users["manager"]).play()
            ask_to_discard_helmets(users["clerk"])
            record.touch(mode=0o600)
            record.write_text(json.dumps(passwords))
    return json.loads(record.read_text()) if record.exists() else {}


def _create_user(name: str, password: str) -> User:
    group = GROUPS[name]
    user = User.objects.create_user(name, password=password, is_staff=True, is_superuser=not group)
    if group:
        user.groups.add(Group.objects.get(name=group))
    return user
