"""A signed-in person on the approval pages, through Django's test client."""

import html
import re

from django.test import Client
from django.utils.html import strip_tags

INBOX = "/assistant/approvals/"


def words(response):
    """What the page says, as one line."""
    body = re.sub(r"<style>.*?</style>", "", response.content.decode(), flags=re.S)
    return " ".join(html.unescape(strip_tags(body.replace("><", "> <"))).split())


def hidden_fields(page):
    return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))


def ask(host, tool, /, **arguments):
    """Preview and confirm a write that must wait. Returns its page, and a call to repeat."""
    pending = host.apply(tool, **arguments)
    assert not pending.is_error, pending.text
    assert pending.data["status"] == "pending_approval"
    code = pending.data["confirmation"]
    return pending.data["approval_url"], lambda: host.call(tool, **arguments, confirmation=code)


class Browser:
    def __init__(self, user, language="en"):
        self.client = Client(enforce_csrf_checks=True, headers={"Accept-Language": language})
        self.client.force_login(user)

    def get(self, url=INBOX):
        return self.client.get(url)

    def read(self, url=INBOX):
        return words(self.get(url))

    def form(self, url):
        return hidden_fields(self.get(url).content.decode())

    def post(self, url, form, **fields):
        return self.client.post(url, form | fields, follow=True)

    def approve(self, url):
        return words(self.post(url, self.form(url), approve="1"))

    def decline(self, url, reason=""):
        return words(self.post(url, self.form(url), decline="1", reason=reason))
