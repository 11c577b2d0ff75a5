"""The MCP Apps view, behind the official host bridge, showing what the real tools answer."""

import re
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from inventory.reports import KINDS

HERE = Path(__file__).parent
MARKUP = '<img src=x onerror="document.title=1"></td><b>{count}&amp;'
NEEDED = {
    "pick": {"reference": "SO-VIEW"},
    "trace": {"lot": "VIEW-1"},
    "idle": {"within_days": 7},
}
# These have too many columns for a chat's width.
SCROLLING = ("changes", "order")
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def bridge_script():
    esbuild = HERE / "node_modules/.bin/esbuild"
    assert esbuild.exists(), "Run: npm install --prefix tests/e2e --no-package-lock"
    return subprocess.check_output([esbuild, "--bundle", HERE / "apps_host.js"], text=True)


@pytest.fixture(scope="module")
def server(make_module_product):
    server = make_module_product(demo=True).serve(only=["web"])
    server.product.python(f"""
        from inventory import ledger
        values = dict.fromkeys(["name", "supplier"], {MARKUP!r}) | {{"reorder_point": 5}}
        ledger.save_item("<i>odd", values | {{"unit": "<u>"}}, create=True)
        actor = ledger.Actor(None, "import")
        ledger.apply([ledger.Line("receive", "TOL-TAP", 9, "B-2", lot="VIEW-1")], actor)
        ledger.hold("reserve", [ledger.HoldLine("TOL-TAP", 1)], actor, reference="SO-VIEW")
    """)
    return server


@pytest.fixture(scope="module")
def token(server):
    return server.product.token("viewer")


class Host:
    """Finds a tool's view as a host does, and hands it the call and its result."""

    def __init__(self, page, server, token, bridge_script):
        self.page, self.server, self.token = page, server, token
        self.view = page.frame_locator("iframe")
        page.expose_function("callTool", self.call)
        page.add_script_tag(content=bridge_script)

    def call(self, name, arguments):
        return self.server.call(self.token, name, **arguments)

    def show(self, name, arguments, *, calls_tools=True, **context):
        tools = self.server.request(self.token, "tools/list", {})["tools"]
        [tool] = [tool for tool in tools if tool["name"] == name]
        uri = tool["_meta"]["ui"]["resourceUri"]
        [resource] = self.server.request(self.token, "resources/read", {"uri": uri})["contents"]
        assert resource["mimeType"] == "text/html;profile=mcp-app"
        options = {
            "html": resource["text"],
            "hostContext": {"theme": "light", "locale": "en", "toolInfo": {"tool": tool}} | context,
            "capabilities": {"serverTools": {}} if calls_tools else {},
        }
        result = self.call(name, arguments)
        self.page.evaluate("options => showView(options)", options)
        self.page.evaluate("given => bridge.sendToolInput({ arguments: given })", arguments)
        self.page.evaluate("result => bridge.sendToolResult(result)", result)
        expect(self.view.locator("#status")).not_to_contain_text("…")
        return result.get("structuredContent")

    def cells(self, key):
        keys = self.view.locator("th button").evaluate_all("all => all.map(one => one.name)")
        return self.view.locator(f"td:nth-child({keys.index(key) + 1})")


@pytest.fixture
def host(page, server, token, bridge_script):
    """The test fails if the view meets an error or asks for anything over the network."""
    faults = []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: faults.append(request.url))
    page.on("console", lambda line: line.type != "error" or faults.append(line.text))
    yield Host(page, server, token, bridge_script)
    assert faults == []


def test_a_search_shows_each_row_with_a_bar_as_long_as_its_stock(host):
    rows = host.show("search_inventory", {"query": "tape"})["results"]

    expect(host.cells("name")).to_have_text([row["name"] for row in rows])
    bars = host.view.locator(".fill:not(.held)")
    widths = bars.evaluate_all(
        "all => all.map(bar => bar.offsetWidth / bar.parentNode.offsetWidth)"
    )
    most = max(row["on_hand"] for row in rows)
    assert len(rows) > 1
    assert widths == pytest.approx([row["available"] / most for row in rows], abs=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_every_report_is_shown_whole_and_in_the_hosts_language(host, kind):
    host.page.set_viewport_size({"width": 760, "height": 600})
    rows = host.show("stock_report", {"kind": kind, **NEEDED.get(kind, {})}, locale="ja-JP")[
        "results"
    ]

    assert rows
    key = "user" if kind == "changes" else "name"
    expect(host.cells(key)).to_have_text([row[key] or "" for row in rows])
    words = host.view.locator("h1, th, #facts, #status").all_inner_texts()
    assert not re.search("[a-z]", "".join(words))
    fits = host.view.locator("#scroller").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert fits or kind in SCROLLING
    height = host.view.locator("body").evaluate(
        "body => Math.ceil(body.getClientRects()[0].height)"
    )
    expect(host.page.locator("iframe")).to_have_css("height", f"{height}px")


def test_more_rows_come_from_the_server_and_sort_as_numbers(host):
    first = host.show("stock_report", {"kind": "valuation"})
    expect(host.view.locator("#status")).to_contain_text(f"Showing 10 of {first['count']}")

    host.view.get_by_role("button", name="Show more").click()

    expect(host.view.locator("tbody tr")).to_have_count(first["count"])
    expect(host.view.locator("#more")).to_be_hidden()
    for descending in (True, False):
        host.view.get_by_role("button", name="Unit cost").click()
        costs = [float(cell.replace(",", "")) for cell in host.cells("unit_cost").all_inner_texts()]
        assert costs == sorted(costs, reverse=descending)


def test_a_host_that_cannot_call_tools_gets_no_button(host):
    assert host.show("stock_report", {"kind": "valuation"}, calls_tools=False)["next_cursor"]

    expect(host.view.locator("#more")).to_be_hidden()


def test_the_view_follows_the_hosts_theme_and_colours(host):
    host.show("stock_report", {"kind": "reorder"}, theme="dark")
    body = host.view.locator("body")
    expect(body).to_have_css("background-color", "rgb(28, 29, 32)")

    host.page.evaluate("bridge.sendHostContextChange({ theme: 'light' })")
    expect(body).to_have_css("background-color", "rgb(255, 255, 255)")

    styles = {"variables": {"--color-text-primary": "rgb(1, 2, 3)"}}
    host.page.evaluate("styles => bridge.sendHostContextChange({ styles })", styles)
    expect(body).to_have_css("color", "rgb(1, 2, 3)")


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_inventory", {"query": MARKUP}),
        ("stock_report", {"kind": "reorder", "supplier": MARKUP}),
    ],
)
def test_names_stay_text(host, tool, arguments):
    host.show(tool, arguments)

    expect(host.cells("name")).to_have_text([MARKUP])
    expect(host.view.locator("h1, #facts").filter(has_text=MARKUP)).to_have_count(1)
    expect(host.view.locator("img, b, i, u")).to_have_count(0)


def test_a_refusal_and_an_empty_result_are_said_in_words(host):
    host.show("stock_report", {"kind": "location", "location": "<b>nowhere"})
    expect(host.view.get_by_role("alert")).to_contain_text("No location is called “<b>nowhere”")

    host.show("search_inventory", {"query": "zzzz"})
    expect(host.view.locator("#status")).to_have_text("Nothing matches.")
