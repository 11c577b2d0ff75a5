"""Middleware also binds calls that have no request to /mcp behind them, or that outlast it."""

import asyncio
import os
import sys
from pathlib import Path

import pytest
from asgiref.sync import async_to_sync
from clubs.models import LogLine, Note
from django.contrib.auth.models import Permission
from django.db import connection
from django.test import AsyncClient
from mcp import Client, StdioServerParameters

from mcp_endpoint.models import ApprovalRule
from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import MCPClient
from tests.approving import hidden_fields

PROJECT = Path(__file__).parents[1]


def test_an_approved_write_is_made_in_the_requesters_club(ann, ben, connect, client):
    ApprovalRule.objects.create(approver="other")
    ben.user_permissions.add(Permission.objects.get(codename="approve_request"))
    url = connect(ann).apply("create_note", title="Agenda").data["approval_url"]
    client.force_login(ben)
    client.post(url, hidden_fields(client.get(url).content.decode()) | {"approve": "1"})
    assert Note.objects.get(title="Agenda").club.name == "Chess"
    assert LogLine.objects.get().text == "ann POST /api/notes/"


@pytest.mark.django_db(transaction=True)
def test_a_call_that_waited_for_a_job_keeps_to_the_club(ann, ben):
    assert MCPClient(ben).call("yearbook").data == {"Yearbook 1": ["Rowing minutes"]}


@pytest.mark.django_db(transaction=True)
def test_stdio_keeps_to_the_club(ann, ben):
    env = os.environ | {
        "AWKWARD_DATABASE": str(connection.settings_dict["NAME"]),
        "PYTHONPATH": os.pathsep.join(map(str, [PROJECT, PROJECT.parents[2]])),
    }
    command = ["-m", "django", "mcp_stdio", "--settings=config.settings", "--user=ben"]

    async def list_notes():
        server = StdioServerParameters(command=sys.executable, args=command, env=env)
        async with Client(server) as client:
            result = await client.call_tool("list_notes", {})
            return [note["title"] for note in result.structured_content["results"]]

    assert asyncio.run(list_notes()) == ["Rowing minutes"]


@pytest.mark.django_db(transaction=True)
def test_async_only_middleware_runs_under_asgi(ann, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, "clubs.middleware.greet"]
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "echo"}}
    headers = {"Authorization": f"Bearer {issue_token(ann)}", "Accept": "application/json"}
    response = async_to_sync(AsyncClient().post)(
        "/mcp", message, "application/json", headers=headers
    )
    assert response.json()["result"]["structuredContent"]["greeting"] == "Hello, ann"
