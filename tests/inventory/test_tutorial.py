"""The tutorial's transcript is what the demo shop answers."""

import json
import re
from pathlib import Path

from django.contrib.auth.models import User

from config.demo import open_shop
from mcp_endpoint.testing import MCPClient

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
CALL = re.compile(r"```text\n> (\w+) (.*?)\n(.*?)\n```", re.DOTALL)
# These differ from run to run.
GENERATED = re.compile(
    r'(?<=confirmation=")\w+|(?<=change_id: )\d+|(?<=undoes: )\d+|(?<=occurred_on: )[\d-]+'
)


def test_each_call_gets_the_printed_answer(db, tmp_path):
    open_shop(tmp_path)
    host = MCPClient(User.objects.get(username="manager"))
    calls = CALL.findall(TUTORIAL.read_text("utf-8"))
    assert len(calls) == 5
    real = {}
    for tool, sent, printed in calls:
        arguments = {name: real.get(str(value), value) for name, value in json.loads(sent).items()}
        answer = host.call(tool, **arguments).text
        assert GENERATED.sub("…", answer) == GENERATED.sub("…", printed)
        real |= dict(zip(GENERATED.findall(printed), GENERATED.findall(answer), strict=True))
