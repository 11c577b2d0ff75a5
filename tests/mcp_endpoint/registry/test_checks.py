from io import StringIO

import pytest
from django.core import checks
from django.core.management import call_command
from rest_framework.permissions import AllowAny

from tests.mcp_endpoint.conftest import READ
from tests.mcp_endpoint.notes import NoteViewSet


def found():
    messages = checks.run_checks(tags=["mcp_endpoint"])
    assert all(message.hint for message in messages)
    return [message.id.removeprefix("mcp_endpoint.") for message in messages]


def fine(text: str) -> str:
    """Repeat the text."""
    return text


def test_the_products_own_declarations_are_clean():
    assert found() == []


@pytest.mark.parametrize(
    ("name", "options", "expected"),
    [
        ("fine", {"permission_classes": [AllowAny]}, "W002"),
        ("fine", {"permission_classes": []}, "W002"),
        ("fine", {"scope": "nobody:has"}, "E004"),
        ("fine", {"app": "ui://none"}, "E005"),
        ("a_name_of_22_character", {}, "W004"),
        ("軍手", {}, "E006"),
    ],
)
def test_a_risky_tool_is_reported(endpoint, name, options, expected):
    endpoint.tool(name, fine, **{"scope": READ, **options})
    assert found() == [expected]


def test_schemas_that_hosts_mishandle_are_reported(endpoint):
    def odd(confirmation: str, anything: object) -> None: ...

    endpoint.tool("odd", odd, method="POST", scope=READ)
    assert found() == ["W003", "E007", "W005"]


def test_a_view_whose_schema_cannot_be_read_is_reported(endpoint):
    class Broken(NoteViewSet):
        pagination_class = "not a class"

    endpoint.tool("broken", Broken, action="list", scope=READ)
    assert found() == ["E003"]


def test_a_template_variable_must_be_an_argument(endpoint):
    endpoint.resource("echo://{word}", fine, name="echo", scope=READ)
    assert found() == ["E005"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"RATE_LIMT": "1/min"}, "E001"),
        ({"RATE_LIMIT": "lots"}, "E001"),
        ({"AUTHENTICATION_CLASSES": []}, "E002"),
        ({"RATE_LIMIT": "1/min", "RATE_LIMIT_STORE": None}, "W001"),
    ],
)
def test_a_bad_setting_is_reported(endpoint, endpoint_options, settings, options, expected):
    settings.CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
    endpoint_options(**options)
    assert found() == [expected]


def test_mcp_tools_prints_each_tools_cost(endpoint):
    endpoint.tool("fine", fine, scope=READ)
    call_command("mcp_tools", stdout=(out := StringIO()))
    shown = (
        '{"name":"fine","description":"Repeat the text.","inputSchema":{"type":"object",'
        '"properties":{"text":{"type":"string"}},"required":["text"]}}'
    )
    assert out.getvalue().splitlines()[1].split()[:4] == ["fine", "read", READ, str(len(shown))]
