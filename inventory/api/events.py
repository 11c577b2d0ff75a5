from drf_spectacular.utils import extend_schema
from rest_framework import exceptions, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from inventory.api.common.fields import InputSerializer, OptionalText, validated
from inventory.api.common.pagination import MAX_PAGE_SIZE
from inventory.api.common.views import StockView
from inventory.events.feed import BadCursor, LostCursor, read_feed
from inventory.models import EventType


class FeedQuery(InputSerializer):
    after = OptionalText(
        help_text="The last next_cursor, or `now` for only a cursor. Left out: the oldest event."
    )
    limit = serializers.IntegerField(default=100, help_text=f"1-{MAX_PAGE_SIZE}.")
    types = OptionalText(help_text="Only these, separated by commas.")

    def validate_limit(self, limit: int) -> int:
        return min(max(limit, 1), MAX_PAGE_SIZE)

    def validate_types(self, text: str) -> list[str]:
        types = text.replace(",", " ").split()
        if not set(types) <= set(EventType.values):
            raise serializers.ValidationError(f"Use any of: {', '.join(EventType.values)}.")
        return types


class EventSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Rises with each event.")
    type = serializers.ChoiceField(EventType.values)
    at = serializers.DateTimeField()
    data = serializers.JSONField()  # type: ignore[assignment]


class FeedSerializer(serializers.Serializer):
    results = EventSerializer(many=True)
    next_cursor = serializers.CharField()
    has_more = serializers.BooleanField(help_text="Ask again at once, even if `results` is empty.")


class CursorExpired(exceptions.APIException):
    status_code = 410
    default_code = "cursor_expired"


class EventFeedView(StockView):
    """What has happened, oldest first. A reader that keeps `next_cursor` misses nothing."""

    required_permission = "view_item"
    query_arguments = ("after", "limit", "types")

    @extend_schema(parameters=[FeedQuery], responses={200: FeedSerializer, 410: None})
    def get(self, request: Request) -> Response:
        query = validated(FeedQuery, request.query_params.dict())
        try:
            page = read_feed(
                self.scope, query.get("after", ""), query["limit"], query.get("types", ())
            )
        except BadCursor:
            problem = "Send this feed's next_cursor unchanged, or now, or leave it out."
            raise exceptions.ValidationError({"after": [problem]}) from None
        except LostCursor as why:
            fix = "Take a new cursor with after=now, and then read everything again."
            raise CursorExpired(f"{why} {fix}") from None
        return Response(FeedSerializer(page).data)
