import pytest
from django.contrib.auth.models import Permission
from django.urls import reverse

from inventory.models import Webhook
from inventory.models.events import Delivery, NoticeChoice, new_secret
from tests.inventory.events.conftest import with_address
from tests.inventory.stockroom import limit_to, move

ADD, LIST = "/admin/inventory/webhook/add/", "/admin/inventory/webhook/"
DELIVERIES = "/admin/inventory/delivery/"


def form(url, **more):
    return {"url": url, "secret": new_secret(), "active": "on", **more}


@pytest.mark.django_db(transaction=True)
def test_adding_testing_sending_again_and_deleting(admin_client, receiver, relay):
    page = admin_client.post(ADD, form(receiver.url, _test="1"), follow=True)
    assert "The test arrived: HTTP 204" in page.text
    move("receive", 1, "A-3")
    relay()
    webhook, delivery = Webhook.objects.get(), Delivery.objects.latest("pk")
    listed = admin_client.get(DELIVERIES, {"webhook__id__exact": webhook.pk}).text
    assert "stock.changed" in listed
    assert "webhook.test" in listed
    assert "on_hand" in admin_client.get(f"{DELIVERIES}{delivery.pk}/change/").text

    admin_client.post(DELIVERIES, {"action": "send_again", "_selected_action": delivery.pk})
    relay()
    assert [body for body, _ in receiver.requests[1:]] == [receiver.requests[1][0]] * 2
    admin_client.post(f"{LIST}{webhook.pk}/delete/", {"post": "yes"})
    assert not Webhook.objects.exists()


def test_a_loopback_address_or_a_weak_secret_is_refused(admin_client, receiver, settings):
    settings.WEBHOOK_ALLOWED_HOSTS = []
    page = admin_client.post(ADD, form(receiver.url, secret="secret", _test="1"))
    assert "WEBHOOK_ALLOWED_HOSTS" in page.text
    assert "at least 24 random bytes" in page.text
    assert (Webhook.objects.count(), receiver.requests) == (0, [])


def test_who_sees_webhooks(client, manager, receiver):
    webhook = Webhook.objects.create(url=f"{receiver.url}?key=hidden")
    client.force_login(manager)
    assert client.get(LIST).status_code == 403
    manager.user_permissions.add(Permission.objects.get(codename="view_webhook"))
    page = client.get(f"{LIST}{webhook.pk}/change/")
    assert page.status_code == 200
    assert webhook.secret not in page.text
    assert "key=hidden" not in page.text
    limit_to(manager, "SHOP")
    assert {client.get(url).status_code for url in (LIST, DELIVERIES)} == {403}


def test_with_nothing_set_up_the_page_says_how(client, viewer):
    client.force_login(viewer)
    page = client.get(reverse("admin:inventory_notices")).text
    assert "Nothing is sent to you yet" in page
    assert "EMAIL_URL" in page


def test_a_person_saves_their_choices_and_tests_them(client, viewer, mailbox, receiver):
    client.force_login(with_address(viewer))
    receiver.statuses = [404]
    chosen = {"digest": "on", "by_mail": "on", "chat_url": receiver.url, "language": "ja"}
    page = client.post(reverse("admin:inventory_notices"), chosen | {"_test": "1"}, follow=True)
    assert "A test was sent by mail." in page.text
    assert "The test by chat failed: HTTP 404" in page.text
    assert "テスト" in mailbox[0]["Subject"]
    assert NoticeChoice.objects.values_list("digest", "approvals").get() == (True, False)
