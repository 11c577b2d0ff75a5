import json
import socket
import ssl
import subprocess
import time
from contextlib import suppress
from datetime import timedelta

import pytest
import standardwebhooks
from django.contrib.auth.models import Permission
from django.core.exceptions import ValidationError
from django.utils import timezone

from inventory.events import http, outbox, retries, webhooks
from inventory.models import Webhook
from inventory.models.events import Delivery
from tests.inventory.events.conftest import with_address
from tests.inventory.stockroom import hold, limit_to, move
from tests.receivers import HTTPReceiver, running


@pytest.fixture
def webhook(receiver):
    return Webhook.objects.create(name="Shop", url=receiver.url, types=["stock.changed"])


def on_hand(receiver):
    return [json.loads(body)["data"]["items"][0]["on_hand"] for body, _ in receiver.requests]


def test_it_gets_the_chosen_events_since_it_was_added_signed(receiver, relay, news):
    move("receive", 1, "A-3")
    webhook = Webhook.objects.create(url=receiver.url, types=["stock.changed"])
    move("receive", 1, "A-3")
    hold("expect", 1)
    assert receiver.requests == []
    relay()
    relay()
    [(body, headers)] = receiver.requests
    event, in_feed = (
        standardwebhooks.Webhook(webhook.secret).verify(body, headers),
        news.events()[1],
    )
    assert (event["id"], event["data"]) == (in_feed["id"], in_feed["data"])
    assert (headers["webhook-id"], event["timestamp"]) == (f"evt_{event['id']}", event["at"])


def test_a_failure_is_tried_again_with_its_id_and_holds_up_no_other(
    webhook, receiver, relay, clock
):
    receiver.statuses = [500, 200]
    for _ in range(2):
        move("receive", 1, "A-3")
    relay()
    assert on_hand(receiver) == [1, 2]
    clock.shift(2)
    relay()
    assert on_hand(receiver) == [1, 2, 1]
    assert receiver.requests[0][1]["webhook-id"] == receiver.requests[2][1]["webhook-id"]
    assert set(Delivery.objects.values_list("status", flat=True)) == {"delivered"}


def test_retry_after_is_honoured(webhook, receiver, relay, clock):
    receiver.statuses, receiver.headers = [429, 200], {"Retry-After": "120"}
    for _ in range(2):
        move("receive", 1, "A-3")
    for seconds, sent in ((0, 1), (119, 1), (2, 3)):
        clock.shift(seconds)
        relay()
        assert len(receiver.requests) == sent


def test_a_dead_receiver_is_switched_off_with_a_notice_and_misses_nothing(
    receiver, relay, clock, mailbox, admin_user, clerk, manager
):
    webhook = Webhook.objects.create(name="Shop", url=receiver.url)
    with_address(admin_user), with_address(clerk), with_address(manager)
    # With sites, the permission does not let them manage a webhook.
    manager.user_permissions.add(Permission.objects.get(codename="change_webhook"))
    limit_to(manager, "SHOP")
    receiver.statuses, began = [503], timezone.now()
    move("receive", 1, "A-3")
    for wait in [0, *retries.WAITS]:
        clock.shift(wait)
        relay()
    assert len(receiver.requests) == len(retries.WAITS) + 1
    assert timezone.now() - began > timedelta(days=2)
    webhook.refresh_from_db()
    assert not webhook.active
    [mail] = mailbox
    assert (mail.recipients, mail["Subject"]) == (
        ["admin@example.com"],
        "The webhook Shop was switched off",
    )
    assert "HTTP 503" in mail.get_content()

    move("receive", 1, "A-3")
    receiver.statuses, receiver.requests = [200], []
    relay()
    assert receiver.requests == []
    Webhook.objects.update(active=True)
    webhooks.start_afresh(webhook)
    relay()
    assert on_hand(receiver) == [1, 2]


def test_gone_switches_it_off_at_once(webhook, receiver, relay, admin_client):
    receiver.statuses = [410]
    move("receive", 1, "A-3")
    relay()
    assert not Webhook.objects.get().active
    assert "The webhook Shop was switched off" in admin_client.get("/admin/").text


def test_a_receiver_that_never_finishes_is_cut_off_and_left_to_rest(
    webhook, receiver, relay, monkeypatch
):
    def drip(handler):
        with suppress(OSError):
            handler.wfile.write(b"HTTP/1.1 200 OK\r\nX: ")
            for _ in range(100):
                handler.wfile.write(b"x")
                time.sleep(0.05)

    monkeypatch.setattr(http, "TIMEOUT", 0.2)
    receiver.statuses = [drip]
    for _ in range(5):
        move("receive", 1, "A-3")
    relay()
    assert list(webhook.deliveries.values_list("outcome", flat=True)).count("timeout") == 2
    assert Webhook.objects.get().busy_until > webhook.deliveries.latest("attempts").tried_at


