"""Sign-in, consent and connected apps in Chromium. Screenshots go to each test's tmp_path."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import pytest
from playwright.sync_api import expect

from tests.mcp_endpoint.oauth.host import CHALLENGE, VERIFIER


class BlankPage(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<title>The app</title>")

    def log_message(self, *arguments):
        pass


class App:
    """A registered client, whose own pages are on another origin."""

    def __init__(self, server, url):
        self.server, self.url = server, url
        self.http = httpx2.Client(base_url=server.url, trust_env=False, timeout=60)
        metadata = {
            "client_name": "Stock Assistant",
            "redirect_uris": [f"{url}/callback"],
            "token_endpoint_auth_method": "none",
        }
        self.client_id = self.http.post("/oauth/register", json=metadata).json()["client_id"]
        query = {"response_type": "code", "client_id": self.client_id, "state": "s"}
        query |= {"code_challenge": CHALLENGE, "code_challenge_method": "S256"}
        self.authorize_url = f"{server.url}/oauth/authorize?{urlencode(query)}"

    def answer_on(self, page):
        page.wait_for_url(f"{self.url}/callback?*")
        return dict(parse_qsl(urlsplit(page.url).query))

    def tokens_from(self, page):
        form = {"grant_type": "authorization_code", "code": self.answer_on(page)["code"]}
        form |= {"client_id": self.client_id, "code_verifier": VERIFIER}
        return self.http.post("/oauth/token", data=form).json()

    def scope_after_refresh(self, tokens):
        form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
        form |= {"client_id": self.client_id}
        return self.http.post("/oauth/token", data=form).json()["scope"]

    def status_with(self, token):
        headers = {"Authorization": f"Bearer {token}", "Accept": "application/json"}
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        return self.http.post("/mcp", json=ping, headers=headers).status_code


@pytest.fixture(scope="module")
def server(make_module_product):
    product = make_module_product()
    server = product.serve(only=["web"])
    product.python("""
        from django.contrib.auth.models import Group, User
        for name in "clerk", "店員", "twice", "hasty", "viewer":
            user = User.objects.create_user(name, password="right-password")
            user.groups.add(Group.objects.get(name="Viewer" if name == "viewer" else "Clerk"))
    """)
    return server


@pytest.fixture
def app(server):
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankPage) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        app = App(server, f"http://127.0.0.1:{site.server_port}")
        yield app
        app.http.close()
        site.shutdown()


def sign_in(page, name="clerk", password="right-password"):
    page.fill("[name=username]", name)
    page.fill("[name=password]", password)
    page.click("main button")


def test_a_person_signs_in_allows_reading_sees_the_use_and_revokes(page, server, app, look):
    page.goto(app.authorize_url)
    sign_in(page, password="wrong")
    expect(page.get_by_role("alert")).to_be_visible()
    look(page, "sign-in")
    sign_in(page)
    expect(page.get_by_role("heading")).to_have_text("Connect Stock Assistant?")
    look(page, "consent")
    page.get_by_label("Read only").check()
    page.get_by_role("button", name="Allow").click()
    tokens = app.tokens_from(page)
    assert tokens["scope"] == "inventory:read esa:read"
    server.call(tokens["access_token"], "search_inventory", query="gloves")

    page.goto(f"{server.url}/oauth/apps/")
    page.get_by_label("Name", exact=True).fill("Label printer")
    page.get_by_role("button", name="Create token").click()
    personal = page.inner_text("#new-token")
    look(page, "connected-apps")
    page.get_by_role("button", name="Revoke Stock Assistant").click()
    expect(page.get_by_role("status")).to_contain_text("revoked")
    assert app.status_with(tokens["access_token"]) == 401
    assert app.status_with(personal) == 200
    page.get_by_role("button", name="Revoke Label printer").click()
    expect(page.get_by_text("Label printer")).to_have_count(0)
    assert app.status_with(personal) == 401


def test_a_denial_in_a_pop_up_comes_back_to_the_window_that_opened_it(page, server, app):
    page.goto(app.url)
    with page.expect_popup() as opened:
        page.evaluate("url => { window.open(url) }", app.authorize_url)
    popup = opened.value
    sign_in(popup)
    popup.get_by_role("button", name="Deny").click()
    assert app.answer_on(popup) == {"error": "access_denied", "state": "s", "iss": server.url}
    assert popup.evaluate("window.opener !== null")


def test_the_pages_work_in_japanese_in_the_dark_on_a_phone(browser, server, app, look):
    options = {"locale": "ja", "color_scheme": "dark", "viewport": {"width": 360, "height": 720}}
    with browser.new_context(**options) as phone:
        page = phone.new_page()
        page.goto(app.authorize_url)
        look(page, "sign-in")
        sign_in(page, "店員")
        expect(page.get_by_role("heading")).to_have_text("Stock Assistant と連携しますか？")
        look(page, "consent")
        page.get_by_role("button", name="許可", exact=True).click()
        token = app.tokens_from(page)["access_token"]
        server.call(token, "search_inventory", query="軍手")

        # The audit log stores reads in batches.
        for _ in range(50):
            page.goto(f"{server.url}/oauth/apps/")
            if page.get_by_text("最終利用").count():
                break
            page.wait_for_timeout(200)
        expect(page.get_by_text("最終利用")).to_be_visible()
        look(page, "connected-apps")
        page.goto(app.authorize_url.replace(app.client_id, "unknown"))
        expect(page.get_by_role("heading")).to_have_text("このアプリは連携できません")
        look(page, "unknown-app")


def test_repeated_wrong_passwords_end_on_a_page_that_says_what_to_do(page, server, look):
    page.goto(f"{server.url}/oauth/sign-in/")
    for _ in range(6):
        sign_in(page, "stranger", "wrong")
    expect(page.get_by_text("paused for up to 15 minutes")).to_be_visible()
    look(page, "locked")


def test_enter_allows_and_connecting_again_to_read_narrows_the_earlier_connection(
    page, server, app, look
):
    page.goto(app.authorize_url)
    sign_in(page, "twice")
    page.get_by_label("Read and change").press("Enter")
    earlier = app.tokens_from(page)
    assert "inventory:write" in earlier["scope"]

    page.goto(app.authorize_url)
    expect(page.locator("#earlier")).to_contain_text("Read and change")
    look(page, "consent-again")
    page.get_by_label("Read only").check()
    page.get_by_role("button", name="Allow").click()
    app.tokens_from(page)
    assert app.scope_after_refresh(earlier) == "inventory:read esa:read"


@pytest.mark.parametrize("in_another_tab", [False, True])
def test_the_choice_is_kept_when_one_signs_in_again_half_way(page, server, app, in_another_tab):
    page.goto(app.authorize_url)
    sign_in(page)
    page.get_by_label("Read only").check()
    page.context.clear_cookies(name="sessionid")
    if in_another_tab:
        other = page.context.new_page()
        other.goto(f"{server.url}/oauth/apps/")
        sign_in(other)
        expect(other.get_by_role("heading", name="Connected apps")).to_be_visible()
    page.get_by_role("button", name="Allow").click()
    if not in_another_tab:
        sign_in(page)
    expect(page.get_by_role("alert")).to_contain_text("your answer was not sent")
    expect(page.get_by_label("Read only")).to_be_checked()
    page.get_by_role("button", name="Allow").click()
    assert app.tokens_from(page)["scope"] == "inventory:read esa:read"


def test_a_viewer_is_offered_only_reading(page, app, look):
    page.goto(app.authorize_url)
    sign_in(page, "viewer")
    expect(page.locator("fieldset")).to_contain_text("See items")
    expect(page.locator("fieldset")).not_to_contain_text("edit items")
    look(page, "consent")
    page.get_by_role("button", name="Allow").click()
    assert app.tokens_from(page)["scope"] == "inventory:read esa:read"


def test_a_double_click_and_a_reload_make_one_token_and_a_late_revoke_says_it_failed(
    page, server, app, look
):
    page.goto(f"{server.url}/oauth/apps/")
    sign_in(page, "hasty")
    page.get_by_label("Name", exact=True).fill("Till")
    page.get_by_role("button", name="Create token").dblclick(delay=30)
    token = page.inner_text("#new-token")
    page.reload()
    expect(page.locator("#new-token")).to_have_text(token)
    expect(page.get_by_role("status")).to_contain_text("After two minutes, it cannot be shown")
    expect(page.locator(".connection")).to_have_count(1)
    assert app.status_with(token) == 200

    page.context.clear_cookies(name="sessionid")
    page.get_by_role("button", name="Revoke Till").click()
    sign_in(page, "hasty")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was revoked")
    look(page, "not-revoked")
    page.get_by_role("button", name="Revoke Till").click()
    expect(page.get_by_role("status")).to_contain_text("Access was revoked")
    assert app.status_with(token) == 401
