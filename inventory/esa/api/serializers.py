from typing import Any

from django.core.exceptions import ValidationError as DjangoValidationError
from rest_framework import serializers

from inventory.esa import addresses

DEFAULT_LIMIT = 10
MAX_LIMIT = 50


class _TeamQuery(serializers.Serializer[Any]):
    team_name = serializers.CharField(required=False, help_text="TEAM in TEAM.esa.io")

    def validate_team_name(self, name: str) -> str:
        return addresses.clean_team(name)

    def team_in(self, attrs: dict[str, Any]) -> str:
        try:
            return attrs.get("team_name") or addresses.default_team()
        except DjangoValidationError as error:
            raise serializers.ValidationError({"team_name": error.messages}) from None


class PostQuery(_TeamQuery):
    post_number = serializers.IntegerField(
        required=False, min_value=1, max_value=addresses.MAX_POST_NUMBER
    )
    url = serializers.CharField(required=False, help_text="A pasted link, instead of those two")
    offset = serializers.IntegerField(default=0, min_value=0, help_text="next_offset, to read on")

    def validate_url(self, url: str) -> tuple[str, int]:
        return addresses.parse_link(url)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "url" in attrs:
            team, number = attrs["url"]
            if (attrs.get("team_name", team), attrs.get("post_number", number)) != (team, number):
                raise serializers.ValidationError(
                    "url names another post than team_name and post_number. Give one or the other."
                )
        elif "post_number" in attrs:
            team, number = self.team_in(attrs), attrs["post_number"]
        else:
            raise serializers.ValidationError("Give url, or team_name and post_number.")
        return {"team": team, "number": number, "offset": attrs["offset"]}


class SearchQuery(_TeamQuery):
    query = serializers.CharField(
        max_length=200, help_text="Words; also OR, title:, tag:, in:CATEGORY, updated:>YYYY-MM-DD"
    )
    limit = serializers.IntegerField(default=DEFAULT_LIMIT, help_text=f"1 to {MAX_LIMIT}")
    cursor = serializers.CharField(required=False, help_text="next_cursor, for more")

    def validate_limit(self, limit: int) -> int:
        return max(1, min(limit, MAX_LIMIT))

    def validate_cursor(self, cursor: str) -> int:
        if not (cursor.isdecimal() and len(cursor) <= 6):
            raise serializers.ValidationError("Pass next_cursor as it came, or leave it out.")
        return int(cursor)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return {
            "team": self.team_in(attrs),
            "query": attrs["query"],
            "limit": attrs["limit"],
            "start": attrs.get("cursor", 0),
        }


class _Freshness(serializers.Serializer[Any]):
    fetched_at = serializers.DateTimeField()
    stale = serializers.BooleanField(help_text="An old copy: esa could not be asked in time")
    age_seconds = serializers.IntegerField(required=False, help_text="Of a stale copy")


class _Labels(serializers.Serializer[Any]):
    category = serializers.CharField(required=False)
    draft = serializers.BooleanField(required=False, help_text="Unfinished (WIP)")
    archived = serializers.BooleanField(required=False, help_text="May be out of date")


class EsaPostSerializer(_Freshness, _Labels):
    title = serializers.CharField()
    body_md = serializers.CharField()
    url = serializers.CharField()
    updated_at = serializers.DateTimeField()
    next_offset = serializers.IntegerField(required=False)


class EsaSearchRowSerializer(_Labels):
    post_number = serializers.IntegerField()
    title = serializers.CharField()
    url = serializers.CharField()
    updated_at = serializers.DateTimeField()
    excerpt = serializers.CharField()


class EsaSearchSerializer(_Freshness):
    count = serializers.IntegerField()
    results = EsaSearchRowSerializer(many=True)
    next_cursor = serializers.CharField(required=False)
