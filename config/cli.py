"""`manage.py` in a checkout, `inventory-mcp` once installed."""

import os
import sys

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line
from django.db import OperationalError, ProgrammingError

from config.serving.address import default_public_url
from mcp_endpoint import storage_is_full


def main() -> None:
    if sys.platform == "win32":
        sys.exit("This needs Linux or macOS. On Windows, install it in WSL: run `wsl --install`.")
    argv = sys.argv.copy()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    # Any command takes --demo. It decides where the data is, so it is read before the settings.
    if "--demo" in argv:
        argv.remove("--demo")
        os.environ["INVENTORY_DEMO"] = "1"
    os.environ["INVENTORY_PROCESS"] = "server" if argv[1:2] == ["mcp_stdio"] else "command"
    if argv[1:2] == ["serve"] and not os.environ.get("PUBLIC_URL"):
        os.environ["PUBLIC_URL"] = default_public_url(argv[2:])
    try:
        settings.INSTALLED_APPS  # noqa: B018 (Django would put off a bad setting's error)
        execute_from_command_line(argv)
    except (ImproperlyConfigured, OperationalError, ProgrammingError) as error:
        if "--traceback" in argv:
            raise
        sys.exit(_one_line(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _one_line(error: Exception) -> str:
    cause = str(error).partition("\n")[0]
    if isinstance(error, ImproperlyConfigured):
        return cause
    if storage_is_full(error):
        return f"Nothing was saved, because storage is full ({cause}). Make room on the disk."
    return f"The database failed: {cause}. Check DATABASE_URL, and that `migrate` has run."
