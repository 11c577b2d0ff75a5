"""Using the admin as a browser does: open a page, change some fields, send the form."""

import re
from html import unescape
from html.parser import HTMLParser

from django.test import Client
from django.urls import reverse
from django.utils.html import strip_tags

from inventory.models import Item


def url(name, *args):
    return reverse(f"admin:inventory_{name}", args=args)


def item_page(sku="BOLT"):
    return url("item_change", Item.objects.get(sku=sku).pk)


def signed_in(user, **headers):
    client = Client(headers=headers)
    client.force_login(user)
    return client


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self.open, self.inside = {}, None, False

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        name = attrs.get("name")
        if tag == "form":
            self.inside = attrs.get("id") == "write" or attrs.get("id", "").endswith("_form")
        elif not self.inside or "__prefix__" in (name or ""):
            self.open = None
        elif tag == "input" and name and attrs["type"] != "submit":
            if attrs["type"] != "checkbox" or "checked" in attrs:
                self.values[name] = attrs.get("value", "on" if "checked" in attrs else "")
        elif tag in ("select", "textarea"):
            self.open, self.values[name] = (tag, name), ""
        elif tag == "option" and "selected" in attrs and self.open:
            self.values[self.open[1]] = attrs["value"]

    def handle_data(self, data):
        if self.open and self.open[0] == "textarea":
            self.values[self.open[1]] += data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        if tag in ("select", "textarea"):
            self.open = None


def fields_of(response):
    assert response.status_code == 200
    parser = _Fields()
    parser.feed(response.text)
    return parser.values


def filled(client, address, *lines, **changes):
    """What the page's form would send with these lines and fields typed in."""
    values = fields_of(client.get(address)) | changes
    for number, line in enumerate(lines):
        values |= {f"lines-{number}-{name}": value for name, value in line.items()}
    if lines:
        values["lines-TOTAL_FORMS"] = max(len(lines), int(values["lines-TOTAL_FORMS"]))
    return values


def send(client, address, *lines, **changes):
    return client.post(address, filled(client, address, *lines, **changes), follow=True)


def messages_of(response):
    return [str(message) for message in response.context["messages"]]


def rows_of(response):
    """The text of each row of the page's tables, with | between its cells."""
    rows = re.findall(r"<tr>(.*?)</tr>", response.text, re.DOTALL)
    cells = (re.findall(r"<td.*?</td>", row, re.DOTALL) for row in rows)
    return [
        "|".join(" ".join(unescape(strip_tags(c)).split()) for c in row) for row in cells if row
    ]


def listed(response):
    return list(response.context["cl"].result_list)
