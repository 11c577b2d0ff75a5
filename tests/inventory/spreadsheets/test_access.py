"""A user's sites and `view_cost` bind imports, their previews and exports."""

import pytest
from django.contrib.auth.models import Permission, User

from inventory.models import Location, UserSite
from inventory.spreadsheets import files
from tests.inventory.spreadsheets.helpers import as_csv, exported_rows, load, problem, stock

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def shop(db):
    load(
        "sku,name,location,location_parent,qty,cost\n"
        "A,a,O-1,WEST; OSAKA,5,2\nA,a,T-1,TOKYO,777,\nB,b,T-1,,888,3"
    )


@pytest.fixture
def in_osaka(manager):
    UserSite.objects.create(user=manager, location=Location.objects.get(code="OSAKA"))
    return manager


@pytest.fixture
def without_costs(manager):
    manager.groups.get().permissions.remove(Permission.objects.get(codename="view_cost"))
    return User.objects.get(pk=manager.pk)


def test_an_export_has_only_the_users_sites_and_imports_back(in_osaka):
    rows = exported_rows(user=in_osaka)

    cells = [(r["sku"], r["location"], r["location_parent"], r["quantity"]) for r in rows]
    assert cells == [("A", "O-1", "OSAKA", "5"), ("B", "", "", "")]
    assert load(as_csv(rows), in_osaka).changes_nothing


def test_a_preview_counts_and_totals_only_the_users_sites(in_osaka):
    report = files.preview_import(b"sku,qty\nA,4\nB,1", files.Options(), user=in_osaka)

    assert [row[:2] + row[3:5] for row in report.recounts] == [
        ("A", "O-1", "5", "4"),
        ("B", "OSAKA", "0", "1"),
    ]
    assert (report.total_quantity, report.total_value) == (("5", "5"), ("10", "11"))


@pytest.mark.parametrize(
    "content",
    [
        "sku,location,qty\nA,{},777",
        "location,location_sellable\n{},no",
        "location,location_parent\nO-1,{}",
    ],
)
def test_another_site_is_refused_like_a_location_that_does_not_exist(in_osaka, content):
    other, unknown = (problem(content.format(code), user=in_osaka) for code in ("T-1", "T-9"))
    assert "Your sites (OSAKA) have no location “T-1”" in other.message
    assert other.message == unknown.message.replace("T-9", "T-1")


def test_another_sites_bin_cannot_be_taken_over(in_osaka):
    assert "Your sites" in problem("location,location_parent\nT-1,OSAKA", user=in_osaka).message


def test_a_bin_can_be_added_inside_the_users_site(in_osaka):
    load("sku,location,location_parent,qty\nB,O-2,OSAKA,1", in_osaka)
    assert stock()["B", "O-2"] == 1


def test_an_export_has_no_costs_for_a_user_who_may_not_see_them(without_costs):
    rows = exported_rows(user=without_costs)

    assert "unit_cost" not in rows[0]
    assert load(as_csv(rows), without_costs).total_value is None


@pytest.mark.parametrize("cost", [2, 9], ids=["the right guess", "a change"])
def test_such_a_user_cannot_import_costs(without_costs, cost):
    content = f"sku,Cost\nA,{cost}"
    assert "may not see or change costs" in problem(content, user=without_costs).message
    assert load(content, without_costs, map=["Cost="]).changes_nothing
