from rest_framework import serializers

from clubs.models import LogLine, Member, Note, Pin


class NoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Note
        fields = ["id", "title", "archived", "attachment", "written_at"]


class PinSerializer(serializers.ModelSerializer):
    title = serializers.CharField(source="note.title", read_only=True)

    class Meta:
        model = Pin
        fields = ["id", "note", "title"]

    def validate(self, data):
        LogLine.objects.create(text="Validated a pin")
        return data


class MemberSerializer(serializers.ModelSerializer):
    calendar = serializers.SerializerMethodField()
    door_secret = serializers.IntegerField(read_only=True, default=4711)

    class Meta:
        model = Member
        fields = ["id", "time_zone", "api_key", "calendar", "door_secret"]

    def get_calendar(self, member) -> str:
        return f"https://clubs.test/calendar/{member.api_key}.ics"


class PageSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    scan = serializers.FileField()


class AlbumSerializer(serializers.Serializer):
    title = serializers.CharField()
    public = serializers.BooleanField()
    tags = serializers.ListField(child=serializers.CharField())
    pages = PageSerializer(many=True)
