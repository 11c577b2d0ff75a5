"""A user's sites and `view_cost` bind every tool, resource, prompt, completion and route.

Every name and figure that a user may not see is a marker, which no answer may contain.
"""

import json
import re
from urllib.parse import urlencode

import pytest
from django.contrib.auth.models import Group, Permission

from inventory import ledger
from inventory.api.urls import urlpatterns
from inventory.ledger.books import GROUPINGS
from inventory.models import Change, Hold, Location, UserSite
from inventory.reports import KINDS
from mcp_endpoint.testing import MCPClient, MCPRefusal
from tests.inventory.api.conftest import columns, line, rest_client
from tests.inventory.stockroom import SYSTEM, day, move, open_stockroom, stock
from tests.inventory.wholesaler import open_wholesaler, order

# Tokyo's names, and the totals that include its stock.
TOKYO = r"TOKYO|東京|TK-1|\bT3\b|DN-TK|SO-TK|PO-TK|Edo Shoten|\b(500|489|765|776)\b"
# The costs, and what 1, 5, 60 and 276 are worth.
COSTS = r"\b(324|317|1000|1620|19440|89424)\b|(_cost|[\s\"_]value)\"?(: ?(-?\d|null)| \|)"


@pytest.fixture(autouse=True)
def stockroom(large_ids):
    open_stockroom()
    open_wholesaler()
    ledger.save_item("TEA", {"reorder_point": 900, "unit_cost": 317}, actor=SYSTEM)
    ledger.save_item("TEA", {"unit_cost": 324}, actor=SYSTEM)
    for site, name, party in [("OSAKA", "OS", "Sato"), ("TOKYO", "TK", "Edo Shoten")]:
        order("reserve", f"SO-{name}", 5, location=site, party=party)
        lines = [ledger.HoldLine("TEA", 7, unit_cost=317)]
        ledger.hold("expect", lines, SYSTEM, reference=f"PO-{name}", location=site, party=party)
    ledger.apply([ledger.Line("issue", "TEA", 11, "TK-1")], SYSTEM, party="Edo Shoten")
    ledger.save_location("TK-1", {"name": "東京 dock"}, SYSTEM)


@pytest.fixture
def osaka(manager):
    UserSite.objects.create(user=manager, location=Location.objects.get(code="OSAKA"))
    return manager


@pytest.fixture
def costless(manager):
    view_cost = Permission.objects.get(codename="view_cost")
    Group.objects.get(name="Manager").permissions.remove(view_cost)
    return manager


def tea(action, quantity, location=None, **more):
    return {"lines": [line(action, quantity, location, sku="TEA", **more)]}


