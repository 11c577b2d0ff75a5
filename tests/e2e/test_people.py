"""A person's page and the refusal pages in Chromium. Screenshots go to each test's tmp_path."""

import httpx2
import pytest
from playwright.sync_api import expect

PASSWORD = "a-long-phrase"
PHONE = {"width": 360, "height": 720}
NAMES = ["leaver", "returner", "edited", "店員"]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def product(request, make_module_product):
    return make_module_product(postgres=request.param == "postgresql")


@pytest.fixture(scope="module")
def server(product):
    server = product.serve(only=["web"])
    output = product.python(f"""
        from django.contrib.auth.hashers import make_password
        from django.contrib.auth.models import Group, User
        from inventory.models import Location
        from mcp_endpoint.oauth.tokens import issue_token

        Location.objects.create(code="OSAKA", name="Osaka")
        staff = dict(password=make_password({PASSWORD!r}), is_staff=True)
        User.objects.create(username="owner", email="owner@example.com", is_superuser=True, **staff)
        User.objects.create(username="viewer", **staff).groups.add(Group.objects.get(name="Viewer"))
        for name in {NAMES!r}:
            user = User.objects.create(username=name, **staff)
            user.groups.add(Group.objects.get(name="Clerk"))
            print(issue_token(user, name="Stock Assistant"))
    """)
    server.tokens = dict(zip(NAMES, output.split(), strict=True))
    return server


def token_works(server, name):
    headers = {"Authorization": f"Bearer {server.tokens[name]}", "Accept": "application/json"}
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    response = httpx2.post(f"{server.url}/mcp", json=ping, headers=headers, trust_env=False)
    return response.status_code == 200


def sign_in(page, name, password=PASSWORD):
    page.fill("[name=username]", name)
    page.fill("[name=password]", password)
    page.click("#login-form [type=submit]")


@pytest.fixture(scope="module")
def owner_cookies(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.url}/admin/")
        sign_in(page, "owner")
        page.wait_for_selector("#role")
        return context.cookies()


@pytest.fixture
def owner(browser, owner_cookies):
    with browser.new_context(locale="en-US") as context:
        context.add_cookies(owner_cookies)
        yield context.new_page()
        # Resetting anyone's password gives the owner's session a new key.
        owner_cookies[:] = context.cookies()


def open_person(page, server, name):
    page.goto(f"{server.url}/admin/auth/user/")
    page.locator("#result_list").get_by_role("link", name=name, exact=True).click()


def save(page):
    page.click("[name=_save]")


def test_adding_a_user_asks_for_the_role_and_their_home_page_names_it(owner, page, server, look):
    owner.goto(f"{server.url}/admin/auth/user/add/")
    owner.fill("[name=username]", "newcomer")
    for field in "password1", "password2":
        owner.fill(f"[name={field}]", PASSWORD)
    owner.get_by_label("Clerk").check()
    owner.click(".field-sites .select2-selection")
    owner.get_by_role("option", name="OSAKA").click()
    look(owner, "add")
    save(owner)
    expect(owner.locator("#person .facts")).to_contain_text("OSAKA")
    page.goto(f"{server.url}/admin/")
    sign_in(page, "newcomer")
    expect(page.locator("#role")).to_have_text("Your role: Clerk")
    look(page, "home")


def test_unticking_staff_warns_and_remove_access_ends_everything(owner, page, server, look):
    page.goto(f"{server.url}/admin/")
    sign_in(page, "leaver")
    page.wait_for_selector("#role")
    open_person(owner, server, "leaver")
    owner.get_by_label("Staff status").uncheck()
    save(owner)
    expect(owner.locator("#person .notice")).to_contain_text("tokens still work")
    expect(owner.get_by_role("button", name="End connections and tokens")).to_be_visible()
    look(owner, "not-staff")
    assert token_works(server, "leaver")

    owner.get_by_role("link", name="Remove access").click()
    look(owner, "remove")
    owner.get_by_role("button", name="Remove access").click()
    owner.goto(f"{server.url}/admin/auth/user/")
    expect(owner.get_by_role("row", name="leaver")).to_contain_text("No access")
    look(owner, "list")
    open_person(owner, server, "leaver")
    owner.get_by_label("Active", exact=True).check()
    save(owner)
    expect(owner.get_by_role("row", name="leaver")).to_contain_text("Apps and tokens only")
    assert not token_works(server, "leaver")
    page.goto(f"{server.url}/oauth/apps/")
    expect(page.get_by_role("heading")).to_have_text("Sign in")


