import pytest

from mcp_endpoint.core.credentials import redact

JWT = "eyJhbGciOiJIUzI1NiJ9.eyJ1c2VyIjoxfQ.c2lnbmF0dXJl"


@pytest.mark.parametrize(
    "name",
    [
        "api_key",
        "apiKey",
        "X-API-Key",
        "APIKEY",
        "token",
        "authtoken",
        "githubAccessToken",
        "refresh_token",
        "client_secret",
        "clientsecret",
        "password",
        "password2",
        "password_hash",
        "SMTP_PASSWORD",
        "private_key",
        "credentials",
        "preshared_key",
        "auth_psk",
    ],
)
def test_a_secret_name_hides_its_value_at_any_depth(name):
    assert redact({"rows": [{name: "s3"}]}) == {"rows": [{name: "[redacted]"}]}


@pytest.mark.parametrize(
    "name",
    [
        "key",
        "access",
        "token_type",
        "password_changed_at",
        "secretary",
        "keyword",
        "monkey",
        "sku",
        "品目",
        "next_token",
        "nextPageToken",
        "continuation_token",
        "sync_token",
    ],
)
def test_another_name_keeps_its_value(name):
    assert redact({name: "plain"}) == {name: "plain"}


@pytest.mark.parametrize(
    "data",
    [
        {"token": None, "api_key": "", "has_password": True, "max_tokens": 500},
        {"cursor": JWT, "next_cursor": JWT, "next": f"https://a.test/?page_token={JWT}"},
        {"note": "Password: forgotten again, so ask Ann\nSupplier: Yamamoto"},
        {"name": "Top secret", "value": 12},
        {"url": "https://a.test:8000/ann@example.com?page=2"},
    ],
)
def test_flags_counts_cursors_and_ordinary_text_stay(data):
    assert redact(data) == data


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"access": JWT, "refresh": JWT}, {"access": "[redacted]", "refresh": "[redacted]"}),
        (f"Use {JWT} to sign in", "Use [redacted] to sign in"),
        ({"key": "0123456789" * 4}, {"key": "[redacted]"}),
        ({"tokens": ["a", "b"]}, {"tokens": ["[redacted]"] * 2}),
        ({"token": {"id": 3, "text": "a"}}, {"token": {"id": 3, "text": "[redacted]"}}),
        ({"key": "smtp_password", "value": "a"}, {"key": "smtp_password", "value": "[redacted]"}),
        (["https://a.test/?a=1&api_key=b#c"], ["https://a.test/?a=1&api_key=[redacted]#c"]),
        (["To: a\nAuthorization: Bearer abcd1234"], ["To: a\nAuthorization: [redacted]"]),
        (["X-Api-Key: abcd1234\r\nTo: a"], ["X-Api-Key: [redacted]\r\nTo: a"]),
        (["postgres://ann:pw@db.test/x"], ["postgres://ann:[redacted]@db.test/x"]),
    ],
)
def test_a_credential_is_found_by_its_form_or_its_place(data, expected):
    assert redact(data) == expected
