"""The first four are in the settings. Tests add the others one at a time."""

from contextvars import ContextVar

from django.contrib.auth.models import AnonymousUser
from django.core.cache import cache
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.http import HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.decorators import async_only_middleware
from django.utils.deprecation import MiddlewareMixin
from rest_framework.authtoken.models import Token

from clubs.models import LogLine, current

greeting = ContextVar("greeting", default="")


def sign_in_by_token(get_response):
    def middleware(request):
        if header := request.headers.get("Authorization"):
            token = Token.objects.filter(key=header.removeprefix("Token ")).first()
            request.user = token.user if token else AnonymousUser()
        return get_response(request)

    return middleware


def choose_club(get_response):
    def middleware(request):
        chooses = request.path.startswith("/api/") and request.user.is_authenticated
        current.club = request.club = request.user.member.club if chooses else None
        response = get_response(request)
        del current.club
        return response

    return middleware


def use_time_zone(get_response):
    def middleware(request):
        if request.user.is_authenticated:
            timezone.activate(request.user.member.time_zone)  # And it is never deactivated.
        return get_response(request)

    return middleware


def log_changes(get_response):
    def middleware(request):
        if not request.club:
            return get_response(request)
        with transaction.atomic(durable=True):
            response = get_response(request)
            if request.method != "GET" and response.status_code < 400:
                LogLine.objects.create(text=f"{request.user} {request.method} {request.path}")
        return response

    return middleware


def require_own_token(get_response):
    def middleware(request):
        key = request.headers.get("Authorization", "").removeprefix("Token ")
        if request.path.startswith("/api/") and not Token.objects.filter(key=key).exists():
            return JsonResponse({"detail": "No token."}, status=401)
        return get_response(request)

    return middleware


def answer_instead(get_response):
    def middleware(request):
        if not request.path.startswith("/api/"):
            return get_response(request)
        match request.user.first_name:
            case "new":
                return redirect("/terms/?token=invitation-0123456789")
            case "unpaid":
                page = "<head><title>x</title></head><h1>Pay your dues &amp; return</h1>"
                return HttpResponse(page, status=402)
            case "banned":
                raise PermissionDenied
            case "unlucky":
                raise ZeroDivisionError("private detail")
        return JsonResponse({"closed": "For stocktaking."})

    return middleware


def cache_by_header(get_response):
    def middleware(request):
        key = (request.get_full_path(), request.headers.get("Authorization"))
        if request.method != "GET":
            return get_response(request)
        if (response := cache.get(hash(key))) is None:
            response = get_response(request)
            if response.status_code == 200:
                cache.set(hash(key), response)
        return response

    return middleware


@async_only_middleware
def greet(get_response):
    async def middleware(request):
        greeting.set(f"Hello, {await request.auser()}")
        return await get_response(request)

    return middleware


class GuardByRouteName(MiddlewareMixin):
    def process_view(self, request, view, args, kwargs):
        if request.resolver_match.url_name == "pin-list" and view.cls.__name__ == "PinViewSet":
            return JsonResponse({"detail": "Pins are switched off."}, status=403)
        return None

    def process_exception(self, request, exception):
        if isinstance(exception, NotImplementedError):
            return JsonResponse({"detail": "Not in your plan."}, status=402)
        return None