def test_a_killed_workers_webhook_is_taken_over(webhook, receiver, relay, clock, monkeypatch):
    move("receive", 1, "A-3")
    Webhook.objects.update(busy_until=timezone.now())
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(http, "post", lambda *arguments: exit())
        relay()
    relay()
    assert receiver.requests == []
    clock.shift(16)
    relay()
    assert on_hand(receiver) == [1]


def test_pruning_takes_deliveries_with_their_events(webhook, relay, time_machine):
    move("receive", 1, "A-3")
    relay()
    webhooks.send_test(webhook)
    assert Delivery.objects.count() == 2
    time_machine.move_to(timezone.now() + timedelta(days=31))
    outbox.prune()
    assert not Delivery.objects.exists()


def test_a_redirect_is_not_followed(webhook, receiver):
    with running(HTTPReceiver()) as other:
        receiver.statuses, receiver.headers = [307], {"Location": other.url}
        assert webhooks.send_test(webhook).outcome == "redirect"
    assert other.requests == []


def resolve_to(monkeypatch, *answers):
    """Each look-up gets the next list of addresses."""
    remaining = list(answers)

    def getaddrinfo(host, *arguments, **options):
        return [(0, 0, 0, "", (address, 0)) for address in remaining.pop(0)]

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)


@pytest.fixture
def connections(monkeypatch):
    """Where a connection would have been made. None is."""
    tried = []

    async def note(url, addresses, *arguments):
        tried.append(addresses)
        raise OSError

    monkeypatch.setattr(http, "_post", note)
    return tried


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.0.1", "169.254.1.1", "100.64.0.1"),
        *("0.0.0.0", "224.0.0.1", "::1", "::", "fd00::1", "fe80::1", "fec0::1", "::10.0.0.1"),
        *("::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"),
    ],
)
def test_a_name_with_any_private_address_is_refused(monkeypatch, connections, address):
    resolve_to(monkeypatch, *[["93.184.216.34", address]] * 2)
    with pytest.raises(ValidationError, match="WEBHOOK_ALLOWED_HOSTS"):
        http.validate_address("https://shop.example/hook")
    assert http.post("https://shop.example/hook", b"{}", {}).outcome == "private"
    assert connections == []


def test_a_name_that_turns_private_is_refused_at_delivery(monkeypatch, connections):
    resolve_to(monkeypatch, ["93.184.216.34"], ["93.184.216.34"], ["10.0.0.1"])
    http.validate_address("https://shop.example/")
    outcomes = [http.post("https://shop.example/", b"{}", {}).outcome for _ in range(2)]
    assert (outcomes, connections) == (["unreachable", "private"], [["93.184.216.34"]])


def test_it_connects_to_the_address_that_was_checked(receiver, monkeypatch, settings):
    settings.WEBHOOK_ALLOWED_HOSTS = ["shop.internal"]
    resolve_to(monkeypatch, ["127.0.0.1"])
    assert http.post(receiver.url.replace("127.0.0.1", "shop.internal"), b"{}", {}).ok
    assert receiver.requests[0][1]["Host"] == f"shop.internal:{receiver.server_port}"


@pytest.mark.parametrize(
    "url",
    [
        "file:///etc/hosts",
        "shop.example",
        "https://a:b@shop.example",
        "http://a:99999",
        "http://a\nb",
    ],
)
def test_other_kinds_of_address_are_refused(monkeypatch, connections, url):
    resolve_to(monkeypatch)
    with pytest.raises(ValidationError, match="https://"):
        http.validate_address(url)


def test_https_checks_the_certificate_against_the_name(tmp_path, monkeypatch, settings):
    command = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=shop"
    names = ["-addext", "subjectAltName=DNS:shop.internal"]
    subprocess.run([*command.split(), *names], cwd=tmp_path, check=True)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), HTTPReceiver()
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setattr(http, "_tls", lambda: ssl.create_default_context(cafile=tmp_path / "cert"))
    settings.WEBHOOK_ALLOWED_HOSTS = ["127.0.0.1"]
    resolve_to(monkeypatch, ["127.0.0.1"], ["127.0.0.1"])
    with running(server):
        urls = (f"https://{name}.internal:{server.server_port}/" for name in ("shop", "other"))
        assert [http.post(url, b"{}", {}).outcome for url in urls] == ["204", "certificate"]


def test_failed_attempts_are_counted(webhook, receiver, monkeypatch):
    counted = []
    monkeypatch.setattr(retries._failed, "add", lambda *arguments: counted.append(arguments))
    receiver.statuses = [500, 200]
    for _ in range(2):
        webhooks.send_test(webhook)
    assert counted == [(1, {"channel": "webhook"})]
