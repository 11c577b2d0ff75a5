"""Upload, preview and confirm in the admin; tests/e2e does it with a browser and a worker."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from inventory import ledger
from inventory.models import Change, Item, Location, UserSite, Via
from inventory.spreadsheets import tasks
from inventory.spreadsheets.models import Upload
from inventory.spreadsheets.uploads import forms, steps
from tests.inventory.admin.pages import signed_in, url
from tests.inventory.spreadsheets.helpers import load, move, stock

COUNT = "Item Code,Name,Location,Qty,Price\nBOLT,Bolt,A-3,47,9\nNUT,Nut,A-3,5,2\n"
BEFORE = {("BOLT", "A-3"): 50}
AFTER = {("BOLT", "A-3"): 47, ("NUT", "A-3"): 5}


@pytest.fixture
def staff(manager):
    load("sku,name,location,quantity\nBOLT,Bolt,A-3,50")
    return signed_in(manager)


@pytest.fixture
def no_worker(monkeypatch):
    """Every upload counts as large, and waits until the test runs its task."""
    monkeypatch.setattr(steps, "IN_REQUEST_BYTES", 0)


def upload(client, content=COUNT, name="count.csv", **options):
    file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
    return client.post(url("import"), {"file": file, **options}, follow=True)


def address(page):
    return page.request["PATH_INFO"]


def confirm(client, page):
    return client.post(address(page), {"approval": page.context["upload"].approval}, follow=True)


def test_a_preview_shows_the_difference_and_changes_nothing(staff):
    page = upload(staff)

    assert "<td>50</td><td>47</td><td>-3</td>" in page.text
    assert "Columns ignored: Price" in page.text
    assert stock() == BEFORE
    assert not Item.objects.filter(sku="NUT").exists()


def test_confirming_twice_imports_once_in_the_managers_name(staff, manager):
    preview = upload(staff)

    confirm(staff, preview)
    move("issue", "BOLT", 7, location="A-3")
    again = confirm(staff, preview)

    assert "The file was imported." in again.text
    assert stock() == AFTER | {("BOLT", "A-3"): 40}
    change = Change.objects.get(user=manager)
    assert (change.via, change.reason) == (Via.IMPORT, "Import of count.csv")
    assert staff.get(url("change_change", change.pk)).status_code == 200


@pytest.mark.parametrize("received", [0, 2], ids=["down", "down and back"])
def test_a_balance_that_moved_after_the_preview_stops_the_import(staff, received):
    preview = upload(staff)
    move("issue", "BOLT", 2, location="A-3")
    if received:
        move("receive", "BOLT", received, location="A-3")

    fresh = confirm(staff, preview)

    assert "Moved: BOLT / A-3" in fresh.text
    assert "this preview is a newer one" in confirm(staff, preview).text
    assert stock() == {("BOLT", "A-3"): 48 + received}
    confirm(staff, fresh)
    assert stock() == AFTER


def test_a_balance_that_the_preview_found_right_is_not_overwritten_unseen(staff):
    preview = upload(staff, COUNT.replace("47", "50"))
    move("issue", "BOLT", 2, location="A-3")

    assert "Moved: BOLT / A-3" in confirm(staff, preview).text
    assert stock() == {("BOLT", "A-3"): 48}


def test_movements_elsewhere_do_not_stop_the_import(staff):
    load("sku,name,location,quantity\nTAPE,Tape,B-1,9")
    preview = upload(staff)
    move("issue", "TAPE", 1, location="B-1")

    confirm(staff, preview)

    assert stock() == AFTER | {("TAPE", "B-1"): 8}


def test_a_refused_file_is_checked_again_with_the_option_that_settles_it(staff):
    refused = upload(staff, "品番,品名,在庫数\nB1,部品①,3".encode("cp932"))
    assert 'href="#id_encoding"' in refused.text

    confirm(staff, staff.post(address(refused), {"encoding": "cp932"}, follow=True))

    assert Item.objects.get(sku="B1").name == "部品①"


def test_every_problem_can_be_downloaded_though_the_page_lists_200(staff):
    page = upload(staff, "sku,name,qty\n" + "".join(f"S{n},x,lots{n}x\n" for n in range(250)))

    assert "the first 200 of 250" in page.text
    assert len(staff.get(f"{address(page)}problems/").text.splitlines()) == 250


@pytest.mark.parametrize("quantity", ["1", "<i>some"], ids=["previewed", "refused"])
def test_a_files_text_stays_text(staff, quantity):
    page = upload(staff, f"sku,name,bin,qty,<i>\n<i>,<i>,<i>,{quantity},x", name="<i>.csv")

    assert "&lt;i&gt;" in page.text
    assert "<i>" not in page.text


def test_a_file_over_the_limit_is_not_stored(staff, monkeypatch):
    monkeypatch.setattr(forms, "MAX_FILE_MB", 0)

    assert "Split it" in upload(staff).text
    assert not Upload.objects.exists()


def test_only_a_manager_imports_and_only_their_own_uploads(staff, clerk, admin_user):
    preview = upload(staff)

    assert upload(signed_in(clerk)).status_code == 403
    assert confirm(signed_in(admin_user), preview).status_code == 404
    assert stock() == BEFORE


def test_a_japanese_user_is_told_of_problems_in_japanese(manager, no_worker):
    client = signed_in(manager, accept_language="ja")
    page = upload(client, "品番,品名,在庫数\nB1,軍手,たくさん")

    tasks.run_upload(page.context["upload"].pk)

    assert "「たくさん」は数値ではありません。" in client.get(address(page)).text


def test_a_worker_does_not_import_for_someone_who_lost_the_permission(staff, manager, no_worker):
    page = upload(staff)
    assert "Waiting for a background worker" in page.text
    tasks.run_upload(page.context["upload"].pk)
    confirm(staff, staff.get(address(page)))
    manager.groups.clear()

    tasks.run_upload(page.context["upload"].pk)

    assert "no longer allowed" in Upload.objects.get().all_problems
    assert stock() == BEFORE


def test_an_upload_that_no_worker_takes_says_so(staff, no_worker):
    page = upload(staff)
    Upload.objects.update(queued_at=timezone.now() - steps.WAIT_FOR_WORKER)

    tasks.sweep()

    assert "No background worker took this file" in staff.get(address(page)).text


@pytest.mark.parametrize(("tries", "status"), [(1, "previewed"), (2, "refused")])
def test_a_run_that_fell_silent_is_tried_once_more(staff, no_worker, tries, status):
    page = upload(staff)
    Upload.objects.update(started_at=timezone.now() - steps.HEARTBEAT_TIMEOUT, tries=tries)

    staff.get(address(page))
    tasks.run_upload(page.context["upload"].pk)

    assert Upload.objects.get().status == status


def test_old_uploads_are_deleted(staff):
    upload(staff, name="old.csv")
    Upload.objects.update(created_at=timezone.now() - steps.KEEP_FOR)
    upload(staff, name="new.csv")

    tasks.sweep()

    assert Upload.objects.get().name == "new.csv"


@pytest.mark.parametrize("format", ["xlsx", "csv", "tsv"])
def test_a_viewers_download_uploads_back_with_nothing_to_import(staff, viewer, format):
    download = signed_in(viewer).get(url("export"), {"format": format})

    page = upload(staff, download.getvalue(), name=download.filename)

    assert page.context["report"].rows == 1
    assert "There is nothing to import" in page.text


def test_staff_without_permissions_cannot_export(viewer):
    viewer.groups.clear()

    assert signed_in(viewer).get(url("export"), {"format": "csv"}).status_code == 403


def test_counts_under_an_unknown_heading_get_a_picker_for_each_column(staff):
    page = upload(staff, "Item Code,Location,Tally\nBOLT,A-3,47")

    assert "No quantity column" in page.text
    assert "already agrees" not in page.text
    assert '<details id="columns" open>' in page.text
    picks = {"column_0": "sku", "column_1": "location", "column_2": "quantity"}
    confirm(staff, staff.post(address(page), picks, follow=True))
    assert stock() == {("BOLT", "A-3"): 47}


@pytest.mark.parametrize("header", ["Ref,Tally", "Ref,Ref", "Ref,", "Item Code,Tally=x+y"])
def test_any_column_can_be_picked(staff, header):
    page = upload(staff, f"March\n{header},Seen\nBOLT,47,yes")
    picks = {"column_0": "sku", "column_1": "quantity"}
    confirm(staff, staff.post(address(page), picks, follow=True))
    assert stock() == {("BOLT", "A-3"): 47}


def test_a_pick_replaces_the_earlier_rule_for_its_column(staff):
    page = upload(staff, "sku,Tally\nBOLT,47", map="Tally=reorder_point")
    picks = {"map": "Tally=reorder_point", "column_0": "sku", "column_1": "quantity"}
    page = staff.post(address(page), picks, follow=True)
    assert page.context["upload"].options["map"] == ["Tally=quantity"]


def test_the_page_says_when_the_import_was_undone(staff, manager):
    page = confirm(staff, upload(staff))
    undo = ledger.undo(page.context["report"].change_id, ledger.Actor(manager)).change

    text = staff.get(address(page)).text

    assert f"undone on {timezone.localtime(undo.at):%Y-%m-%d %H:%M}" in text
    assert "The file was imported." not in text


def test_an_import_of_edits_alone_links_to_its_change(staff):
    page = confirm(staff, upload(staff, "sku,name\nBOLT,Hex bolt"))
    assert url("change_change", Change.log.latest("pk").pk) in page.text


def test_an_old_preview_and_the_export_follow_the_users_sites(staff, manager):
    page = upload(staff)
    UserSite.objects.create(user=manager, location=Location.objects.create(code="OSAKA"))

    assert "<td>50</td>" not in staff.get(address(page)).text
    assert "Your sites (OSAKA)" in confirm(staff, page).text
    assert b"A-3" not in staff.get(url("export"), {"format": "csv"}).getvalue()
    elsewhere = {"format": "csv", "location": Location.objects.get(code="A-3").pk}
    assert "A-3" not in staff.get(url("export"), elsewhere).text
    assert stock() == BEFORE
