"""A manager takes back all that one assistant did, whichever tool it used."""

from django.test import Client

from inventory import ledger
from inventory.models import Change, Hold, Item, Location
from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.testing import MCPClient
from tests.approving import Browser, ask
from tests.inventory.mcp.approval.conftest import bags


def state():
    rice = Item.objects.values("name", "unit_cost", "packs", "on_hand", "blocked").get(sku="RICE")
    return (
        rice,
        list(Item.objects.filter(active=True).order_by("sku").values_list("sku")),
        list(Location.objects.order_by("code").values_list("code", "sellable")),
        Hold.objects.filter(status=Hold.Status.OPEN).count(),
    )


def test_every_kind_of_write_is_undone_and_an_approved_one_too(manager, boss, rice):
    host, before = MCPClient(manager), state()
    reprice = {"action": "reprice", "sku": "RICE", "change_id": rice.pk, "unit_cost": 1}
    edits = [
        {"sku": "RICE", "name": "Old rice", "unit_cost": 9, "packs": [{"name": "case", "size": 6}]},
        {"sku": "MINI", "name": "Rice 1kg", "create": True},
    ]
    order = [{"sku": "RICE", "quantity": 10}]
    for tool, arguments in [
        ("save_item", {"items": edits}),
        ("save_location", {"code": "BIN", "create": True, "parent": "TOKYO"}),
        ("hold_stock", {"action": "reserve", "reference": "O-1", "lines": order}),
        ("update_inventory", {"fulfil": "O-1"}),
        ("update_inventory", {"lines": bags("return_in", 1, unit="case")}),
        ("update_inventory", {"lines": [*bags("consume", 1), *bags("produce", 5, sku="MINI")]}),
        ("update_inventory", {"lines": [reprice]}),
        ("update_inventory", {"lines": bags("count", 400)}),
        ("update_inventory", {"lines": [{"action": "block", "sku": "RICE", "lot": "-"}]}),
        ("save_location", {"code": "OSAKA", "sellable": False}),
    ]:
        answer = host.apply(tool, **arguments)
        assert not answer.is_error, answer.text
    ApprovalRule.objects.create()
    url, repeat = ask(host, "update_inventory", lines=bags("discard", 300))
    Browser(boss).approve(url)
    assert repeat().data["status"] == "applied"
    first = Change.log.filter(user=manager).earliest("pk")
    client = Client()
    client.force_login(boss)
    [connection] = ledger.connections()
    page = f"/admin/inventory/change/undo/?connection={manager.pk}:{connection['connection']}"
    page += f"&day={first.occurred_on}"

    preview = client.get(page).context
    assert (len(preview["undone"]), preview["left"]) == (11, [])
    form = {field.name: field.value() or "" for field in preview["form"].hidden_fields()}
    assert client.post(page, form).status_code == 302

    assert state() == before
