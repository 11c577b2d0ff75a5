import pytest
from django.db import transaction

from mcp_endpoint import resource_changed
from mcp_endpoint.calls.subscriptions.updates import inboxes
from mcp_endpoint.models import ResourceUpdate
from tests import task_wire


@pytest.fixture
def news(owner):
    with inboxes.open(owner) as inbox:

        def poll():
            inboxes.poll()
            return inboxes.take(inbox)

        poll()
        yield poll


def test_an_update_is_heard_once_and_a_rolled_back_one_never(news):
    with transaction.atomic():
        resource_changed("notes://preview")
        transaction.set_rollback(True)
    resource_changed("notes://1", "notes://2")
    assert (news(), news()) == ({"notes://1", "notes://2"}, set())


def test_an_update_that_commits_after_a_later_one_is_still_heard(news):
    slow, quick = (ResourceUpdate.objects.create(uris=[uri]) for uri in ("slow", "quick"))
    ResourceUpdate.objects.filter(pk=slow.pk).delete()
    assert news() == set(quick.uris)
    slow.save()
    assert (news(), news()) == ({"slow"}, set())


@pytest.mark.parametrize("listeners", [0, 1])
def test_subscriptions_are_offered_only_by_a_project_that_wants_them(
    post, endpoint_options, listeners
):
    endpoint_options(MAX_LISTENERS=listeners)
    headers, body = task_wire.request("", "server/discover", {})
    del headers["Authorization"]
    offered = post(body, **headers).json()["result"]["capabilities"]
    assert offered["resources"] == {"subscribe": bool(listeners), "listChanged": False}
    assert offered["tools"] == {"listChanged": False}
    resource_changed("notes://1")
    assert ResourceUpdate.objects.count() == listeners
