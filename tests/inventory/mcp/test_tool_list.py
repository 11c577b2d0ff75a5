"""What hosts are shown. After a deliberate change, write the snapshot again:

python manage.py mcp_tools --json | python -m json.tool --no-ensure-ascii --indent 1 \\
    > tests/inventory/mcp/tools.json
"""

import json
import re
from pathlib import Path

import pytest
from django.conf import settings

from mcp_endpoint.testing import MCPClient

SNAPSHOT = Path(__file__).with_name("tools.json")
MANUAL = Path(__file__).parents[3] / "docs" / "tools.md"


@pytest.fixture
def tools(manager):
    return MCPClient(manager).tools()


def by_name(listed):
    return {each["name"]: each for each in listed}


def test_the_list_is_the_snapshot(tools):
    assert tools == by_name(json.loads(SNAPSHOT.read_text(encoding="utf-8")))


def test_eleven_tools_cost_a_model_under_14_kb(tools):
    read = [{key: t[key] for key in ("name", "description", "inputSchema")} for t in tools.values()]
    assert len(read) == 11
    assert len(json.dumps(read).encode()) < 14_000


def test_the_server_says_how_to_use_it(host):
    async def instructions(client):
        return client.instructions

    assert f"YYYY-MM-DD in {settings.TIME_ZONE}" in host.run(instructions)


def test_the_manual_has_every_tool_with_exactly_its_arguments(tools):
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|$", MANUAL.read_text("utf-8"), re.MULTILINE)
    documented = {name: set(re.findall(r"`(\w+)`", arguments)) for name, arguments in rows}

    def names(schema):
        properties = schema.get("properties", {})
        return {*properties, *(n for p in properties.values() for n in names(p.get("items", {})))}

    common = {"limit", "cursor", "confirmation"}
    assert documented == {name: names(tool["inputSchema"]) - common for name, tool in tools.items()}


def test_the_manual_has_every_resource_and_prompt(manager):
    host, manual = MCPClient(manager), MANUAL.read_text("utf-8")
    resources = host.request("resources/list")["resources"]
    templates = host.request("resources/templates/list")["resourceTemplates"]
    names = [each["uri"] for each in resources] + [each["uriTemplate"] for each in templates]
    names += by_name(host.request("prompts/list")["prompts"])
    assert [name for name in names if f"`{name}`" not in manual] == []