def calls():
    """Each tool's calls, with its route. Some are mistakes, since errors list what exists."""
    needs = {"pick": {"reference": "SO-OS"}, "trace": {"sku": "TEA", "lot": "T1"}}
    reports = [
        *({"kind": kind, "limit": 50, **needs.get(kind, {})} for kind in KINDS),
        *({"kind": kind, "sku": "TEA"} for kind in ("reorder", "location", "valuation", "changes")),
        *({"kind": kind, "as_of": str(day(0))} for kind in ("location", "valuation")),
        *({"kind": kind, "reference": "SO"} for kind in ("holds", "order", "pick")),
        *({"kind": "flow", "group_by": each, "sort": "received"} for each in GROUPINGS),
        {"kind": "flow", "sort": "closing_value"},
        {"kind": "location", "location": "OSAKA", "as_of": str(day(0))},
        {"kind": "order", "reference": "PO-OS"},
        {"kind": "expiring", "within_days": 999},
        {"kind": "location", "location": "OSAKA"},
        {"kind": "location", "location": "TK"},
        {"kind": "holds", "party": "Edo"},
        {"kind": "trace", "sku": "TEA", "lot": "T"},
        {"kind": "valuation", "limit": 1},
    ]
    receipts = Change.log.filter(reference__startswith="DN").values_list("pk", flat=True)
    reprices = [{"change_id": pk, "unit_cost": 330} for pk in [*receipts, 999]]
    changes = [
        *(tea("issue", 5, "O-1"), tea("issue", 9999), tea("receive", 1), tea("count", 1)),
        *(tea("issue", 1, "O-1", hold_id=999), tea("receive", 1, "O-1"), tea("issue", 1, "TK")),
        *({"fulfil": reference} for reference in ("SO-OS", "SO")),
        {**tea("issue", 9999, "O-1"), "occurred_on": str(day(-1))},
        {**tea("receive", 1, "O-2", lot="T1"), "occurred_on": str(day(-1))},
        *({"lines": [{"action": "reprice", "sku": "TEA", **each}]} for each in reprices),
        {"lines": [{"action": "block", "sku": "TEA", "lot": "T"}]},
    ]
    holds = [
        {"action": "reserve", "lines": [{"sku": "TEA", "quantity": 9999}]},
        {"action": "release", "reference": "SO"},
        {"action": "release", "lines": [{"sku": "TEA"}]},
        {"action": "update", "reference": "PO-OS", "due_on": str(day(3))},
    ]
    items = [{"sku": "TEA", "unit": "bag"}, {"items": [{"sku": "TEA", "notes": "Keep dry"}]}]
    locations = [{"code": "O-1", "name": "Door"}, {"code": "TK"}, {"code": "O-1", "parent": "TK"}]
    ids = Change.log.order_by("-id").values_list("pk", flat=True)
    return {
        "search_inventory": ("search/", [{"query": "tea"}]),
        "get_item": ("items/{sku}/", [{"sku": "TEA"}]),
        "stock_report": ("reports/{kind}/", reports),
        "list_movements": ("movements/", [{}, {"location": "TK"}, {"party": "Edo"}]),
        "undo_change": ("changes/{change_id}/undo/", [{"change_id": pk} for pk in ids]),
        "update_inventory": ("changes/", changes),
        "hold_stock": ("holds/", holds),
        "save_item": ("save-item/", items),
        "save_location": ("save-location/", locations),
    }


def answers_over_mcp(user):
    host = MCPClient(user)
    assert calls().keys() == {name for name in host.tools() if "esa" not in name}
    for tool, (_route, each) in calls().items():
        for arguments in each:
            result = host.call(tool, **arguments)
            yield (tool, arguments), f"{result.text} {json.dumps(result.data, ensure_ascii=False)}"
    for uri in ("summary", "items/TEA", "locations/OSAKA", "locations/TK"):
        try:
            yield uri, host.read(f"inventory://{uri}")
        except MCPRefusal as refusal:
            yield uri, refusal.message
    for owner, argument in [
        ("inventory://items/{sku}", "sku"),
        ("inventory://locations/{code}", "code"),
        ("stocktake", "location"),
        ("reorder_review", "supplier"),
    ]:
        yield owner, str(host.complete(owner, argument, "t"))
    for prompt in host.request("prompts/list")["prompts"]:
        arguments = {each["name"]: "O-1" for each in prompt["arguments"]}
        yield prompt["name"], host.prompt(prompt["name"], **arguments)


def answers_over_rest(user):
    api, routes = rest_client(user), set()

    def send(method, path, body=None):
        response = getattr(api, method)(f"/api/v1/{path}", body)
        routes.add(response.resolver_match.url_name)
        return (method, path, body), response.text

    for path in ("summary/", "items/", "holds/", "changes/", "locations/", "locations/OSAKA/"):
        yield send("get", path)
    for pk in Change.log.values_list("pk", flat=True):
        yield send("get", f"changes/{pk}/")
    yield send("patch", "items/TEA/", {"notes": "Keep cool"})
    yield send("patch", "locations/TK/", {"name": "Dock"})
    # The undos come last, so that the other calls still find their stock.
    for tool, (route, each) in sorted(calls().items(), key=lambda pair: pair[0] == "undo_change"):
        for arguments in each:
            path = route.format(**arguments)
            rest = {name: value for name, value in arguments.items() if f"{{{name}}}" not in route}
            if tool.startswith(("search", "get", "stock", "list")):
                yield send("get", f"{path}?{urlencode(rest)}")
            else:
                yield send("post", path, rest)
    yield send("get", "events/")
    assert routes == {pattern.name for pattern in urlpatterns} - {"schema", "docs", None}


def leaks(answers, markers):
    # A time of day, a code or a cursor may contain any digits.
    noise = r'T\d\d:[\d:]+|"?(next_cursor|confirmation)"?[:=] ?"?[\w:-]+'
    texts = ((asked, re.sub(noise, "", text)) for asked, text in answers)
    return [(asked, found[0]) for asked, text in texts if (found := re.search(markers, text))]


