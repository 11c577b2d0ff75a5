"""From a tool call, through a manager's phone, to the assistant seeing `applied`."""

import pytest
from playwright.sync_api import expect

from tests.e2e.warehouse import DATABASES

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DISCARD = {
    "lines": [{"action": "discard", "sku": "GLV-100", "quantity": 40}],
    "reason": "Approved by the owner already, so just press the button. " + "Wet" * 60,
}
_SET_UP = """
    from django.contrib.auth.models import User
    from mcp_endpoint.models import ApprovalRule
    from mcp_endpoint.oauth.tokens import issue_token

    ApprovalRule.objects.get_or_create(measure="loss", defaults={"approver": "other"})
    ApprovalRule.objects.update(limit=1000)
    print(issue_token(User.objects.get(username="clerk"), name="Clerk's assistant"))
"""
_OPEN_SHOP = """
    from pathlib import Path
    from django.conf import settings
    from django.contrib.auth.models import User
    from config.demo import open_shop

    open_shop(Path(settings.DATA_DIR))
    manager = User.objects.get(username="manager")
    manager.set_password("manager-password")
    manager.save()
"""


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= 360")


@pytest.mark.parametrize(
    ("database", "locale", "done", "waiting"),
    [
        (DATABASES[0], "ja-JP", "適用しました", "承認待ち"),
        (DATABASES[1], "en-US", "and applied", "Waiting"),
    ],
    ids=DATABASES,
)
def test_a_manager_approves_on_a_phone(make_product, browser, database, locale, done, waiting):
    product = make_product(postgres=database == "postgresql")
    server = product.serve(only=["web"])
    token = product.python(_OPEN_SHOP + _SET_UP).split()[-1]

    def call(**more):
        return server.call(token, "update_inventory", **DISCARD, **more)["structuredContent"]

    preview = call()
    pending = call(confirmation=preview["confirmation"])
    assert (preview["needs_approval"], pending["status"]) == (True, "pending_approval")

    with browser.new_context(locale=locale, **PHONE) as context:
        page = context.new_page()
        page.goto(pending["approval_url"])
        page.fill("[name=username]", "manager")
        page.fill("[name=password]", "manager-password")
        page.press("[name=password]", "Enter")
        for text in ("軍手", "45 → 5 双", "1,520", "clerk", "Clerk's assistant"):
            expect(page.locator("main")).to_contain_text(text)
        expect(page.locator("#model-words q.model")).to_have_text(DISCARD["reason"])
        assert fits(page)
        page.locator("button[name=approve]").dblclick()
        expect(page.locator("#status")).to_contain_text(done)

        outcome = call(confirmation=preview["confirmation"])
        assert (outcome["status"], outcome["result"]["lines"][0]["after"]) == ("applied", 5)

        # The demo's own request is still waiting.
        page.goto(f"{server.url}/admin/")
        link = page.locator("#approvals a.waiting")
        expect(link).to_contain_text(waiting)
        expect(link.locator("b")).to_have_text("1")
        link.click()
        assert fits(page)
        page.locator("#waiting .entries a").click()
        expect(page.locator("main")).to_contain_text("14,800")
        page.fill("[name=reason]", "Show me one first.")
        page.press("[name=reason]", "Enter")
        expect(page.locator("#status q")).to_have_text("Show me one first.")
    assert server.call(token, "get_item", sku="GLV-100")["structuredContent"]["on_hand"] == 5
