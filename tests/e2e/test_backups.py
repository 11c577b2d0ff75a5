"""docs/backups.md, followed on real servers and both databases."""

import gzip
import os
import signal
import sqlite3
import subprocess
import time
import zipfile
from contextlib import ExitStack, closing, suppress
from itertools import count

import httpx2
import psycopg
import pytest

from tests.e2e.callers import insist, repeating
from tests.e2e.manual import blocks, follow, owned_database
from tests.e2e.warehouse import DATABASES, NO_RATE_LIMIT, Warehouse, line
from tests.released import RELEASES
from tests.servers import wait_for

[BACK_UP] = blocks("Back up", "sh", page="backups")
[RESTORE] = blocks("Restore", "sh", page="backups")
SIGN_IN = """
    from django.contrib.auth.models import User
    from django.test import Client
    User.objects.filter(username="manager").update(is_staff=True)
    browser = Client()
    browser.force_login(User.objects.get(username="manager"))
    print(browser.session.session_key)
"""


@pytest.fixture(params=DATABASES)
def database(request):
    return request.param


@pytest.fixture
def warehouse(make_product, database):
    return Warehouse(make_product(postgres=database == "postgresql", env=NO_RATE_LIMIT))


@pytest.fixture
def new_machine(make_product, database):
    """An empty folder and, for PostgreSQL, an empty database whose owner is no superuser."""
    with ExitStack() as stack:
        env = (
            {"DATABASE_URL": stack.enter_context(owned_database())} if database != "sqlite" else {}
        )
        yield stack.enter_context(make_product(empty=True, env=env))


def refusal(product, *arguments):
    done = product.run(*arguments, check=False)
    assert done.returncode == 1, done.stdout
    [message] = done.stderr.splitlines()
    return message


def execute(warehouse, statement):
    with closing(warehouse.connect()) as database:
        database.execute(statement)
        database.commit()


def marker(warehouse):
    return warehouse.rows("SELECT name FROM inventory_location WHERE code = 'SHOP'")[0][0]


def set_marker(warehouse, name):
    execute(warehouse, f"UPDATE inventory_location SET name = '{name}' WHERE code = 'SHOP'")


def test_a_backup_under_8_writers_restores_on_a_new_machine(warehouse, new_machine):
    old, acknowledged = warehouse.product, set()
    server = warehouse.serve()
    warehouse.stock(1000, "BOLT")
    session = old.python(SIGN_IN)
    receipt = {"lines": [line("receive", "BOLT", 7, "SHOP")]}
    code = warehouse.caller().tool("update_inventory", **receipt).data["confirmation"]

    def write(number, caller, turn):
        reference = f"stream-{number}-{turn}"
        via = "rest" if number % 2 else "mcp"
        assert caller.change(via, reference, [line("receive", "BOLT")]).kind == "ok"
        acknowledged.add(reference)

    with repeating(warehouse.callers(8), write):
        wait_for(lambda: len(acknowledged) >= 16, "some writes")
        before = acknowledged.copy()
        follow(old, BACK_UP)
    assert "in use" in refusal(old, "restore", old.folder / "backup.zip")
    server.kill()
    file = (old.folder / "backup.zip").rename(new_machine.folder / "backup.zip")
    assert file.stat().st_mode & 0o777 == 0o600

    new_machine.env["PUBLIC_URL"] = old.env["PUBLIC_URL"]
    assert "1 items, last change #" in follow(new_machine, RESTORE)

    warehouse.product, warehouse.servers = new_machine, []
    server = warehouse.serve()
    assert before <= {row[0] for row in warehouse.rows("SELECT reference FROM inventory_change")}
    confirmed = insist(warehouse.caller().tool, "update_inventory", **receipt, confirmation=code)
    assert confirmed.kind == "ok"
    assert warehouse.item("BOLT")["on_hand"] >= 1007 + len(before)
    assert httpx2.get(f"{server.url}/admin/", cookies={"sessionid": session}).status_code == 200
    server.stop()


