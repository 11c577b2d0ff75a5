"""A real server whose database cannot grow."""

import re

import httpx2

from tests.e2e.warehouse import Warehouse

# SQLite then fails as on a full disk. It raises a limit that is too low to the present size.
SETTINGS = """
from config.settings import *
DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA max_page_count=1"
"""
# Each sign-in then needs more room than any page has left.
LARGE_SESSIONS = """
    CREATE TRIGGER ballast AFTER INSERT ON django_session BEGIN
    UPDATE django_session SET session_data = zeroblob(9000000); END
"""


def test_programs_people_and_monitors_are_told_that_storage_is_full(make_product, tmp_path):
    (tmp_path / "full.py").write_text(SETTINGS)
    product = make_product()
    warehouse = Warehouse(product)
    product.user("boss", "Manager")
    warehouse.rows(LARGE_SESSIONS)
    server = warehouse.serve(env={"PYTHONPATH": str(tmp_path), "DJANGO_SETTINGS_MODULE": "full"})
    assert server.health()["storage"] == "ok"

    caller = warehouse.caller("manager")
    for number in range(2000):
        item = {"sku": f"S{number}", "name": "Bolt", "notes": "x" * 4000}
        if (answer := caller.rest("items/", item)).kind != "ok":
            break
    assert "storage is full" in answer.text
    assert (server.health()["status"], server.health()["storage"]) == ("degraded", "full")
    assert "storage is full" in caller.tool("save_item", **item, create=True).text
    assert caller.rest("items/").kind == "ok"

    with httpx2.Client(base_url=server.url, headers={"Accept": "text/html"}) as browser:
        csrf = re.search(r'"csrfmiddlewaretoken" value="(\w+)"', browser.get("/admin/login/").text)
        form = {"username": "boss", "password": "boss-password", "csrfmiddlewaretoken": csrf[1]}
        page = browser.post("/admin/login/", data=form)
    assert (page.status_code, page.headers["Content-Type"]) == (503, "text/html; charset=utf-8")
    assert "storage is full" in page.text
