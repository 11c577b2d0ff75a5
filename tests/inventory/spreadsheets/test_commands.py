import io
import os
import sys

import pytest
from django.core.management import CommandError, call_command

from inventory.models import Change, Item

from .helpers import load, stock

pytestmark = pytest.mark.django_db


@pytest.fixture
def run_import(tmp_path, capsys):
    def run(content, *arguments, **options):
        path = tmp_path / "stock.csv"
        path.write_text(content, "utf-8")
        call_command("import_inventory", path, *arguments, **options)
        return capsys.readouterr().out

    return run


def test_the_command_says_what_it_read_ignored_and_changed(run_import, manager):
    output = run_import("Item Code,name,Qty,Price\nB-1,Bolt,12,9", "--user", "manager")
    change = Change.objects.get()
    assert (change.user, change.reason) == (manager, "Import of stock.csv")
    for line in ("Item Code as sku", "ignored: Price", "New items: 1", f"change {change.pk}."):
        assert line in output


def test_a_dry_run_lists_the_changes_and_makes_none(run_import):
    assert "B-1  MAIN    0 -> 12 (+12)" in run_import("sku,name,qty\nB-1,Bolt,12", "--dry-run")
    assert not Item.objects.exists()


def test_each_problem_names_the_option_that_settles_it(run_import):
    content = "Ref;name;qty;lot;expiry\nA;a;1,234;L;03/04/2027\nA;b;1;L;\nA;b;1;L;"
    with pytest.raises(CommandError) as error:
        run_import(content, "--map", "Ref=sku")
    settle = ["--decimal-mark=point", "--date-order=dmy", "--on-conflict=last", "--sum-duplicates"]
    for option in settle:
        assert option.partition("=")[0] in str(error.value)
    run_import(content, "--map", "Ref=sku", *settle)
    assert stock() == {("A", "MAIN", "L"): 1236}


def test_only_a_user_who_may_import_can_be_named(run_import, clerk):
    with pytest.raises(CommandError, match="Name a Manager"):
        run_import("sku,name\nA,a", "--user", "clerk")


def test_a_terminal_gets_a_progress_bar(run_import, monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    run_import("sku,name\nA,a")
    assert "Saving" in terminal.getvalue()


def test_a_terminal_that_has_only_ascii_does_not_fail_the_import(run_import):
    terminal = io.TextIOWrapper(io.BytesIO(), "ascii")
    run_import("商品コード,品名\nA,a", stdout=terminal)
    assert Item.objects.exists()


def test_output_that_nobody_reads_any_more_is_dropped_quietly(run_import):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        run_import("sku,name\nA,a", stdout=pipe)
    assert Item.objects.exists()


@pytest.mark.parametrize(
    ("command", "name", "cause"),
    [
        ("import_inventory", "missing.csv", "No such file"),
        ("import_inventory", "", "directory"),
        ("export_inventory", "missing/stock.csv", "No such file"),
        ("export_inventory", "stock.pdf", ".xlsx, .csv or .tsv"),
    ],
)
def test_a_bad_path_gets_a_clear_error(tmp_path, command, name, cause):
    with pytest.raises(CommandError, match=cause):
        call_command(command, tmp_path / name)


@pytest.mark.parametrize("name", ["stock.csv", "STOCK.XLSX"])
def test_what_one_command_writes_the_other_reads(tmp_path, capsys, name):
    load("sku,name,qty\n004217,Bolt,12")
    call_command("export_inventory", tmp_path / name)
    call_command("import_inventory", tmp_path / name)
    assert capsys.readouterr().out.endswith("Nothing to change.\n")


def test_a_failed_export_leaves_the_earlier_file(tmp_path):
    load("sku,name\nA,Café")
    path = tmp_path / "stock.csv"
    path.write_text("earlier")
    with pytest.raises(CommandError, match="--encoding"):
        call_command("export_inventory", path, encoding="cp932")
    assert path.read_text() == "earlier"


def test_a_file_with_no_quantity_column_says_so(run_import):
    assert "No quantity column" in run_import("sku,name,Tally\nA,a,5")
    assert "Total quantity of the file's items: 0 -> 1,500" in run_import("sku,qty\nA,1500")
