import pytest
from django.contrib.auth.models import Group
from django.test import Client
from oauth2_provider.models import Application, Grant

from mcp_endpoint.oauth.tokens import issue_token
from tests.mcp_endpoint.oauth.host import CALLBACK, EVERY_SCOPE, MCP_URL, Host, access_of, answer_in


def test_the_page_names_the_app_its_destination_and_what_it_may_do(host):
    page = host.ask().text
    assert "Connect <bdi>Assistant</bdi>?" in page
    assert "Access goes to <strong>host.example</strong>" in page
    assert "See items, stock levels, history and reports" in page
    assert "nobody has checked it" in page


def test_an_apps_name_stays_text(new_host):
    new_host.register(client_name="<script>x</script>\u202e\nnext")
    assert "<bdi>&lt;script&gt;x&lt;/script&gt; next</bdi>" in new_host.ask().text
    new_host.connect()
    assert "<script>" not in new_host.browser.get("/oauth/apps/").text


def test_the_page_speaks_japanese(host):
    page = host.browser.get(host.authorize_url(), headers={"Accept-Language": "ja"}).text
    assert "閲覧のみ" in page
    assert "品目、在庫数、履歴、レポートの閲覧" in page


def test_no_header_blocks_the_way_back_and_no_site_can_frame_the_page(host):
    to_sign_in = Client().get(host.authorize_url())
    responses = [
        to_sign_in,
        Client().get(to_sign_in["Location"]),
        host.ask(),
        host.browser.post(host.authorize_url(), {"allow": "1"}),
    ]
    for response in responses:
        assert response["Cross-Origin-Opener-Policy"] == "unsafe-none"
        assert "form-action" not in response["Content-Security-Policy"]
        assert "frame-ancestors 'none'" in response["Content-Security-Policy"]


def test_approval_returns_a_code_the_state_and_the_issuer(host):
    assert host.approve() == {
        "code": Grant.objects.get().code,
        "state": "the state",
        "iss": "http://localhost",
    }


def test_denial_returns_an_error_with_the_issuer_and_grants_nothing(host):
    response = host.browser.post(host.authorize_url(), {"deny": "1"})
    assert response["Location"].startswith(f"{CALLBACK}?")
    assert answer_in(response) == {
        "error": "access_denied",
        "state": "the state",
        "iss": "http://localhost",
    }
    assert not Grant.objects.exists()


@pytest.mark.parametrize(
    ("asked", "choice", "granted"),
    [
        (EVERY_SCOPE, "write", EVERY_SCOPE),
        (EVERY_SCOPE, "read", "inventory:read esa:read"),
        ("inventory:write", "read", "inventory:read"),
        ("inventory:read", None, "inventory:read"),
        ("inventory:read", "write", "inventory:read inventory:write"),
        ("esa:read", "write", "esa:read"),
        ("offline_access inventory:read", None, "inventory:read"),
        ("", None, EVERY_SCOPE),
        (None, None, EVERY_SCOPE),
        ("claudeai", None, EVERY_SCOPE),
    ],
)
def test_the_token_has_the_scopes_that_the_person_chose(host, asked, choice, granted):
    assert host.connect(choice, scope=asked)["scope"] == granted


def test_writing_is_offered_but_not_preselected_to_an_app_that_asked_to_read(host):
    page = host.ask(scope="inventory:read").text
    assert 'value="read" checked' in page
    assert 'value="write">' in page


@pytest.mark.parametrize("extra", [{"approval_prompt": "auto"}, {"prompt": "none"}])
def test_a_client_cannot_skip_consent(host, extra):
    host.connect()
    assert host.ask(**extra).status_code == 200


@pytest.mark.parametrize(
    ("parameters", "error"),
    [
        ({"resource": "https://other.example/mcp"}, "invalid_target"),
        ({"resource": "http://localhost/api/v1/"}, "invalid_target"),
        ({"resource": "http://localhost:1/mcp"}, "invalid_target"),
        ({"resource": "urn:mcp-endpoint:api"}, "invalid_target"),
        ({"resource": "http://["}, "invalid_target"),
        ({"resource": ["https://other.example", MCP_URL]}, "invalid_target"),
        ({"code_challenge": None}, "invalid_request"),
        ({"code_challenge": "x" * 200}, "invalid_request"),
        ({"code_challenge_method": "plain"}, "invalid_request"),
        ({"code_challenge_method": None}, "invalid_request"),
        ({"response_type": "token"}, "unsupported_response_type"),
    ],
)
def test_a_bad_request_goes_back_to_the_app_with_the_issuer(host, parameters, error):
    approval = host.browser.post(host.authorize_url(**parameters), {"allow": "1"})
    for answer in answer_in(host.ask(**parameters)), answer_in(approval):
        assert (answer["error"], answer["state"]) == (error, "the state")
        assert answer["iss"] == "http://localhost"
    assert not Grant.objects.exists()


