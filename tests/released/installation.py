"""Uses an installation as people would, and notes what they hold and what they were told.

`record` runs inside a checkout of the release, so `tests` there means the release's own helpers.
"""

import json
import os
from pathlib import Path

ENVIRONMENT = {
    "SECRET_KEY": "only-for-the-recorded-release-" + "0123456789abcdef" * 2,
    "PUBLIC_URL": "http://localhost",
    "TIME_ZONE": "Asia/Tokyo",
    "ESA_API_TOKEN": "stand-in-token-5f1c9a7e",
    "ESA_TEAMS": "acme",
}
SHEET = "sku,name,location,quantity\nUP-1,アップロード品,A-1,47\n"
READS = [
    ("search_inventory", {"query": "けーぶる"}),
    ("search_inventory", {"query": "glove"}),
    *(("get_item", {"sku": sku}) for sku in ("GLV-100", "DRK-TEA", "COF-BLD", "SAF-420", "004217")),
    ("list_movements", {"limit": 20}),
    ("list_movements", {"action": "count"}),
    ("stock_report", {"kind": "location", "location": "A-1"}),
    *(
        ("stock_report", {"kind": kind})
        for kind in ("reorder", "expiring", "location", "holds", "valuation", "top_movers", "idle")
    ),
]
ROUTES = ["items/?limit=3", "locations/", "changes/?limit=5", "changes/20/", "holds/", "summary/"]


def receipt(quantity):
    line = {"action": "receive", "sku": "TOL-WRN", "quantity": quantity, "location": "A-1"}
    return {"lines": [line], "reference": f"DN-{quantity}"}


def record(target):
    import surface
    from django.conf import settings
    from django.contrib.auth.models import User
    from django.db import connection
    from django.test import Client
    from django.utils import timezone

    from config.demo import open_shop
    from mcp_endpoint.oauth.tokens import issue_token
    from tests.mcp_endpoint.oauth.host import Host

    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "testserver"]
    open_shop(Path(os.environ["INVENTORY_DATA_DIR"]))
    manager = User.objects.get(username="manager")
    host = Host(User.objects.get(username="clerk"))
    host.register()
    held = {
        "client_id": host.client_id,
        "oauth": host.connect("write"),
        "mcp_token": issue_token(manager, days=3650),
        "api_token": issue_token(manager, audience="api", days=3650),
    }
    rest = Client(headers={"Authorization": f"Bearer {held['api_token']}"})
    _configure(AUDIT_FLUSH_SECONDS=0, JOB_RUNNER="inline")
    mcp = _mcp(held["mcp_token"])
    surface_now = surface.describe(Path.cwd(), mcp)

    held |= _write(mcp, rest) | _upload(manager) | _use_esa(mcp, rest, held["mcp_token"])
    held["tool_answers"] = [[tool, given, _data(mcp.call(tool, **given))] for tool, given in READS]
    held["rest_answers"] = {route: rest.get(f"/api/v1/{route}").json() for route in ROUTES}
    with connection.cursor() as cursor:
        held["rows"] = {
            table: cursor.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
            for table in connection.introspection.django_table_names(only_existing=True)
        }
    held["rows"] = dict(sorted(held["rows"].items()))
    held["recorded_at"] = timezone.now().isoformat()
    for name, content in {"held.json": held, "surface.json": surface_now}.items():
        Path(target, name).write_text(_one_entry_a_line(content), encoding="utf-8")


def _write(mcp, rest):
    code = _data(mcp.call("update_inventory", **receipt(3)))["confirmation"]
    applied = _data(mcp.call("update_inventory", **receipt(3), confirmation=code))
    key = {"Idempotency-Key": "delivery-5"}
    created = rest.post("/api/v1/changes/", receipt(5), "application/json", headers=key)
    assert created.status_code == 201, created.content
    writes = {
        "update_inventory": receipt(7),
        "hold_stock": {"action": "reserve", "lines": [{"sku": "SAF-500", "quantity": 1}]},
        "save_item": {"sku": "SAF-500", "notes": "棚の上段"},
        "undo_change": {"change_id": created.json()["change_id"]},
    }
    return {
        "applied": {"code": code, "result": applied["result"]},
        "idempotent": created.json(),
        "previews": {
            tool: [given, _data(mcp.call(tool, **given))] for tool, given in writes.items()
        },
    }


def _upload(manager):
    from django.core.files.uploadedfile import SimpleUploadedFile
    from django.test import Client

    browser = Client()
    browser.force_login(manager)
    file = SimpleUploadedFile("count.csv", SHEET.encode())
    page = browser.post("/admin/inventory/item/import/", {"file": file})
    assert page.status_code == 302, page.content
    return {"session": browser.session.session_key, "upload_url": page["Location"]}


def _use_esa(mcp, rest, token):
    from tests import task_wire

    post = _data(mcp.call("get_esa_post", post_number=1))
    search = _data(mcp.call("search_esa_posts", query="box"))
    # No worker is running, so these jobs stay queued.
    _configure(JOB_RUNNER="celery")
    assert rest.get("/api/v1/esa/search/?query=tape").status_code == 202
    call = {"name": "get_esa_post", "arguments": {"post_number": 2}}
    headers, body = task_wire.request(token, "tools/call", call, tasks=True)
    task = rest.post("/mcp", body, "application/json", headers=headers).json()["result"]
    return {"esa_post": post, "esa_search": search, "task_id": task["taskId"]}


def _configure(**options):
    from django.conf import settings
    from django.test import override_settings

    override_settings(MCP_ENDPOINT=settings.MCP_ENDPOINT | options).enable()


def _mcp(token):
    from mcp_endpoint.testing import MCPClient

    return MCPClient(None, headers={"Authorization": f"Bearer {token}"})


def _data(result):
    assert not result.is_error, result.text
    return result.data


def _one_entry_a_line(content):
    entries = (json.dumps({key: value}, ensure_ascii=False)[1:-1] for key, value in content.items())
    return "{\n" + ",\n".join(entries) + "\n}\n"
