"""What holds however the caller signs in."""

from datetime import date

import pytest
from django.core.management import call_command
from recipes.models import Recipe
from rest_framework.test import APIClient

from mcp_endpoint.models import AuditEntry
from mcp_endpoint.testing import MCPClient

TOAST = {"title": "Toast", "minutes": 3, "ingredients": [{"name": "Rye", "grams": 40.5}]}
ON_ONE_RECIPE = {
    "get_recipe": {},
    "card_recipe": {},
    "update_recipe": {"title": "Mine now"},
    "delete_recipe": {},
    "publish_recipe": {},
    "scale_recipe": {"factor": 2},
}


def arguments_of(host, tool):
    return host.tools()[tool]["inputSchema"]["properties"]


def titles(result):
    return [row["title"] for row in result.data["results"]]


def test_the_checks_are_silent_and_no_migration_is_missing(db):
    call_command("check", fail_level="WARNING")
    call_command("makemigrations", check=True, dry_run=True)


def test_each_action_is_a_tool(host):
    assert set(host.tools()) == {"list_recipes", "quick_recipes", "create_recipe", *ON_ONE_RECIPE}


def test_filters_are_typed(host):
    arguments = arguments_of(host, "list_recipes")
    assert {name: schema["type"] for name, schema in arguments.items()} == {
        "course": "array",
        "last_cooked_after": "string",
        "last_cooked_before": "string",
        "max_minutes": "integer",
        "vegetarian": "boolean",
        "search": "string",
        "ordering": "string",
        "page": "integer",
    }
    assert set(arguments["course"]["items"]["enum"]) == {"starter", "main", "dessert"}
    assert arguments["last_cooked_after"]["format"] == "date"


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"course": ["starter", "dessert"]}, ["Leek soup", "Sorbet"]),
        ({"vegetarian": False}, ["Stew"]),
        ({"max_minutes": 30, "ordering": "minutes"}, ["Sorbet", "Leek soup"]),
        ({"last_cooked_after": "2026-05-01"}, ["Stew"]),
        ({"search": "leek"}, ["Leek soup"]),
    ],
)
def test_a_filtered_list_is_that_of_rest(ann, host, soup, filters, expected):
    ann.recipes.create(title="Stew", minutes=90, last_cooked=date(2026, 5, 2))
    ann.recipes.create(title="Sorbet", course="dessert", minutes=10, vegetarian=True)
    rest = APIClient()
    rest.force_authenticate(ann)
    result = host.call("list_recipes", **filters)
    assert titles(result) == expected
    assert result.data == rest.get("/api/recipes/", filters).json()


def test_a_bad_filter_value_is_an_error_that_names_it(host):
    assert host.call("list_recipes", course=["brunch"]).text.startswith("course: Select a valid")


@pytest.mark.parametrize("tool", ["list_recipes", "quick_recipes"])
def test_pages_follow_one_another(ann, host, tool):
    for number in range(7):
        ann.recipes.create(title=str(number), minutes=5)
    first = host.call(tool)
    second = host.call(tool, **first.data["next_arguments"])
    assert (titles(first), titles(second)) == (list("01234"), list("56"))


def test_nobody_sees_or_changes_anothers_rows(ben, soup):
    stranger = MCPClient(ben)
    assert stranger.call("list_recipes", search="leek").data["count"] == 0
    for tool, arguments in ON_ONE_RECIPE.items():
        result = stranger.call(tool, id=soup.pk, **arguments)
        assert result.is_error
        assert result.text in ("No Recipe matches the given query.", "404 Not Found")


def test_nobody_confirms_anothers_preview(ben, host):
    code = host.call("create_recipe", **TOAST).data["confirmation"]
    assert MCPClient(ben).call("create_recipe", **TOAST, confirmation=code).is_error
    assert not Recipe.objects.exists()


def test_a_nested_write_is_previewed_then_applied_once_and_logged(ann, host):
    preview = host.call("create_recipe", **TOAST).data
    assert preview["result"] == {"arguments": TOAST}
    assert not Recipe.objects.exists()
    for _ in range(2):
        result = host.call("create_recipe", **TOAST, confirmation=preview["confirmation"]).data
    assert result["result"]["ingredients"] == [{"name": "Rye", "grams": "40.5"}]
    assert Recipe.objects.get().owner == ann
    logged = AuditEntry.objects.filter(user=ann, username=ann.email, name="create_recipe")
    assert [each.outcome for each in logged.order_by("at")] == ["previewed", "applied", "replayed"]


def test_a_nested_error_names_its_place(host):
    result = host.call("create_recipe", **TOAST | {"ingredients": [{"name": "Rye"}]})
    assert result.text == "ingredients[0].grams: This field is required."


def test_the_object_permission_holds_at_the_preview_and_again_at_confirmation(host, soup):
    edit = {"id": soup.pk, "title": "Broth"}
    preview = host.call("update_recipe", **edit).data
    assert preview["result"]["target"] == "Leek soup"
    assert host.apply("publish_recipe", id=soup.pk).data["result"] == {"status": "published"}
    for confirmation in None, preview["confirmation"]:
        refusal = host.call("update_recipe", **edit, confirmation=confirmation)
        assert refusal.text == "A published recipe cannot be changed."
    assert host.call("get_recipe", id=soup.pk).data["title"] == "Leek soup"


def test_an_action_takes_its_own_arguments(host, soup):
    assert list(arguments_of(host, "publish_recipe")) == ["id", "confirmation"]
    assert list(arguments_of(host, "scale_recipe")) == ["id", "factor", "confirmation"]
    host.apply("scale_recipe", id=soup.pk, factor=1.5)
    assert soup.ingredients.get().grams == 300


def test_an_action_that_renders_html_answers_with_it(host, soup):
    assert host.call("card_recipe", id=soup.pk).text == "<h1>Leek soup</h1>"


def test_rest_and_tools_share_the_throttle(ann, ben, host):
    rest = APIClient()
    rest.force_authenticate(ann)
    for _ in range(39):
        rest.get("/api/recipes/")
    assert not host.call("list_recipes").is_error
    assert "throttled" in host.call("list_recipes").text
    assert not MCPClient(ben).call("list_recipes").is_error


@pytest.mark.django_db(transaction=True)
def test_under_atomic_requests_a_failure_leaves_its_audit_entry_and_nothing_else(host, settings):
    settings.MCP_ENDPOINT = settings.MCP_ENDPOINT | {"AUDIT_FLUSH_SECONDS": 0}
    rye_twice = TOAST | {"ingredients": TOAST["ingredients"] * 2}
    assert "failed unexpectedly" in host.apply("create_recipe", **rye_twice).text
    assert host.call("get_recipe", id=1).is_error
    assert not Recipe.objects.exists()
    outcomes = AuditEntry.objects.order_by("at").values_list("outcome", flat=True)
    assert list(outcomes) == ["previewed", "failed", "error"]


def test_staff_read_the_audit_log_in_the_admin(ben, host, client):
    host.call("list_recipes")
    ben.is_staff = ben.is_superuser = True
    ben.save()
    client.force_login(ben)
    page = client.get("/admin/mcp_endpoint/auditentry/", {"q": "ann@"}).text
    assert '<td class="field-username">ann@example.com</td>' in page


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_a_stranger_gets_401_and_no_redirect_to_a_login_page(client, db, path):
    assert client.post(path, {}, "application/json").status_code == 401
