"""Ends tokens so that a refresh which is under way cannot bring them back."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import router, transaction
from django.utils import timezone
from oauth2_provider.models import get_application_model, get_refresh_token_model


@contextmanager
def locked_client(client: Any) -> Iterator[None]:
    """A transaction in which nobody else issues, narrows or revokes this client's tokens.

    The update takes the lock, on SQLite too. It also tells `clean_up` that the client is in use.
    """
    model = get_application_model()
    with transaction.atomic(using=router.db_for_write(model)):
        model.objects.filter(pk=client.pk).update(updated=timezone.now())
        yield


def revoke_family(client: Any, family: UUID) -> None:
    """End every token that came from one consent: the newest, and older ones not yet expired."""
    with locked_client(client):
        get_refresh_token_model().revoke_family(family)


def revoke_access_token(token: Any) -> None:
    """End this token, and those that were issued before or after it by refreshing."""
    refresh_token = get_refresh_token_model().objects.filter(access_token=token).first()
    if refresh_token is not None:
        revoke_family(refresh_token.application, refresh_token.token_family)
    token.delete()
