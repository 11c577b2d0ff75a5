import pytest
from accounts.models import Cook
from django.core.cache import cache

from mcp_endpoint.testing import MCPClient


@pytest.fixture(autouse=True)
def no_throttle_history():
    cache.clear()


@pytest.fixture
def ann(db):
    return Cook.objects.create_user("ann@example.com")


@pytest.fixture
def ben(db):
    return Cook.objects.create_user("ben@example.com")


@pytest.fixture
def host(ann):
    return MCPClient(ann)


@pytest.fixture
def soup(ann):
    recipe = ann.recipes.create(title="Leek soup", course="starter", minutes=30, vegetarian=True)
    recipe.ingredients.create(name="Leek", grams=200)
    return recipe