def test_after_deactivating_resetting_and_reactivating_tokens_are_dead_and_the_lock_is_lifted(
    owner, page, server, look
):
    page.goto(f"{server.url}/admin/")
    for _ in range(5):
        sign_in(page, "returner", "wrong")
    page.wait_for_selector(".errornote")
    open_person(owner, server, "returner")
    expect(owner.get_by_role("button", name="Unlock")).to_be_visible()
    look(owner, "locked")
    owner.get_by_label("Active", exact=True).uncheck()
    owner.click("[name=_continue]")
    owner.get_by_text("Reset password", exact=True).click()
    for field in "password1", "password2":
        owner.fill(f"[name={field}]", "another-phrase")
    owner.click("[name=set-password]")
    owner.get_by_label("Active", exact=True).check()
    save(owner)
    expect(owner.get_by_role("row", name="returner")).to_contain_text("Active")
    assert not token_works(server, "returner")
    sign_in(page, "returner", "another-phrase")
    expect(page.locator("#role")).to_be_visible()


def test_a_form_left_open_does_not_turn_active_on_again(owner, server):
    open_person(owner, server, "edited")
    colleague = owner.context.new_page()
    open_person(colleague, server, "edited")
    colleague.get_by_label("Active", exact=True).uncheck()
    colleague.get_by_label("Keep them").check()
    save(colleague)
    expect(colleague.get_by_role("row", name="edited")).to_contain_text("No access")
    owner.fill("[name=first_name]", "Aoi")
    save(owner)
    expect(owner.get_by_role("row", name="edited")).to_contain_text("Aoi")
    expect(owner.get_by_role("row", name="edited")).to_contain_text("No access")
    assert not token_works(server, "edited")


def test_the_last_superuser_cannot_untick_their_own_status(owner, server):
    open_person(owner, server, "owner")
    owner.get_by_label("Superuser status").uncheck()
    save(owner)
    expect(owner.get_by_text("Nobody else could manage users")).to_be_visible()
    expect(owner.locator("#person .facts")).to_contain_text("Administrator")


def test_a_persons_page_fits_a_phone_in_japanese(browser, owner_cookies, server, look):
    with browser.new_context(locale="ja", viewport=PHONE) as phone:
        phone.add_cookies(owner_cookies)
        page = phone.new_page()
        open_person(page, server, "店員")
        look(page, "person")
        page.get_by_role("button", name="Stock Assistant").click()
        expect(page.locator(".messagelist")).to_contain_text("取り消しました")
        assert not token_works(server, "店員")


def test_a_second_sign_in_tab_and_a_forbidden_page_both_lead_on(browser, server, look):
    with browser.new_context(locale="ja", viewport=PHONE) as phone:
        tabs = [phone.new_page() for _ in range(2)]
        for tab in tabs:
            tab.goto(f"{server.url}/admin/")
        for tab in tabs:
            sign_in(tab, "viewer")
            tab.wait_for_selector("#role, #refusal")
        expect(tab.get_by_role("heading")).to_have_text("このページは古くなっています")
        look(tab, "stale")
        tab.get_by_role("link", name="ページを開き直す").click()
        expect(tab.locator("#role")).to_have_text("あなたの役割: 閲覧者")

        tab.goto(f"{server.url}/admin/inventory/item/receive/")
        expect(tab.locator("#refusal")).to_contain_text("owner@example.com")
        look(tab, "forbidden")
        tab.locator("#refusal nav a").last.click()
        expect(tab.locator("#role")).to_be_visible()
