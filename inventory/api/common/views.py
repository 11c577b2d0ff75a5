"""What all stock views share: who may call them, as whom they write, and how they refuse."""

import logging
from collections.abc import Collection
from typing import Any

from django.db import InterfaceError, OperationalError
from django_filters.rest_framework import DjangoFilterBackend
from drf_spectacular.utils import OpenApiParameter
from rest_framework import exceptions
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView
from rest_framework.viewsets import GenericViewSet

from inventory import ledger
from inventory.access import Scope, request_scope
from inventory.api.common.fields import refuse_unknown, without_null_filters, without_placeholders
from inventory.api.common.json import Negotiation
from inventory.api.common.pagination import PAGE_ARGUMENTS, PAGE_SIZE, Pagination
from inventory.models import Via
from inventory.reports import ReportError
from inventory.reports.costs import without_costs
from inventory.reports.hints import filter_hints
from inventory.spreadsheets.running import busy_reason
from mcp_endpoint import IdempotentMixin, current_call, scope_allows, storage_is_full

logger = logging.getLogger(__name__)

READ, WRITE = "inventory:read", "inventory:write"
IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description="A repeat with the same key gets the first answer, and changes nothing.",
)


class HasPermissionAndScope(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        if not request.user.is_authenticated:
            return False
        scope = READ if request.method in SAFE_METHODS else WRITE
        token: Any = request.auth
        if token is not None and not scope_allows(token.scope.split(), scope):
            self.message = f"This token lacks the scope {scope}. Get one that has it."
            return False
        require_permission(request, f"inventory.{view.get_required_permission()}")
        return True


def require_permission(request: Request, permission: str) -> None:
    if not request.user.has_perm(permission):
        problem = f"You lack the permission {permission}. Ask an administrator for it."
        raise exceptions.PermissionDenied(problem)


class DatabaseUnavailable(exceptions.APIException):
    status_code = 503
    default_code = "database_away"
    default_detail = (
        "The database is busy or out of reach. Send the request again in a moment; "
        "with the same Idempotency-Key, a write is never applied twice."
    )
    wait = 1  # DRF sends this as Retry-After.


class StorageFull(exceptions.APIException):
    status_code = 503
    default_code = "storage_full"
    default_detail = (
        "Nothing was saved, because the server's storage is full. Ask its operator to make room."
    )
    wait = 60


class StockView(APIView):
    # No docstrings on base classes: the OpenAPI schema would show them.
    permission_classes = [HasPermissionAndScope]
    content_negotiation_class = Negotiation
    # OPTIONS is off: DRF would describe the body of a POST with the list's row serializer.
    metadata_class = None
    required_permission: str
    query_arguments: Collection[str] = ()

    @property
    def scope(self) -> Scope:
        """The user's sites. Every query of stock, holds or history goes through it."""
        return request_scope(self.request)

    def get_actor(self) -> ledger.Actor:
        user = self.request.user
        application = getattr(self.request.auth, "application", None)
        connection = application.client_id if application else ""
        if call := current_call(self.request):
            return ledger.Actor(user, Via.MCP, call.client_name or call.host_name, connection)
        return ledger.Actor(user, Via.REST, application.name if application else "", connection)

    def get_required_permission(self) -> str:
        return self.required_permission

    def get_query_arguments(self) -> Collection[str]:
        return self.query_arguments

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        refuse_unknown(request.query_params, self.get_query_arguments())
        if current_call(request):
            request._request.GET = without_null_filters(request.query_params)  # type: ignore[assignment]

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        # Costs are removed here, so that no view can forget to.
        if response.status_code < 300 and not self.scope.sees_cost:
            response.data = without_costs(response.data)
        return super().finalize_response(request, response, *args, **kwargs)

    def handle_exception(self, exc: Exception) -> Response:
        if isinstance(exc, ledger.NotFound):
            exc = exceptions.NotFound(errors_of(exc))
        elif isinstance(exc, ledger.LedgerError):
            exc = exceptions.ValidationError(errors_of(exc))
        elif isinstance(exc, ReportError):
            exc = exceptions.ValidationError({name: [why] for name, why in exc.problems.items()})
        # In a tool call, the MCP endpoint handles these errors: they may also mean that the time
        # limit was reached, or that a read tried to write.
        elif isinstance(exc, OperationalError | InterfaceError) and not current_call(self.request):
            logger.error("The database failed", exc_info=exc)
            exc = StorageFull() if storage_is_full(exc) else DatabaseUnavailable(busy_reason())
        return super().handle_exception(exc)


class StockViewSet(IdempotentMixin, StockView, GenericViewSet):
    filter_backends = [DjangoFilterBackend]
    filterset_class: Any
    pagination_class = Pagination
    #: The actions that need another permission than `required_permission`.
    action_permissions: dict[str, str] = {}

    def get_required_permission(self) -> str:
        return self.action_permissions.get(self.action, self.required_permission)

    def get_query_arguments(self) -> Collection[str]:
        if self.action == "list":
            rest_only = [] if current_call(self.request) else [PAGE_SIZE]
            return [*self.filterset_class.base_filters, *PAGE_ARGUMENTS, *rest_only]
        return super().get_query_arguments()

    def get_paginated_response(self, data: Any) -> Response:
        response = super().get_paginated_response(data)
        if not data and (hint := filter_hints(self.scope, self.request.query_params)):
            response.data["note"] = hint
        return response

    def get_body(self) -> Any:
        """The request's data. A tool call's placeholders for unused arguments are left out."""
        data = self.request.data
        return without_placeholders(data) if current_call(self.request) else data


def errors_of(error: ledger.LedgerError, lines: str = "lines") -> dict[str, Any]:
    """The ledger's problems, in the shape of a serializer's errors."""
    errors: dict[str, Any] = {}
    for problem in error.problems:
        place = errors
        if problem.line is not None:
            place = errors.setdefault(lines, {}).setdefault(problem.line, {})
        place.setdefault(problem.field or "non_field_errors", []).append(problem.message)
    return errors
