import json

from mcp import Client
from mcp.client.oauth import BrowserAuth

from tests.person import Person
from tests.reuse.manual import examples
from tests.reuse.project import HERE
from tests.servers import free_port

TEN_LINES = "In ten lines"
WITH_A_VIEWSET = examples(TEN_LINES) | examples("One viewset")

A_COOK = """
from accounts.models import Cook
Cook.objects.create_user("ann@example.com", "ann-password")
"""

ITS_OWN_TOOLKIT = """
INSTALLED_APPS += ["oauth2_provider"]
MCP_ENDPOINT["AUTHENTICATION_CLASSES"] = [
    "oauth2_provider.contrib.rest_framework.OAuth2Authentication"
]
"""

A_SLOW_TOOL = """
from rest_framework.response import Response

from mcp_endpoint.jobs import Pending, job


@job("Proving the dough")
def prove(loaves):
    return loaves * 2


def risen(loaves: int):
    "Wait for the dough."
    work = prove.using(loaves)
    return Pending(work) if work.result() is None else Response({"size": work.result()})


endpoint.tool("risen", risen)
"""


def test_it_takes_at_most_ten_lines_of_settings_urls_and_mcp_py():
    added = examples(TEN_LINES)
    lines = [line for code in added.values() for line in code.splitlines() if line.strip()]
    assert list(added) == ["recipes/mcp.py", "config/settings.py", "config/urls.py"]
    assert len(lines) <= 10
    assert all(len(line) <= 88 and ";" not in line for line in lines)
    for source in (HERE / "cookbook").rglob("*.py"):
        assert not any(word in source.read_text().lower() for word in ("mcp", "oauth", "schema"))


def test_a_whole_viewset_becomes_tools_without_celery_installed(project):
    project.uninstall("celery", "kombu")
    project.add(WITH_A_VIEWSET)
    project.test("inside/viewset.py", "inside/with_oauth.py")


def test_the_projects_own_authentication_can_replace_oauth(project):
    project.uninstall("celery", "kombu", "oauth2_provider", "axes")
    project.add(WITH_A_VIEWSET | examples("Without OAuth"))
    project.test("inside/viewset.py", "inside/without_oauth.py")


def test_a_whole_api_is_served_beside_the_projects_own_toolkit(project):
    project.uninstall("celery", "kombu", "axes")
    project.add(examples(TEN_LINES) | examples("Without OAuth"))
    project.append("config/settings.py", ITS_OWN_TOOLKIT)
    project.test("inside/own_toolkit.py")


def test_the_manuals_functions_resources_prompts_and_test_work(project):
    project.add(WITH_A_VIEWSET)
    project.follow("Tools", "Writes", "Resources, prompts and completions", "Subscriptions")
    project.follow("Testing")
    project.test("inside/declarations.py", "recipes/tests.py")


def test_rest_answers_as_it_did_before(project):
    before = json.loads(project.manage("shell", "-v0", "-c", "import inside.rest_transcript"))
    project.follow(TEN_LINES)
    after = json.loads(project.manage("shell", "-v0", "-c", "import inside.rest_transcript"))
    assert {exchange["status"] for exchange in before} == {200, 201, 204, 302, 400, 403, 404, 429}
    for then, now in zip(before, after, strict=True):
        assert now == then


def test_the_sdk_signs_in_and_works_on_runserver_with_no_celery_configured(project):
    port = free_port()
    added = examples(TEN_LINES)
    project.add({path: code.replace(":8000", f":{port}") for path, code in added.items()})
    project.append("recipes/mcp.py", A_SLOW_TOOL)
    project.manage("migrate")
    project.manage("shell", "-c", A_COOK)
    person = Person("ann@example.com", "ann-password")

    async def steps():
        auth = BrowserAuth("Kitchen assistant", open_url=person.open_url)
        async with Client(f"http://127.0.0.1:{port}/mcp", auth=auth) as client:

            async def call(tool, **arguments):
                # The SDK checks each result against the tool's output schema.
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result.content
                return result.structured_content

            toast = {"title": "Toast", "minutes": 3, "ingredients": [{"name": "Rye", "grams": 40}]}
            preview = await call("create_recipe", **toast)
            await call("create_recipe", **toast, confirmation=preview["confirmation"])
            return await call("list_recipes", max_minutes=5), await call("risen", loaves=2)

    with project.runserver(port):
        listed, slow = person.attend(steps)
    [recipe] = listed["results"]
    assert (recipe["owner"], recipe["ingredient_count"]) == ("ann@example.com", 1)
    assert recipe["url"] == f"http://127.0.0.1:{port}/api/recipes/1/"
    assert slow == {"size": 4}
