"""One method of one DRF view, run through the project's middleware and its real `dispatch()`."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, lru_cache, partial, wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Model
from django.http import Http404, HttpResponse
from django.urls import Resolver404, ResolverMatch, resolve
from rest_framework.exceptions import APIException
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.versioning import URLPathVersioning

from mcp_endpoint.core.call import Call
from mcp_endpoint.core.credentials import redact
from mcp_endpoint.core.errors import CallError, from_response, logger
from mcp_endpoint.dispatch import middleware
from mcp_endpoint.dispatch.arguments import refuse_redacted, validate_arguments
from mcp_endpoint.dispatch.authentication import preauthenticated, preauthenticated_view
from mcp_endpoint.dispatch.bodies import as_text, describe_files, encode_body, has_files
from mcp_endpoint.dispatch.database import guarding_commit_hooks, run_as_read
from mcp_endpoint.dispatch.inner_request import InnerRequest
from mcp_endpoint.dispatch.query import WatchedQuery, encode_query, undeclared
from mcp_endpoint.dispatch.replies import Reply, as_message, read_reply
from mcp_endpoint.schema.routes import (
    PATH_VARIABLE,
    Route,
    find_detail_route,
    find_route,
    method_of,
)
from mcp_endpoint.schema.signature import Signature, inspect_view, negotiate, with_undescribed_body


class _UnknownURLArguments(dict[str, Any]):
    """Stands in for `view.kwargs` while tools are listed, when no arguments are known yet.

    Every lookup raises KeyError, so a permission that needs one is left until the tool is called.
    """

    def get(self, name: Any, *default: Any) -> Any:
        raise KeyError(name)

    __contains__ = get


class Operation:
    #: Whether a read's writes are committed. Otherwise they are rolled back.
    keep_writes = False

    def __init__(
        self,
        view: Any,
        action: str | None,
        method: str | None,
        arguments: Any = None,
        *,
        route: Route | None = None,
    ) -> None:
        """Without a `route`, the first at which the view is mounted is used."""
        self.view = view
        self.action = action
        self.method = method if route and method else method_of(view, action, method)
        self._arguments = arguments
        self._route = route

    @property
    def writes(self) -> bool:
        return self.method != "GET"

    # Found on first use, because declarations are imported before the URL configuration.
    @cached_property
    def route(self) -> Route:
        return self._route or find_route(self.view, self.action, self.method)

    @cached_property
    def signature(self) -> Signature:
        if self._route:  # It was discovered, so nobody can be asked to describe it.
            signature = with_undescribed_body(self.route, self.method, self._fixed_variables)
            # Serializers often misdescribe their output, and clients reject a result that differs.
            return replace(signature, output=None)
        return inspect_view(self.route, self.method, self._arguments, self._fixed_variables)

    @cached_property
    def _fixed_variables(self) -> dict[str, str]:
        versioning = self.view.versioning_class
        if versioning and issubclass(versioning, URLPathVersioning) and versioning.default_version:
            return {versioning.version_param: versioning.default_version}
        return {}

    @property
    def takes_undeclared(self) -> bool:
        """Whether unknown arguments are passed on as query parameters."""
        return not self.writes and self._arguments is None

    def clean_arguments(self, given: Any) -> dict[str, Any]:
        """Validate a read's arguments. Raises CallError."""
        # `format` would only choose a renderer that the model cannot read.
        is_open = self.takes_undeclared and api_settings.URL_FORMAT_OVERRIDE not in given
        return validate_arguments(given, {**self.signature.input, "additionalProperties": is_open})

    def has_files(self, arguments: dict[str, Any]) -> bool:
        return has_files(self.signature, arguments)

    def read(self, call: Call, arguments: dict[str, Any]) -> Reply:
        """Dispatch in a transaction of its own, which is rolled back unless `keep_writes`."""
        return run_as_read(partial(self.dispatch, call, arguments), keep_writes=self.keep_writes)

    def preview_arguments(self, call: Call, arguments: dict[str, Any]) -> dict[str, Any]:
        """The arguments of a write, once validated, and its target. The handler does not run."""
        found = run_as_read(partial(self.validate, call, arguments)).data
        if self._route and "target" in found and not self._may_read_target(call, arguments):
            found = {}
        return redact({**found, "arguments": describe_files(arguments, self.signature.input)})

    def dispatch(self, call: Call, arguments: dict[str, Any]) -> Reply:
        """Raises CallError if the view answers with an error. Call it inside a transaction."""
        return self._dispatch(self.view, call, arguments)

    def validate(self, call: Call, arguments: dict[str, Any]) -> Reply:
        """Run the view with its handler replaced by one that finds the object and validates."""
        return self._dispatch(self._validating_view, call, arguments)

    def check_permissions(self, call: Call, arguments: dict[str, Any] | None = None) -> None:
        """Raises CallError if middleware or the view refuses the caller. No throttle counts it.

        Without arguments, as when tools are listed, a check that fails for any other reason
        passes. It is made again when the tool is called.
        """
        check = partial(self._check_permissions, call, arguments)
        # Rows that are created and rolled back must not stay cached on the user.
        related = call.caller.user._state.fields_cache if middleware.has_middleware() else {}
        related_before = dict(related)
        try:
            run_as_read(check) if middleware.has_middleware() else check()
        except (CallError, OperationalError, InterfaceError):
            raise
        except Exception:
            if arguments is not None:
                raise
            logger.debug("Listing %s without its permission check", self.route.path, exc_info=True)
        finally:
            related.clear()
            related.update(related_before)

    def instance(self, **overrides: Any) -> Any:
        view = self.view(**{**self.route.callback.initkwargs, **overrides})
        view.action_map = {self.method.lower(): self.action}
        view.action, view.format_kwarg = self.action, None
        return view

    def _may_read_target(self, call: Call, arguments: dict[str, Any]) -> bool:
        """A view may check the owner only in its handlers, which a preview does not run."""
        if (reader := self._reader) is None:
            return False
        try:
            reader.read(call, {name: arguments[name] for name in reader.signature.path})
        except (OperationalError, InterfaceError):
            raise
        except Exception:
            logger.debug("The preview of %s names no object", self.route.path, exc_info=True)
            return False
        return True

    @cached_property
    def _reader(self) -> "Operation | None":
        """The GET of a write's object. No throttle counts it, since the write has been counted."""
        if (route := find_detail_route(self.route)) is None:
            return None
        view = type(self.view.__name__, (self.view,), {"get_throttles": lambda view: []})
        action = (getattr(route.callback, "actions", None) or {}).get("get")
        return Operation(view, action, "GET", route=route)

    def _check_permissions(self, call: Call, arguments: dict[str, Any] | None) -> None:
        kwargs: dict[str, Any]
        incomplete = arguments is None and bool(self.signature.path)
        if incomplete:
            request, kwargs = InnerRequest(call, self.method, self.route.path), {}
        else:
            request, kwargs = self._request(call, arguments or {})
        errors: list[Exception] = []

        @wraps(self.route.callback)
        def check(request: Any, **kwargs: Any) -> HttpResponse:
            try:
                self._ask_permission_classes(request, kwargs, incomplete=incomplete)
            except Exception as error:
                errors.append(error)  # Middleware would report it as a crash.
            return HttpResponse(status=403 if errors else 204)

        response = middleware.get_response(request, check, kwargs)
        if errors:
            raise errors[0]
        # A rule about the URL cannot be judged by a path that still has `{variables}` in it.
        if not request.reached_view and not incomplete:
            raise _answered_by_middleware(read_reply(response))

    def _ask_permission_classes(
        self, request: InnerRequest, kwargs: dict[str, Any], *, incomplete: bool
    ) -> None:
        authenticator = preauthenticated(request.mcp_call.caller.authenticator)
        view = self.instance(authentication_classes=[authenticator])
        view.setup(request, **kwargs)
        view.request = view.initialize_request(request, **kwargs)
        if incomplete:
            view.kwargs = view.request.parser_context["kwargs"] = _UnknownURLArguments()
        try:
            negotiate(view)
            version = view.determine_version(view.request, **kwargs)
            view.request.version, view.request.versioning_scheme = version
            view.check_permissions(view.request)
        except APIException as error:
            raise from_response(error.status_code, error.detail) from error
        except PermissionDenied as error:
            raise from_response(403, "You do not have permission to do this.") from error
        except Http404 as error:
            raise from_response(404, "Nothing is found.") from error

    def _dispatch(self, view: type, call: Call, arguments: dict[str, Any]) -> Reply:
        request, kwargs = self._request(call, arguments)
        function = preauthenticated_view(view, self.route.callback, call.caller.authenticator)
        watched = None
        if undeclared(self.signature, arguments):
            request.GET = watched = WatchedQuery(request.META["QUERY_STRING"])  # type: ignore[assignment]
        try:
            with guarding_commit_hooks(partial(self._run_in_middleware, request, kwargs)):
                reply = read_reply(middleware.get_response(request, function, kwargs))
        except CallError as error:
            if watched is not None and error.status == 400 and request.reached_view:
                lines = [*watched.problems(self.signature, arguments), error.message]
                raise CallError("\n".join(lines)) from error
            raise
        if self.writes and not request.reached_view:
            raise _answered_by_middleware(reply)
        if watched is None or watched is not request.GET or watched.iterated:
            return reply
        if request.reached_view and (problems := watched.problems(self.signature, arguments)):
            raise CallError("\n".join(problems))
        return reply

    def _run_in_middleware(
        self, original: InnerRequest, kwargs: dict[str, Any], work: Callable[[], None]
    ) -> None:
        """Commit hooks need the tenant that they have over REST. A GET is not logged as a write."""
        request = InnerRequest(original.mcp_call, "GET", original.path_info)
        request.resolver_match = original.resolver_match

        @wraps(self.route.callback)
        def run(request: Any, **kwargs: Any) -> HttpResponse:
            work()
            return HttpResponse(status=204)

        middleware.get_response(request, transaction.non_atomic_requests(run), dict(kwargs))

    def _request(
        self, call: Call, arguments: dict[str, Any]
    ) -> tuple[InnerRequest, dict[str, Any]]:
        signature = self.signature
        if missing := [name for name in signature.path if arguments.get(name) in (None, "")]:
            raise CallError("\n".join(f"{name}: This argument is required." for name in missing))
        if self._route and self.writes:
            refuse_redacted(arguments)
        kwargs = self._fixed_variables | {
            variable: as_text(arguments[name]) for name, variable in signature.path.items()
        }
        path = PATH_VARIABLE.sub(lambda match: kwargs[match[1]], self.route.path)
        query, body = encode_query(signature, arguments), encode_body(signature, arguments)
        request = InnerRequest(call, self.method, path, query, body)
        if not self.route.mounted:
            request.resolver_match = ResolverMatch(self.route.callback, (), kwargs)
            return request, kwargs
        match = _resolve(path, self.route.callback)
        if match is None:
            given = ", ".join(f"{name}={arguments[name]!r}" for name in signature.path)
            raise CallError(f"Nothing is found with {given}.", status=404)
        request.resolver_match = match
        return request, dict(match.kwargs)

    @cached_property
    def _validating_view(self) -> type:
        operation = self

        def validate(view: Any, request: Any, **kwargs: Any) -> Response:
            generic = isinstance(view, GenericAPIView)
            detail = generic and (view.lookup_url_kwarg or view.lookup_field) in kwargs
            target = view.get_object() if detail else None
            if serializer := operation.signature.serializer:
                context = view.get_serializer_context() if generic else {"request": request}
                model = getattr(getattr(serializer, "Meta", None), "model", None)
                edited = target if model and isinstance(target, model) else None
                partial = operation.method == "PATCH"
                serializer(edited, data=request.data, partial=partial, context=context).is_valid(
                    raise_exception=True
                )
            return Response({} if target is None else {"target": _label(target)})

        return type(
            self.view.__name__, (self.view,), {self.action or self.method.lower(): validate}
        )


def _label(target: Any) -> str:
    """`str(target)`, less the object's own credentials. A token's `__str__` is often its secret."""
    fields = target._meta.concrete_fields if isinstance(target, Model) else ()
    values = {each.name: vars(target).get(each.attname) for each in fields}
    return redact({"fields": values, "label": str(target)})["label"]


def _answered_by_middleware(reply: Reply) -> CallError:
    said = from_response(200, as_message(reply.data, reply.response)).message
    return CallError(f"The application answered in the view's place, and changed nothing: {said}")


@lru_cache(maxsize=256)
def _resolve(path: str, callback: Any) -> ResolverMatch | None:
    """Resolve the path, unless an argument such as `1/star` made it lead to another view."""
    try:
        match = resolve(path)
    except Resolver404:
        return None
    return match if match.func is callback else None