def test_a_bad_file_changes_nothing_and_a_good_one_can_be_taken_back(warehouse, database):
    product, folder = warehouse.product, warehouse.product.folder
    with pytest.raises(AssertionError, match="There is no file"):
        follow(product, RESTORE)
    follow(product, BACK_UP + BACK_UP)
    execute(
        warehouse, "INSERT INTO django_migrations VALUES (9999, 'inventory', '9999', '2099-01-01')"
    )
    product.run("backup", folder / "newer")
    execute(warehouse, "DELETE FROM django_migrations WHERE id = 9999")
    set_marker(warehouse, "Later")

    whole = (folder / "backup.zip").read_bytes()
    with zipfile.ZipFile(folder / "backup.zip") as archive:
        plain = archive.read(archive.namelist()[1])
    contents = {"empty": b"", "cut": whole[:-200], "cut-plain": plain[: len(plain) * 9 // 10]}
    for name, content in contents.items():
        (folder / name).write_bytes(content)
    with closing(sqlite3.connect(folder / "foreign")) as foreign:
        foreign.execute("CREATE TABLE recipes (name)")
    reasons = {
        "empty": "is empty",
        "cut": "cut short",
        "cut-plain": "cannot be restored",
        "foreign": "not an inventory database" if database == "sqlite" else "a backup of SQLite",
        "newer": "newer release",
    }
    if database == "sqlite":
        (folder / "partial").write_bytes(plain)
        with closing(sqlite3.connect(folder / "partial")) as partial:
            partial.execute("DROP TABLE inventory_hold")
        reasons["partial"] = "inventory_hold"
    for name, reason in reasons.items():
        assert reason in refusal(product, "restore", folder / name)
    assert "not a backup" in refusal(product, "backup", folder / "foreign")
    assert marker(warehouse) == "Later"

    said = follow(product, RESTORE)
    assert marker(warehouse) == "Shop"
    [kept] = (file for file in (folder / "data/backups").iterdir() if f"{file}" in said)
    product.run("restore", kept)
    assert marker(warehouse) == "Later"


def test_a_kill_at_any_step_leaves_a_usable_database_and_the_earlier_backup(warehouse):
    product = warehouse.product
    file = product.folder / "backup.zip"
    product.run("backup", file)

    def kill_at(command, step):
        """Kill the command once it has made this many files. False if it ended first."""
        earlier = set(product.folder.glob("**/.inventory-backup-*/*"))
        made = set()
        with subprocess.Popen(
            [*product.program, command, file], env=product.env, start_new_session=True
        ) as process:
            while len(made) < step and process.poll() is None:
                with suppress(FileNotFoundError):
                    found = set(product.folder.glob("**/.inventory-backup-*/*")) - earlier
                    made |= {each for each in found if "sqlite3-" not in each.name}
                time.sleep(0.002)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        return process.returncode == -signal.SIGKILL

    assert kill_at("backup", 1)
    kill_at("backup", 2)
    for step in count(2):
        set_marker(warehouse, "Later")
        if not kill_at("restore", step):
            break
        assert marker(warehouse) in ("Later", "Shop")
    assert step > 3
    assert marker(warehouse) == "Shop"


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_hand_made_backup_of_a_release_restores_over_newer_data(warehouse, database, release):
    product = warehouse.product
    file = product.folder / "hand-made"
    if database == "sqlite":
        source = product.folder / "released.sqlite3"
        source.write_bytes(gzip.decompress((release / "sqlite3.gz").read_bytes()))
        subprocess.run(["sqlite3", source, f"VACUUM INTO '{file}'"], check=True)
    else:
        with owned_database() as url:
            with psycopg.connect(url) as released:
                released.execute(gzip.decompress((release / "postgresql.sql.gz").read_bytes()))
            subprocess.run(["pg_dump", "--format=custom", f"--file={file}", url], check=True)

    said = product.run("restore", file).stdout

    assert "no secret key" in said
    assert warehouse.rows("SELECT count(*) FROM inventory_item WHERE sku = 'GLV-100'") == [(1,)]
    product.run("migrate", "--check")


def test_a_damaged_database_is_kept_and_replaced(make_product):
    warehouse = Warehouse(make_product())
    product = warehouse.product
    follow(product, BACK_UP)
    (product.folder / "data/inventory.sqlite3").write_bytes(b"damaged" * 1000)
    assert "damaged" in refusal(product, "backup", product.folder / "backup.zip")

    follow(product, RESTORE)

    assert marker(warehouse) == "Shop"
    [kept] = product.folder.glob("data/backups/*.damaged/inventory.sqlite3")
    assert kept.read_bytes().startswith(b"damaged")


def test_a_backup_in_the_wrong_environment_is_refused(new_machine):
    assert "no inventory database" in refusal(new_machine, "backup", new_machine.folder / "b.zip")
    assert not (new_machine.folder / "b.zip").exists()


def test_serve_backs_up_before_it_migrates_and_then_each_day(make_product, tmp_path):
    product = make_product(env={"BACKUP_DIR": str(tmp_path / "elsewhere")})
    released = gzip.decompress((RELEASES[0] / "sqlite3.gz").read_bytes())
    (product.folder / "data/inventory.sqlite3").write_bytes(released)
    nowhere = {"BACKUP_DIR": f"{__file__}/backups"}
    stopped = product.run("serve", f"--port={product.port}", env=nowhere, check=False)
    assert "was not migrated" in stopped.stderr

    server = product.serve()

    [before] = tmp_path.glob("elsewhere/before-migrate-*.zip")
    assert str(before) in server.output
    wait_for(lambda: list(tmp_path.glob("elsewhere/daily-*.zip")), "the daily backup")
