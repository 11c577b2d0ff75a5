"""Using the admin in a browser as staff do: signing in, tapping, typing and scanning."""

import re
import time
from contextlib import contextmanager
from weakref import WeakKeyDictionary

from playwright.sync_api import expect

PHONE = {"width": 360, "height": 740}
_CONTROL, _SHIFT = 2, 8
_keyboards = WeakKeyDictionary()


@contextmanager
def staff_pages(browser, server):
    """Gives `sign_in(user)`. Fails if a page meets an error, or asks another site for anything."""
    contexts, faults = [], []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    def sign_in(user, **options):
        contexts.append(browser.new_context(**{"locale": "en-US"} | options))
        page = contexts[-1].new_page()
        page.route(re.compile(f"^(?!{re.escape(server.url)}/)"), refuse)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.text.startswith("Uncaught") and faults.append(line))
        page.on("response", lambda answer: answer.status < 400 or faults.append(answer.url))
        page.goto(server.url)
        enter_password(page, user)
        return page

    try:
        yield sign_in
    finally:
        for context in contexts:
            context.close()
    assert faults == []


def enter_password(page, user):
    page.fill("[name=username]", user)
    page.fill("[name=password]", f"{user}-password")
    with page.expect_navigation():
        page.keyboard.press("Enter")


class Keyboard:
    """Sends key events with their own times, as hardware does, however busy this machine is."""

    def __init__(self, page):
        self.session, self.clock = page.context.new_cdp_session(page), 0

    def send(self, text, gap, pause=0.4):
        self.clock = max(time.time(), self.clock + pause)
        for character in text:
            self.clock += gap
            if character == "\x1d":
                self.press(key="]", modifiers=_CONTROL)
            elif character == "\n":
                self.press(key="Enter", code="Enter", text="\r", windowsVirtualKeyCode=13)
            elif character == "\t":
                self.press(key="Tab", code="Tab", windowsVirtualKeyCode=9)
            else:
                self.press(key=character, text=character, modifiers=_SHIFT * character.isupper())

    def press(self, **key):
        for kind in ("keyDown", "keyUp"):
            event = {"type": kind, "timestamp": self.clock, **key}
            self.session.send("Input.dispatchKeyEvent", event)


def keyboard(page):
    if page not in _keyboards:
        _keyboards[page] = Keyboard(page)
    return _keyboards[page]


def scan(page, *codes, end="\n"):
    """As a scanner does: into whatever has the focus, and without waiting for an answer."""
    for code in codes:
        keyboard(page).send(code + end, gap=0.008)


def type_by_hand(page, text):
    keyboard(page).send(text, gap=0.12)


def go(page, name, within="body"):
    with page.expect_navigation():
        page.locator(within).get_by_role("link", name=name, exact=True).first.click()


def press(page, name):
    """Presses a button that leads to another page."""
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def submit(page, name):
    """Presses a button of a stock form that stays open: for a preview, a warning or a refusal."""
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#write")).to_have_attribute("aria-busy", "false")


def shows(page, field, *values):
    expect(page.locator("#lines tbody")).to_have_count(len(values))
    for number, value in enumerate(values):
        expect(page.locator(f"#id_lines-{number}-{field}")).to_have_value(value)


def open_picker(page, field, line=0):
    page.click(f"#id_lines-{line}-{field} + .select2")


def pick(page, field, typed, choice, line=0):
    open_picker(page, field, line)
    type_by_hand(page, typed)
    expect(page.locator(".select2-results__option")).to_have_text([re.compile(choice)])
    type_by_hand(page, "\n")


def find(page, code):
    page.get_by_role("searchbox").fill(code)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def booked(page):
    """The movements that the page shows: SKU, location, lot, expiry and difference."""
    rows = page.eval_on_selector_all(
        ".movements tbody tr", "rows => rows.map(row => [...row.cells].map(c => c.textContent))"
    )
    return [
        (item.split()[0], location, lot, expiry, float(moved.replace("−", "-").replace(",", "")))
        for _action, item, location, lot, expiry, _before, moved, *_rest in rows
    ]


def in_view(page, selector):
    """Whether there are such elements, and none is off the side of the screen."""
    edges = page.eval_on_selector_all(
        selector, "found => found.map(each => each.getBoundingClientRect().right)"
    )
    return bool(edges) and max(edges) <= page.viewport_size["width"]
