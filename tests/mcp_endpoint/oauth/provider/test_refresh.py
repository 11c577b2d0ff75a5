from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from importlib import import_module
from threading import Barrier
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from django.db.models import F
from django.utils import timezone
from oauth2_provider.models import AccessToken, Application, RefreshToken

from mcp_endpoint.oauth.cleanup import clean_up
from mcp_endpoint.oauth.connections import disconnect, narrow
from mcp_endpoint.oauth.provider.validator import Validator
from tests.mcp_endpoint.oauth.host import Host


def is_refused(response):
    return response.status_code == 400 and response.json()["error"] == "invalid_grant"


def let_pass(**time):
    RefreshToken.objects.update(revoked=F("revoked") - timedelta(**time))
    AccessToken.objects.update(expires=F("expires") - timedelta(**time))


def stored_in_clear(*generations):
    stored = str([*AccessToken.objects.values(), *RefreshToken.objects.values()])
    secrets = [each[kind] for each in generations for kind in ("access_token", "refresh_token")]
    return [secret for secret in secrets if secret in stored]


def three_generations(host):
    first = host.connect()
    second = host.refresh(first).json()
    return first, second, host.refresh(second).json()


def test_no_token_is_stored_in_clear(host):
    assert stored_in_clear(*three_generations(host)) == []


def test_a_refresh_gives_new_tokens_and_the_old_access_token_lives_until_it_expires(host):
    old = host.connect()
    let_pass(minutes=50)
    new = host.refresh(old).json()
    assert len({*old.values()} & {new["access_token"], new["refresh_token"]}) == 0
    assert host.is_let_in(old)
    let_pass(minutes=11)
    assert not host.is_let_in(old)
    assert host.is_let_in(new)


def test_the_same_refresh_twice_within_two_minutes_gets_the_same_tokens(host):
    old = host.connect()
    first = host.refresh(old).json()
    let_pass(seconds=110)
    assert host.refresh(old).json() == first
    assert host.is_let_in(first)


def test_a_repeat_after_a_change_of_secret_key_fails_and_the_connection_lives(host, settings):
    old = host.connect()
    new = host.refresh(old).json()
    settings.SECRET_KEY = "another"
    assert is_refused(host.refresh(old))
    assert host.is_let_in(host.refresh(new).json())


@pytest.mark.parametrize("minutes", [0, 3, 50])
def test_a_token_two_generations_old_is_refused_and_ends_nothing(host, minutes):
    first, second, third = three_generations(host)
    let_pass(minutes=minutes)
    assert is_refused(host.refresh(first))
    assert all(map(host.is_let_in, [first, second, third]))
    assert host.is_let_in(host.refresh(third).json())


def test_the_last_token_is_refused_after_the_grace_period_and_ends_nothing(host):
    old = host.connect()
    new = host.refresh(old).json()
    let_pass(minutes=3)
    assert is_refused(host.refresh(old))
    assert host.is_let_in(new)


def test_a_token_that_was_used_days_ago_ends_its_connection_and_no_other(host, caplog):
    first, _, third = three_generations(host)
    let_pass(days=2)
    newest, other = host.refresh(third).json(), host.connect()
    clean_up()
    assert host.is_let_in(newest)
    assert is_refused(host.refresh(first))
    assert not host.is_let_in(newest)
    assert is_refused(host.refresh(newest))
    assert host.is_let_in(other)
    assert "Its connection is revoked" in caplog.text


@pytest.mark.parametrize("generation", [0, 1, 2])
@pytest.mark.parametrize("kind", ["access_token", "refresh_token"])
def test_revoking_any_token_ends_every_generation(host, generation, kind):
    generations = three_generations(host)
    assert host.post("/oauth/revoke", token=generations[generation][kind]).status_code == 200
    assert not any(map(host.is_let_in, generations))
    assert all(is_refused(host.refresh(each)) for each in generations)


def test_another_client_revokes_nothing(host):
    tokens = host.connect()
    host.register()
    for kind in "access_token", "refresh_token":
        assert host.post("/oauth/revoke", token=tokens[kind]).status_code == 200
    assert host.is_let_in(tokens)


def test_the_clean_up_deletes_access_tokens_that_a_refresh_replaced(host):
    *_, third = three_generations(host)
    let_pass(days=2)
    clean_up()
    assert AccessToken.objects.count() == 1
    assert host.is_let_in(host.refresh(third).json())


def test_a_project_may_switch_rotation_off(host, toolkit):
    toolkit(ROTATE_REFRESH_TOKEN=False)
    old = host.connect()
    new = host.refresh(old).json()
    assert new["refresh_token"] == old["refresh_token"]
    assert host.is_let_in(new)
    assert stored_in_clear(new) == []


def test_the_migration_hashes_our_tokens_and_they_still_work(host, user):
    tokens = host.connect()
    AccessToken.objects.update(token=tokens["access_token"])
    RefreshToken.objects.update(token=tokens["refresh_token"])
    theirs = AccessToken.objects.create(user=user, token="for REST", expires=timezone.now())

    migration = import_module("mcp_endpoint.oauth.migrations.0001_hash_tokens")
    migration.blank_tokens(apps, SimpleNamespace(connection=connection))

    assert stored_in_clear(tokens) == []
    assert AccessToken.objects.get(pk=theirs.pk).token == "for REST"
    assert host.is_let_in(tokens)
    assert host.is_let_in(host.refresh(tokens).json())


@pytest.fixture
def during_refresh(monkeypatch):
    """Runs a function after a refresh has been validated, and before it is saved."""

    def install(function):
        save = Validator.save_bearer_token

        def run_first(*arguments):
            function()
            save(*arguments)

        monkeypatch.setattr(Validator, "save_bearer_token", run_first)

    return install


def test_a_refresh_does_not_undo_a_narrowing_that_overlaps_it(host, user, during_refresh):
    tokens = host.connect()
    during_refresh(lambda: narrow(user, Application.objects.get(), "read"))
    assert host.refresh(tokens).json()["scope"] == "inventory:read esa:read"


def test_a_refresh_does_not_undo_a_revocation_that_overlaps_it(host, user, during_refresh):
    tokens = host.connect()
    during_refresh(lambda: disconnect(user, Application.objects.get()))
    assert is_refused(host.refresh(tokens))
    assert not AccessToken.objects.exists()


@pytest.mark.django_db(transaction=True)
def test_refreshes_at_the_same_moment_all_get_the_same_tokens(host, user):
    tokens, start = host.connect(), Barrier(4)
    processes = [Host(user) for _ in range(4)]

    def refresh(process):
        process.client_id = host.client_id
        start.wait()
        try:
            return process.refresh(tokens).json()
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(refresh, processes)
    assert others == [first] * 3
    assert host.is_let_in(first)
