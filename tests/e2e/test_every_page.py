"""Every route of the admin, as each role of the demo shop, in both languages, on a phone.

Django's test client fetches the pages, which is several times quicker than a server and a browser.
Chromium then lays out each one that differs.
"""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from threading import Thread

from django.contrib.auth.models import User
from django.core.management import call_command
from playwright.sync_api import sync_playwright

from config.demo import open_shop
from inventory.admin.changes.undo import undo_connection_url
from inventory.models import Change, Hold, Item, Location
from tests.e2e.conftest import launch
from tests.e2e.staff import PHONE
from tests.inventory.admin.pages import signed_in, url
from tests.inventory.admin.routes import open_every_page

OUT_OF_VIEW = """() => {
  const width = document.documentElement.clientWidth;
  const outside = [...document.querySelectorAll("#content :is(td, .number, .figures b)")]
    .filter((cell) => /\\d/.test(cell.innerText) && cell.getBoundingClientRect().right > width)
    .map((cell) => cell.innerText);
  return document.documentElement.scrollWidth > width ? ["the page", ...outside] : outside;
}"""


def pages_with_something_to_show():
    """A route with no filter, or its newest row, may have an empty table."""
    repack = Change.objects.get(reason="Gift sets")
    edit = Change.log.get(reason="New price list")
    return [
        url("item_change", Item.objects.get(sku="DRK-TEA").pk),
        url("location_change", Location.objects.get(code="OSAKA").pk),
        *(url(page, change.pk) for page in ("change_change", "undo") for change in (repack, edit)),
        *(f"{url('print_order')}?reference={order}" for order in ("SO-501", "PO-313")),
        *(f"{page}?reference=SO-503" for page in (url("print_pick"), url("report", "pick"))),
        f"{url('report', 'trace')}?lot=K-2207",
        f"{url('find')}?term=shelf",
        undo_connection_url(edit),
        *(f"{url(page)}?hold={Hold.objects.last().pk}" for page in ("hold_update", "hold_release")),
    ]


def distinct_pages():
    """The HTML of each page, once for each language and set of tables that it has."""
    pages, known = {}, pages_with_something_to_show()
    roles = User.objects.filter(username__in=["admin", "manager", "clerk", "viewer"])
    for user, language in product(roles.order_by("pk"), ("en", "ja")):
        client = signed_in(user, accept_language=language)
        for address, response in open_every_page(client, known).items():
            where = f"{address} as {user} in {language}"
            assert response.status_code < 500, where
            if response["Content-Type"].startswith("text/html") or response.status_code >= 400:
                assert f'<html lang="{language}' in response.text, where
                assert 'href="/admin/"' in response.text, where
                page = response.request["PATH_INFO"], response.request["QUERY_STRING"]
                shape = page if response.status_code == 200 else response.status_code
                columns = response.text.count('<th scope="col"')
                pages.setdefault((shape, language, columns), (where, response.text))
    return dict(pages.values())


class QuietFiles(SimpleHTTPRequestHandler):
    extensions_map = {".html": "text/html; charset=utf-8"}

    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")
        super().end_headers()

    def log_message(self, *message):
        pass


@contextmanager
def phone_showing(folder):
    """Not the `browser` fixture, beside which the ORM refuses to work."""
    files = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietFiles, directory=folder))
    Thread(target=files.serve_forever, daemon=True).start()
    with files, sync_playwright() as playwright:
        browser = launch(playwright.chromium)
        yield browser.new_page(viewport=PHONE, base_url=f"http://127.0.0.1:{files.server_port}")
        files.shutdown()


def test_no_page_is_a_bare_error_or_has_a_quantity_out_of_view(db, settings, tmp_path):
    open_shop(tmp_path)
    pages = distinct_pages()
    settings.STATIC_ROOT = tmp_path / "static"
    call_command("collectstatic", link=True, interactive=False, verbosity=0)

    faults = {}
    with phone_showing(tmp_path) as phone:
        for number, (where, html) in enumerate(pages.items()):
            (tmp_path / f"{number}.html").write_text(html, "utf-8")
            phone.goto(f"/{number}.html")
            if outside := phone.evaluate(OUT_OF_VIEW):
                faults[where] = outside[:3]

    assert len(pages) > 100
    assert faults == {}