@pytest.mark.parametrize(
    "parameters",
    [
        {"client_id": "unknown"},
        {"client_id": "nul\0"},
        {"client_id": None},
        {"client_id": "https://["},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": "https://host.example:port/callback"},
        {"redirect_uri": "https://host.example:99999/callback"},
        {"redirect_uri": f"{CALLBACK}?more=1"},
    ],
)
def test_an_unknown_app_or_destination_gets_a_page_and_no_redirect(host, parameters):
    denial = host.browser.post(host.authorize_url(**parameters), {"deny": "1"})
    for response in host.ask(**parameters), denial:
        assert response.status_code == 400
        assert "This app cannot be connected" in response.text


@pytest.mark.parametrize("used", ["http://host.example/callback", None])
def test_plain_http_to_another_machine_is_refused_even_if_it_was_stored(host, used):
    Application.objects.update(redirect_uris="http://host.example/callback")
    assert host.ask(redirect_uri=used).status_code == 400


def test_a_malformed_query_is_no_server_error(host):
    assert host.browser.get(f"{host.authorize_url()}&nonce=%zz&client=x").status_code == 200


def test_approval_needs_the_csrf_token(host, user):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(user)
    url = host.authorize_url()
    assert browser.post(url, {"allow": "1"}).status_code == 403
    token = browser.get(url).cookies["csrftoken"].value
    assert "code" in answer_in(browser.post(url, {"allow": "1", "csrfmiddlewaretoken": token}))


@pytest.mark.parametrize(
    ("role", "listed", "left_out"),
    [
        ("Viewer", ["See items"], ["Move and count", "edit items", 'type="radio"']),
        ("Clerk", ["See items", "Move and count"], ["edit items", "edit locations"]),
        ("Manager", ["Move and count", "edit items"], ["none of this yet"]),
        (None, ["none of this yet"], []),
    ],
)
def test_only_what_the_user_can_do_is_listed(host, user, role, listed, left_out):
    user.groups.set(Group.objects.filter(name=role))
    page = host.ask().text
    assert [words for words in listed + left_out if words in page] == listed


@pytest.mark.parametrize("registers_again", [False, True])
@pytest.mark.parametrize("access", ["read", "approve"])
def test_allowing_less_narrows_the_earlier_connection(host, access, registers_again):
    old = host.connect("write")
    newer, code = host.refresh(old).json(), host.approve("write")["code"]
    first_id = host.client_id
    if registers_again:
        host.register()
    assert "You have connected this app before" in host.ask().text
    host.connect(access)

    host.client_id = first_id
    earlier = [
        old,
        newer,
        host.refresh(newer, scope=EVERY_SCOPE).json(),
        host.exchange(code).json(),
    ]
    assert [access_of(each) for each in earlier] == [access] * 4


@pytest.mark.parametrize("form", [{"allow": "1", "keep_earlier": "on"}, {"deny": "1"}])
def test_the_earlier_connection_stays_if_the_person_says_so_or_denies(host, form):
    earlier = host.connect("write")
    answer_in(host.browser.post(host.authorize_url(), form | {"access": "read"}))
    assert access_of(earlier) == "write"


def test_allowing_more_does_not_widen_the_earlier_connection(host):
    earlier = host.connect("read")
    host.connect("approve")
    host.connect("write")
    assert access_of(earlier) == "read"


def test_other_apps_people_and_personal_tokens_are_not_narrowed(host, user, clerk):
    colleague = Host(clerk)
    colleague.client_id = host.client_id
    others = [colleague.connect("write"), {"access_token": issue_token(user, name="Assistant")}]
    other_app = Host(user)
    other_app.register(client_name="Another")
    others.append(other_app.connect("write"))
    assert "connected this app before" not in host.ask().text
    host.connect("read")
    assert [access_of(each) for each in others] == ["write"] * 3


@pytest.mark.parametrize(("origin", "status"), [("http://localhost", 302), ("https://evil", 403)])
def test_a_stale_csrf_token_grants_nothing_and_only_our_own_page_keeps_its_choice(
    host, user, origin, status
):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(user)
    form = {"allow": "1", "access": "read", "csrfmiddlewaretoken": "x" * 64}
    response = browser.post(host.authorize_url(), form, headers={"Origin": origin})
    assert response.status_code == status
    assert not Grant.objects.exists()
    assert ('value="read" checked' in browser.get(host.authorize_url()).text) == (status == 302)
    assert 'value="write" checked' in browser.get(host.authorize_url(code_challenge="x" * 43)).text
