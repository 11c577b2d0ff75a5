from concurrent.futures import ThreadPoolExecutor

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.utils import timezone
from rest_framework.test import APIRequestFactory, force_authenticate

from mcp_endpoint import IdempotentMixin
from mcp_endpoint.models import IdempotencyKey
from tests.mcp_endpoint.notes import Note, NoteViewSet


class OnceNotes(IdempotentMixin, NoteViewSet):
    pass


def create(user, key, **body):
    headers = {} if key is None else {"Idempotency-Key": key}
    request = APIRequestFactory().post("/notes/", body, format="json", headers=headers)
    force_authenticate(request, user)
    return OnceNotes.as_view({"post": "create"})(request)


def test_a_retry_gets_the_first_response(owner):
    first = create(owner, "k", title="Milk", stars=1)
    again = create(owner, "k", stars=1, title="Milk")
    assert (again.status_code, again.data) == (201, first.data)
    assert again["Idempotent-Replayed"] == "true"
    assert Note.objects.count() == 1


def test_the_same_key_with_another_body_is_refused(owner):
    create(owner, "k", title="Milk")
    assert create(owner, "k", title="Eggs").status_code == 422
    assert Note.objects.count() == 1


def test_keys_belong_to_a_user_and_are_optional(owner):
    for user, key in [(owner, "k"), (User.objects.create_user("other"), "k"), *[(owner, None)] * 2]:
        create(user, key, title="Milk")
    assert Note.objects.count() == 4


def test_a_failed_or_expired_write_leaves_its_key_free(owner):
    assert create(owner, "k").status_code == 400
    assert create(owner, "k", title="Milk").status_code == 201
    IdempotencyKey.objects.update(expires_at=timezone.now())
    assert create(owner, "k", title="Eggs").status_code == 201


@pytest.mark.parametrize("key", ["", "k" * 256, "a\x00"])
def test_an_unusable_key_is_explained(owner, key):
    assert "printable characters" in str(create(owner, key, title="Milk").data)


@pytest.mark.django_db(transaction=True)
def test_simultaneous_retries_write_once(owner):
    def retry(_):
        try:
            return create(owner, "k", title="Milk").data["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(retry, range(6))) == {Note.objects.get().pk}
