from functools import cache
from typing import Any

from django.contrib.auth import get_user_model
from django.db import router
from oauth2_provider.models import get_access_token_model, get_application_model

from mcp_endpoint.oauth.lookups.permissions import permission_columns
from mcp_endpoint.oauth.lookups.prepared_query import PreparedQuery
from mcp_endpoint.oauth.provider.hashing import checksum_of

# What a call reads. Other fields of the token and its application load when first used.
_TOKEN_FIELDS = {"id", "user_id", "application_id", "expires", "scope", "resource"}
_APPLICATION_FIELDS = {"id", "client_id", "name"}


class _TokenLookup:
    def __init__(self) -> None:
        self.token_model = get_access_token_model()
        self.application_model = get_application_model()
        self.user_model = get_user_model()
        self.token_fields = [name for name in _columns(self.token_model) if name in _TOKEN_FIELDS]
        self.application_fields = [
            name for name in _columns(self.application_model) if name in _APPLICATION_FIELDS
        ]
        self.user_fields = _columns(self.user_model)
        self.permissions = permission_columns("user_id", router.db_for_write(self.token_model))
        self.query = PreparedQuery(
            lambda checksum: self.token_model._base_manager.filter(
                token_checksum=checksum, user__isnull=False
            ).values_list(
                *self.token_fields,
                *(f"application__{name}" for name in self.application_fields),
                *(f"user__{name}" for name in self.user_fields),
                *self.permissions,
            ),
            key=self.token_model._meta.get_field("token_checksum"),
        )

    def find(self, checksum: str) -> Any:
        rows = self.query.rows(checksum)
        if not rows:
            return None
        row, database = rows[0], self.query.database
        application_at = len(self.token_fields)
        user_at = application_at + len(self.application_fields)
        permissions_at = user_at + len(self.user_fields)
        token = self.token_model.from_db(database, self.token_fields, row[:application_at])
        token.user = self.user_model.from_db(
            database, self.user_fields, row[user_at:permissions_at]
        )
        if self.permissions:
            token.user._permissions_with_token = row[permissions_at:]
        if token.application_id is not None:
            token.application = self.application_model.from_db(
                database, self.application_fields, row[application_at:user_at]
            )
        return token


def _columns(model: Any) -> list[str]:
    return [field.attname for field in model._meta.concrete_fields]


_token_lookup = cache(_TokenLookup)


def find_token(secret: str) -> Any:
    """The access token with its user and application, in one statement; None if there is none."""
    return _token_lookup().find(checksum_of(secret))