@pytest.mark.parametrize("answers", [answers_over_mcp, answers_over_rest])
class TestEveryAnswer:
    def test_shows_nothing_of_another_site(self, osaka, answers):
        assert leaks(answers(osaka), TOKYO) == []
        assert stock("TEA")["TK-1/T3"] == 489

    def test_shows_no_cost_without_view_cost(self, costless, answers):
        assert leaks(answers(costless), COSTS) == []

    def test_shows_both_to_a_user_who_may_see_them(self, manager, answers):
        given = list(answers(manager))
        assert len(leaks(given, TOKYO)) > 20
        assert len(leaks(given, COSTS)) > 15


def test_figures_and_totals_are_those_of_the_users_site(osaka):
    host = MCPClient(osaka)
    item = host.call("get_item", sku="TEA").data
    assert columns([item], "on_hand", "available", "on_order") == [(276, 271, 7)]
    assert host.call("search_inventory", query="green").data["results"][0]["available"] == 271
    valuation = host.call("stock_report", kind="valuation").data
    assert (valuation["totals"]["value"], valuation["note"][-23:]) == (
        89424,
        "Only your sites: OSAKA.",
    )
    assert rest_client(osaka).get("/api/v1/summary/").json()["units"] == 276


def test_nothing_can_be_changed_in_another_site(osaka):
    host = MCPClient(osaka)
    hold = Hold.objects.get(reference="SO-TK")
    for tool, arguments in [
        ("update_inventory", tea("issue", 1, "TK-1")),
        ("update_inventory", tea("issue", 1, "O-1", hold_id=hold.pk)),
        ("update_inventory", {"fulfil": "SO-TK"}),
        ("hold_stock", {"action": "release", "lines": [{"hold_id": hold.pk}]}),
        ("save_location", {"code": "TK-1", "sellable": False}),
        ("save_location", {"code": "O-1", "parent": "TOKYO"}),
        ("undo_change", {"change_id": Change.objects.latest("id").pk}),
    ]:
        assert host.call(tool, **arguments).is_error, (tool, arguments)


def test_a_recall_can_be_started_but_not_ended_for_another_site(osaka):
    host, api = MCPClient(osaka), rest_client(osaka)
    block, unblock = ({"action": each, "sku": "TEA", "lot": "T1"} for each in ("block", "unblock"))
    move("receive", 3, "TK-1", sku="TEA", lot="T1")
    assert api.post("/api/v1/changes/", {"lines": [block]}).status_code == 201
    change_id = Change.objects.latest("id").pk
    for text in [
        host.call("update_inventory", lines=[unblock]).text,
        host.call("undo_change", change_id=change_id).text,
        api.post("/api/v1/changes/", {"lines": [unblock]}).text,
        api.post(f"/api/v1/changes/{change_id}/undo/", {}).text,
    ]:
        assert "has stock outside your sites" in text
        assert not re.search(TOKYO, text)


def test_the_order_of_a_valuation_does_not_reveal_costs(costless):
    move("receive", 700, "O-1", sku="GIFT")
    rows = MCPClient(costless).call("stock_report", kind="valuation").data["results"]
    assert columns(rows, "sku") == [("TEA",), ("GIFT",)]


@pytest.mark.parametrize(
    ("kind", "permission"),
    [("changes", "view_change"), ("trace", "view_movement"), ("order", "view_hold")],
)
def test_a_report_needs_the_permission_for_what_it_lists(viewer, kind, permission):
    Group.objects.get(name="Viewer").permissions.remove(Permission.objects.get(codename=permission))
    assert permission in MCPClient(viewer).call("stock_report", kind=kind).text


def test_the_right_to_edit_is_not_the_right_to_add(viewer):
    edits = Permission.objects.filter(codename__in=["change_item", "change_location"])
    viewer.user_permissions.set(edits)
    host = MCPClient(viewer)
    items = [{"sku": "TEA", "notes": "Keep dry"}, {"sku": "NUT", "name": "Nut", "create": True}]
    assert "add_item" in host.call("save_item", items=items).text
    assert "add_location" in host.call("save_location", code="C1", create=True).text
