import io
from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, Permission, User
from django.core import serializers
from django.core.management import CommandError, call_command
from django.test import RequestFactory
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application
from rest_framework.exceptions import AuthenticationFailed

from mcp_endpoint.oauth.authentication import APITokenAuthentication, MCPTokenAuthentication
from mcp_endpoint.oauth.tokens import issue_token


def bearer(token):
    return RequestFactory().post("/mcp", headers={"Authorization": f"Bearer {token}"})


def authenticate(token, authentication=MCPTokenAuthentication):
    return authentication().authenticate(bearer(token))


def run(*arguments):
    output = io.StringIO()
    call_command(*arguments, stdout=output)
    return output.getvalue()


def test_one_statement_loads_the_token_its_user_and_its_client(user, django_assert_num_queries):
    secret = issue_token(user, scopes=["inventory:read"], name="Laptop")
    with django_assert_num_queries(1):
        found, token = authenticate(secret)
        seen = (token.scope, token.application.name, token.application.client_id, token.user)
        fields = [getattr(found, field.attname) for field in User._meta.concrete_fields]
    assert seen == ("inventory:read", "Laptop", Application.objects.get().client_id, user)
    assert fields == [getattr(user, field.attname) for field in User._meta.concrete_fields]
    assert token.created == AccessToken.objects.get().created


def test_a_personal_token_is_not_in_the_database(user):
    secret = issue_token(user)
    stored = serializers.serialize("json", [*AccessToken.objects.all(), *Application.objects.all()])
    assert secret.removeprefix("mcp_") not in stored


def test_a_personal_token_outlives_a_change_of_address(user, settings):
    secret = issue_token(user)
    settings.MCP_ENDPOINT = {**settings.MCP_ENDPOINT, "PUBLIC_URL": "http://localhost:9000"}
    assert authenticate(secret)[0] == user


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: AccessToken.objects.all().delete(), "revoked"),
        (lambda: AccessToken.objects.update(user=None), "revoked"),
        (lambda: User.objects.update(is_active=False), "revoked"),
        (lambda: AccessToken.objects.update(expires=timezone.now()), "expired"),
        (lambda: AccessToken.objects.update(resource=[]), "not for this MCP server"),
    ],
)
def test_a_change_to_the_token_or_its_user_holds_from_the_next_call(user, change, message):
    secret = issue_token(user)
    assert authenticate(secret)
    change()
    with pytest.raises(AuthenticationFailed, match=message):
        authenticate(secret)


def test_another_scheme_is_left_to_other_authenticators():
    request = RequestFactory().get("/", headers={"Authorization": "Basic dTpw"})
    assert MCPTokenAuthentication().authenticate(request) is None


def test_the_commands_print_only_a_token_for_their_own_audience(user):
    for_mcp, for_api = run("mcp_token", "user"), run("api_token", "user")
    assert for_mcp.count("\n") == 1
    assert authenticate(for_mcp)[1].scope == "inventory:read inventory:write esa:read"
    assert authenticate(for_api, APITokenAuthentication)[0] == user
    with pytest.raises(AuthenticationFailed, match="api_token"):
        authenticate(for_mcp, APITokenAuthentication)
    with pytest.raises(AuthenticationFailed, match="mcp_token"):
        authenticate(for_api)


def test_the_command_takes_scopes_and_days(user):
    _, token = authenticate(run("mcp_token", "user", "--scope", "esa:read", "--days", "2"))
    assert token.scope == "esa:read"
    assert abs(token.expires - timezone.now() - timedelta(days=2)) < timedelta(minutes=1)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nobody"], "no user 'nobody'"),
        (["gone"], "deactivated"),
        (["user", "--scope", "all"], "Choose from: inventory:read"),
        (["user", "--days", "0"], "from 1 to 3650 days"),
        (["user", "--days", "9" * 12], "from 1 to 3650 days"),
        (["user", "--name", "x" * 256], "at most 255 characters"),
    ],
)
def test_the_command_explains_bad_arguments(user, arguments, message):
    User.objects.create_user("gone", is_active=False)
    with pytest.raises(CommandError, match=message):
        run("mcp_token", *arguments)
    assert not AccessToken.objects.exists()


def test_own_and_group_permissions_load_with_the_token_on_each_request(
    user, django_assert_num_queries
):
    group = Group.objects.create(name="Readers")
    group.permissions.add(Permission.objects.get(codename="view_group"))
    user.groups.add(group)
    user.user_permissions.add(Permission.objects.get(codename="view_user"))
    other = User.objects.create_user("other")
    other.user_permissions.add(Permission.objects.get(codename="add_user"))
    secret = issue_token(user)

    with django_assert_num_queries(1):
        caller, _ = authenticate(secret)
        assert caller.get_all_permissions() == {"auth.view_group", "auth.view_user"}
        assert caller.has_perm("auth.view_group")
    with django_assert_num_queries(1):
        assert user.get_all_permissions() == caller.get_all_permissions()
    group.permissions.clear()
    assert authenticate(secret)[0].get_all_permissions() == {"auth.view_user"}
    user.user_permissions.clear()
    assert authenticate(secret)[0].get_all_permissions() == set()
