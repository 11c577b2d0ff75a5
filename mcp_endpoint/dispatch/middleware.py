"""Passes an inner request through the project's middleware, where tenancy and time zones live."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextvars import Context, copy_context
from functools import cache, partial, wraps
from typing import Any, TypeVar

from asgiref.sync import iscoroutinefunction
from django.conf import settings
from django.contrib.auth.middleware import RemoteUserMiddleware
from django.core.cache import caches
from django.core.exceptions import (
    BadRequest,
    MiddlewareNotUsed,
    PermissionDenied,
    SuspiciousOperation,
)
from django.core.handlers.base import BaseHandler
from django.core.signals import setting_changed
from django.db import connections
from django.dispatch import receiver
from django.http import Http404, HttpResponseBase, JsonResponse
from django.urls import get_script_prefix, set_script_prefix, set_urlconf
from django.utils.cache import patch_cache_control, patch_vary_headers
from django.utils.module_loading import import_string

from mcp_endpoint.core.errors import CallError, logger
from mcp_endpoint.core.settings import options
from mcp_endpoint.dispatch.inner_request import InnerRequest

T = TypeVar("T")
View = Callable[..., HttpResponseBase]

_CLIENT_ERRORS = (
    (Http404, 404, "Nothing is found."),
    (PermissionDenied, 403, "You do not have permission to do this."),
    ((BadRequest, SuspiciousOperation), 400, "The application refused the request as malformed."),
)


def has_middleware() -> bool:
    return bool(_paths())


def get_response(request: InnerRequest, view: View, kwargs: dict[str, Any]) -> HttpResponseBase:
    """The answer of the view, or of a middleware in its place. Raises what neither handled."""
    if not has_middleware():
        request.enter_view()
        return view(request, **kwargs)

    @wraps(view)
    def enter(given: Any, /, *args: Any, **kwargs: Any) -> HttpResponseBase:
        request.enter_view()
        response = view(given, *args, **kwargs)
        # Middleware saw no session being used, so it could take the answer for everyone's.
        patch_vary_headers(response, ["Authorization", "Cookie"])
        patch_cache_control(response, private=True, no_store=True)
        return response

    request._resolved = (enter, (), kwargs)  # type: ignore[attr-defined]
    response = _on_new_thread(partial(_handler().respond, request))
    error = request.exception
    if error and (response.status_code >= 500 or isinstance(error, CallError)):
        raise error
    return response


def _paths() -> Any:
    chosen = options().INNER_MIDDLEWARE
    return settings.MIDDLEWARE if chosen is None else chosen


class _InnerHandler(BaseHandler):
    """Django's handler, for a given list of middleware and a view that is already resolved.

    `load_middleware` cannot be used: it reads only the setting, and renders error pages.
    """

    def __init__(self, paths: list[str]) -> None:
        self._view_middleware: list[Any] = []
        self._template_response_middleware: list[Any] = []
        self._exception_middleware: list[Any] = []
        handler, is_async = _catching(self._get_response), False  # type: ignore[attr-defined]
        for factory in map(import_string, reversed(paths)):
            if isinstance(factory, type) and issubclass(factory, RemoteUserMiddleware):
                continue  # It only signs users in, and would sign the caller out.
            needs_async = not getattr(factory, "sync_capable", True)
            try:
                middleware = factory(self.adapt_method_mode(needs_async, handler, is_async))
            except MiddlewareNotUsed:
                continue
            self._add_hooks(middleware)
            handler, is_async = _catching(middleware), needs_async
        self._chain = self.adapt_method_mode(False, handler, is_async)

    def _add_hooks(self, middleware: Any) -> None:
        synchronous = partial(self.adapt_method_mode, False)
        if hook := getattr(middleware, "process_view", None):
            self._view_middleware.insert(0, synchronous(hook))
        if hook := getattr(middleware, "process_template_response", None):
            self._template_response_middleware.append(synchronous(hook))
        if hook := getattr(middleware, "process_exception", None):
            self._exception_middleware.append(synchronous(hook))

    def respond(self, request: InnerRequest) -> HttpResponseBase:
        response: Any = self._chain(request)
        return response.render() if hasattr(response, "render") else response

    def resolve_request(self, request: Any) -> Any:
        if urlconf := getattr(request, "urlconf", None):
            set_urlconf(urlconf)
        return request._resolved

    def process_exception_by_middleware(self, exception: Exception, request: Any) -> Any:
        request.exception = exception
        return super().process_exception_by_middleware(exception, request)


@cache
def _handler() -> _InnerHandler:
    return _InnerHandler(list(_paths()))


@receiver(setting_changed)
def _reload(**kwargs: Any) -> None:
    # Middleware may have read any setting when it was made.
    _handler.cache_clear()


def _catching(layer: Any) -> Any:
    """Middleware counts on getting a response from the next layer, to clean up after itself."""

    def catch(request: Any) -> Any:
        try:
            return layer(request)
        except Exception as error:
            return _response_for(request, error)

    async def catch_async(request: Any) -> Any:
        try:
            return await layer(request)
        except Exception as error:
            return _response_for(request, error)

    is_async = iscoroutinefunction(layer) or not getattr(layer, "sync_capable", True)
    return catch_async if is_async else catch


def _response_for(request: Any, error: Exception) -> HttpResponseBase:
    for kind, status, message in _CLIENT_ERRORS:
        if isinstance(error, kind):
            if status == 400:
                logger.warning("Refused an inner request for %s: %r", request.path, error)
            return JsonResponse({"detail": message}, status=status)
    request.exception = error
    return JsonResponse({}, status=500)


def _on_new_thread(work: Callable[[], T]) -> T:
    """Run `work` with this thread's database connections, and none of its other state.

    The same middleware is in the middle of the outer request on this thread. If it ran here
    again, it would find that request's tenant still set, and clear it too early.
    """
    databases = {alias: connections[alias] for alias in connections}
    cache_backends = {alias: caches[alias] for alias in caches}
    script_prefix = get_script_prefix()
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            for alias, connection in databases.items():
                connections[alias] = connection
            for alias, backend in cache_backends.items():
                caches[alias] = backend
            set_script_prefix(script_prefix)
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    for connection in databases.values():
        connection.inc_thread_sharing()
    try:
        thread = threading.Thread(target=_new_context().run, args=[run], name="mcp-inner-request")
        thread.start()
        thread.join()
    finally:
        for connection in databases.values():
            connection.dec_thread_sharing()
    return outcome.result()


def _new_context() -> Context:
    """Only the endpoint's own context variables, such as the job that a call has waited for."""
    context = Context()
    for variable, value in copy_context().items():
        if variable.name.startswith("mcp_endpoint."):
            context.run(variable.set, value)
    return context
