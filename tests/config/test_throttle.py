import pytest

from mcp_endpoint.oauth.tokens import issue_token
from mcp_endpoint.testing import MCPClient


@pytest.fixture(autouse=True)
def own_counter(endpoint_options, tmp_path):
    endpoint_options(RATE_LIMIT_STORE=tmp_path / "rate.sqlite3")


def call(client, user):
    headers = {"Authorization": f"Bearer {issue_token(user, audience='api')}"}
    return client.get("/api/v1/items/", headers=headers)


def test_there_is_no_limit_by_default(client, clerk, settings, tmp_path):
    assert settings.REST_RATE_LIMIT is None
    assert call(client, clerk).status_code == 200
    assert not (tmp_path / "rate.sqlite3").exists()


def test_the_limit_is_for_each_user_over_all_their_tokens(client, clerk, viewer, settings):
    settings.REST_RATE_LIMIT = "2/hour"
    *allowed, refused = (call(client, clerk) for _ in range(3))
    assert [each.status_code for each in (*allowed, refused)] == [200, 200, 429]
    assert 3500 < int(refused["Retry-After"]) <= 3600
    assert call(client, viewer).status_code == 200


def test_tools_and_rest_are_counted_apart(client, clerk, settings, endpoint_options):
    settings.REST_RATE_LIMIT = "1/hour"
    endpoint_options(RATE_LIMIT="100/hour")
    assistant = MCPClient(clerk)
    for _ in range(2):
        assert not assistant.call("search_inventory", query="bolt").is_error
    assert [call(client, clerk).status_code for _ in range(2)] == [200, 429]
    assert not assistant.call("search_inventory", query="bolt").is_error
