import copy
from importlib.metadata import version

import pytest
from django.core.exceptions import ImproperlyConfigured

from mcp_endpoint import configure
from mcp_endpoint.oauth.checks import check_deployment, check_setup


def configured(**settings):
    configure(settings, public_url="https://stock.example/")
    return settings


def test_one_call_adds_the_apps_and_leaves_authentication_alone():
    settings = configured(INSTALLED_APPS=("shop",), MIDDLEWARE=["theirs"])
    assert settings["INSTALLED_APPS"][0] == "shop"
    assert {"mcp_endpoint", "mcp_endpoint.oauth", "oauth2_provider"} < {*settings["INSTALLED_APPS"]}
    assert settings["MIDDLEWARE"][-1] == "theirs"
    assert settings["MCP_ENDPOINT"] == {"PUBLIC_URL": "https://stock.example"}
    assert list(settings["OAUTH2_PROVIDER"]["SCOPES"]) == ["read", "write"]
    assert not {"REST_FRAMEWORK", "AUTHENTICATION_BACKENDS", "LOGIN_URL"} & set(settings)


def test_what_the_project_has_set_is_kept():
    settings = configured(
        INSTALLED_APPS=["oauth2_provider.apps.DOTConfig"],
        OAUTH2_PROVIDER={"DCR_ENABLED": False},
        MCP_ENDPOINT={"RATE_LIMIT": "1/min"},
        AXES_FAILURE_LIMIT=9,
    )
    assert "oauth2_provider" not in settings["INSTALLED_APPS"]
    assert settings["OAUTH2_PROVIDER"]["DCR_ENABLED"] is False
    assert settings["MCP_ENDPOINT"]["RATE_LIMIT"] == "1/min"
    assert settings["AXES_FAILURE_LIMIT"] == 9


def test_a_project_that_runs_axes_keeps_its_own_lock_out():
    assert not [name for name in configured(INSTALLED_APPS=["axes"]) if name.startswith("AXES")]


def test_a_second_call_changes_nothing():
    once = configured()
    assert configured(**copy.deepcopy(once)) == once


def test_the_shipped_settings_pass_the_checks():
    assert check_setup() == check_deployment() == []


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"OIDC_ISS_ENDPOINT": ""}, "E102"),
        ({"ALLOW_URI_WILDCARDS": True}, "E104"),
        ({"ALLOWED_REDIRECT_URI_SCHEMES": ["https", "javascript"]}, "E104"),
        ({"REFRESH_TOKEN_REUSE_PROTECTION": False}, "W102"),
    ],
)
def test_an_unsafe_toolkit_option_is_reported_with_a_hint(toolkit, options, expected):
    toolkit(**options)
    [message] = check_setup()
    assert message.id == f"mcp_endpoint.{expected}"
    assert message.hint


@pytest.mark.parametrize(
    ("name", "value", "expected"),
    [
        ("MCP_ENDPOINT", {"PUBLIC_URL": "stock.example"}, "E101"),
        ("MCP_ENDPOINT", {"PUBLIC_URL": "https://stock.example/mcp"}, "E101"),
        ("MCP_ENDPOINT", {"PUBLIC_URL": "http://stock.example"}, "W104"),
        ("TEMPLATES", [], "E105"),
        ("MIDDLEWARE", [], "W101"),
        ("AXES_ENABLED", False, "W103"),
    ],
)
def test_an_unsafe_project_setting_is_reported(settings, name, value, expected):
    setattr(settings, name, value)
    assert f"mcp_endpoint.{expected}" in [each.id for each in check_setup() + check_deployment()]


@pytest.mark.parametrize(
    ("package", "installed", "advice"),
    [
        ("django-oauth-toolkit", "2.4.0", "pip install 'django-oauth-toolkit>=3.4.2,<3.5'"),
        ("django-oauth-toolkit", "3.4.1", "3.4.1 is installed"),
        ("django-oauth-toolkit", None, "it is not installed"),
        ("django-axes", "6.5.2", "pip install 'django-axes>=7.1'"),
    ],
)
def test_a_package_that_is_too_old_is_named_with_what_to_install(
    monkeypatch, package, installed, advice
):
    def fake_version(name):
        if name != package:
            return version(name)
        return installed or version("no-such-package")

    monkeypatch.setattr("mcp_endpoint.oauth.settings.version", fake_version)
    with pytest.raises(ImproperlyConfigured, match=advice):
        configured()
