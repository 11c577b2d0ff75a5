from typing import Any

from django.conf import settings
from django.http import QueryDict
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.permissions import BasePermission
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from inventory.api.common.fields import without_null_filters
from inventory.esa import cache_flags, client, fetch, payloads
from inventory.esa.api import serializers
from inventory.esa.api.paging import end_of_page
from inventory.esa.models import Post, Search, StoredCopy
from mcp_endpoint import current_call, scope_allows
from mcp_endpoint.jobs import Pending

SCOPE = "esa:read"
PENDING = OpenApiResponse(description="esa is being asked. Repeat the request after Retry-After.")


class CanReadEsa(BasePermission):
    message = f'Reading esa needs the permission "Can view post" and the scope {SCOPE}.'

    def has_permission(self, request: Request, view: APIView) -> bool:
        token: Any = request.auth
        in_scope = token is None or scope_allows(token.scope.split(), SCOPE)
        return in_scope and request.user.has_perm("esa.view_post")


class NotConnected(APIException):
    status_code = 503
    default_code = "esa_not_connected"


class _EsaView(APIView):
    permission_classes = [CanReadEsa]

    def get_arguments(self, serializer_class: type[Serializer[Any]]) -> dict[str, Any]:
        if problem := client.token_problem():
            raise NotConnected(problem)
        query: QueryDict = self.request.query_params
        if current_call(self.request):
            query = without_null_filters(query)
        serializer = serializer_class(data=query)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data


class PostView(_EsaView):
    """A post of the team's esa wiki, by `url` or by `team_name` and `post_number`."""

    @extend_schema(
        parameters=[serializers.PostQuery],
        responses={200: serializers.EsaPostSerializer, 202: PENDING},
    )
    def get(self, request: Request) -> Response:
        arguments = self.get_arguments(serializers.PostQuery)
        team, number, offset = arguments["team"], arguments["number"], arguments["offset"]
        work = fetch.fetch_post.using(team, number)
        post = Post.objects.filter(team=team, number=number).first()
        if post is None:
            return Pending(work)
        cache_flags.flag_read((team, number))
        has_offset = offset <= len(post.body_md)
        if not post.is_fresh(settings.ESA_FRESH_SECONDS):
            return Pending(work, fallback=self.page(post, offset, True) if has_offset else None)
        if not has_offset:
            length = len(post.body_md)
            raise ValidationError({"offset": [f"The post has only {length} characters."]})
        return Response(self.page(post, offset, False))

    def page(self, post: Post, offset: int, stale: bool) -> Any:
        end = len(post.body_md)
        if call := current_call(self.request):
            end = end_of_page(
                post.body_md,
                offset,
                call.result_budget,
                beside=post.title + post.url + post.category,
            )
        fields = {
            "title": post.title,
            "body_md": post.body_md[offset:end],
            "url": post.url,
            "updated_at": post.updated_at,
            **payloads.labels(post.category, post.draft),
            **_freshness(post, stale),
        }
        if end < len(post.body_md):
            fields["next_offset"] = end
        return serializers.EsaPostSerializer(fields).data


class SearchView(_EsaView):
    """Posts of the team's esa wiki that match a query, best first."""

    @extend_schema(
        parameters=[serializers.SearchQuery],
        responses={200: serializers.EsaSearchSerializer, 202: PENDING},
    )
    def get(self, request: Request) -> Response:
        arguments = self.get_arguments(serializers.SearchQuery)
        team, query, limit = arguments["team"], arguments["query"], arguments["limit"]
        pages_before, skip = divmod(arguments["start"], fetch.SEARCH_PAGE_SIZE)
        page = pages_before + 1
        search = Search.objects.filter(team=team, query=query, page=page).first()
        if search and search.is_fresh(fetch.search_fresh_seconds()):
            return Response(self.page(search, skip, limit, False))
        fallback = self.page(search, skip, limit, True) if search else None
        return Pending(fetch.fetch_search.using(team, query, page), fallback=fallback)

    def page(self, search: Search, skip: int, limit: int, stale: bool) -> Any:
        """Stops at the end of esa's page, because reading on would cost another request."""
        rows = search.rows[skip : skip + limit]
        fields = {"count": search.count, "results": rows, **_freshness(search, stale)}
        if skip + limit < len(search.rows):
            fields["next_cursor"] = (search.page - 1) * fetch.SEARCH_PAGE_SIZE + skip + limit
        elif search.has_next_page:
            fields["next_cursor"] = search.page * fetch.SEARCH_PAGE_SIZE
        return serializers.EsaSearchSerializer(fields).data


def _freshness(copy: StoredCopy, stale: bool) -> dict[str, Any]:
    age = {"age_seconds": int(copy.age.total_seconds())} if stale else {}
    return {"fetched_at": copy.fetched_at, "stale": stale, **age}
