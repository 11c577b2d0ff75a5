from datetime import date
from typing import Annotated, Literal

import mcp_types as types
import pytest
from pydantic import BaseModel, Field
from rest_framework.exceptions import NotFound
from rest_framework.permissions import IsAdminUser

from mcp_endpoint import Completion
from mcp_endpoint.testing import MCPRefusal
from tests.mcp_endpoint.conftest import READ, WRITE
from tests.mcp_endpoint.notes import Note, NoteViewSet, write_note
from tests.sdk_client import SDKClient


class Forecast(BaseModel):
    day: date
    user: str


def test_a_functions_signature_is_its_schema(endpoint, owner):
    def forecast(
        request,
        day: Annotated[date, Field(description="Which day.")],
        unit: Literal["C", "F"] = "C",
    ) -> Forecast:
        """Tell the weather."""
        return Forecast(day=day, user=request.user.username)

    endpoint.tool("forecast", forecast, scope=READ)
    host = SDKClient(owner)
    tool = host.tools()["forecast"]
    assert tool.description == "Tell the weather."
    assert tool.input_schema == {
        "type": "object",
        "properties": {
            "day": {"type": "string", "format": "date", "description": "Which day."},
            "unit": {"type": "string", "enum": ["C", "F"], "default": "C"},
        },
        "required": ["day"],
    }
    assert host.call("forecast", day="2027-01-02").data == {"day": "2027-01-02", "user": "owner"}
    assert host.call("forecast", day="soon").text.startswith("day: Input should be a valid date")


def test_a_function_that_writes_needs_confirming(endpoint, host):
    def jot(request, title: str) -> int:
        return write_note(request.user, title).pk

    endpoint.tool("jot", jot, method="POST", scope=WRITE)
    assert host.call("jot").text == "title: Field required"
    assert host.call("jot", title="Milk").data["result"] == {"arguments": {"title": "Milk"}}
    assert not Note.objects.exists()
    assert host.apply("jot", title="Milk").data["result"] == {"result": Note.objects.get().pk}


def test_a_function_may_return_the_sdks_content(endpoint, host):
    def picture() -> types.ImageContent:
        return types.ImageContent(data="AAAA", mime_type="image/png")

    endpoint.tool("picture", picture, scope=READ)
    assert "outputSchema" not in host.tools()["picture"]
    content = host.request("tools/call", {"name": "picture"})["content"]
    assert content == [{"type": "image", "data": "AAAA", "mimeType": "image/png"}]


def test_a_template_takes_its_last_value_escaped_or_not(endpoint, host):
    def page(name: str) -> str:
        if name == "missing":
            raise NotFound("No such page.")
        return f"Page {name}\nends here."

    endpoint.resource("wiki://pages/{name}", page, name="page", scope=READ)
    for name in ("a%2F%E8%BB%8D", "a/軍"):
        assert host.read(f"wiki://pages/{name}") == "Page a/軍\nends here."
    with pytest.raises(MCPRefusal, match="No such page") as refusal:
        host.read("wiki://pages/missing")
    assert refusal.value.code == -32002


def test_a_resource_may_be_json_or_bytes(endpoint, owner, host):
    json_options = {"action": "retrieve", "mime_type": "application/json", "scope": READ}
    endpoint.resource("notes://{id}", NoteViewSet, name="note", **json_options)
    endpoint.resource("logo://png", lambda: b"\x89PNG", name="logo", scope=READ)
    assert '"title":"Milk"' in host.read(f"notes://{write_note(owner, 'Milk').pk}")
    assert (
        host.request("resources/read", {"uri": "logo://png"})["contents"][0]["blob"] == "iVBORw=="
    )


def test_a_prompt_is_only_for_users_of_its_tools(endpoint, owner, host):
    endpoint.tool("wipe", lambda: None, scope=READ, permission_classes=[IsAdminUser])

    @endpoint.prompt("clean", scope=READ, requires=["wipe"])
    def clean(topic: str = "everything") -> str:
        return f"Wipe {topic}."

    assert host.request("prompts/list")["prompts"] == []
    with pytest.raises(MCPRefusal, match="may not use"):
        host.prompt("clean")
    owner.is_staff = True
    owner.save()
    [listed] = host.request("prompts/list")["prompts"]
    assert listed["arguments"] == [{"name": "topic", "required": False}]
    assert host.prompt("clean", topic="drafts") == "Wipe drafts."


def test_completion_runs_as_the_caller(endpoint, owner, host):
    def titles(request, typed: str) -> list[str]:
        found = Note.objects.filter(user=request.user, object_repr__startswith=typed)
        return [note.object_repr for note in found]

    complete = {"title": Completion(titles, argument="typed")}
    endpoint.resource(
        "notes://{title}", lambda title: title, name="n", scope=READ, complete=complete
    )
    write_note(owner, "Milk")
    write_note(owner, "Eggs")
    params = {
        "ref": {"type": "ref/resource", "uri": "notes://{title}"},
        "argument": {"name": "title", "value": "M"},
    }
    assert host.request("completion/complete", params)["completion"]["values"] == ["Milk"]
