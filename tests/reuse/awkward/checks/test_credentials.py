import json
from datetime import timedelta

import jsonschema
from clubs.models import Member
from django.apps import apps
from django.core import serializers
from django.utils import timezone
from oauth2_provider.models import AccessToken

from mcp_endpoint.testing import MCPClient


def stored():
    models = apps.get_app_config("mcp_endpoint").get_models()
    return "".join(serializers.serialize("json", model.objects.all()) for model in models)


def test_a_profile_comes_without_its_key_and_still_fits_its_schema(ann, connect):
    host = connect(ann)
    result = host.call("get_member", id=ann.member.pk)
    assert result.data == {
        "id": ann.member.pk,
        "time_zone": "Asia/Tokyo",
        "api_key": "[redacted]",
        "calendar": "https://clubs.test/calendar/[redacted].ics",
        "door_secret": "[redacted]",
    }
    assert ann.member.api_key not in result.text
    jsonschema.validate(result.data, host.tools()["get_member"]["outputSchema"])


def test_a_new_key_is_in_no_result_and_no_stored_row(ann, host):
    preview = host.call("rotate_member", id=ann.member.pk)
    again = {"id": ann.member.pk, "confirmation": preview.data["confirmation"]}
    results = [preview, host.call("rotate_member", **again), host.call("rotate_member", **again)]
    old, new = ann.member.api_key, Member.objects.get().api_key
    assert old != new
    assert results[2].data["result"] == {"api_key": "[redacted]"}
    everything = stored() + json.dumps([vars(result) for result in results])
    assert "rotate_member" in everything
    assert old not in everything
    assert new not in everything


def test_a_key_in_the_arguments_reaches_the_view_and_nothing_else(ann, host):
    key = "a-key-that-ann-has-chosen"
    assert key not in host.call("update_member", id=ann.member.pk, api_key=key).text
    host.apply("update_member", id=ann.member.pk, api_key=key)
    assert Member.objects.get().api_key == key
    assert key not in stored()


def test_the_placeholder_cannot_be_saved_over_the_key(ann, host):
    result = host.apply("update_member", id=ann.member.pk, api_key="[redacted]")
    assert "would overwrite the real value" in result.text


def test_the_errors_of_a_secret_field_are_readable(ann, host):
    result = host.call("update_member", id=ann.member.pk, api_key="x" * 65)
    assert result.text == "api_key: Ensure this field has no more than 64 characters."


def test_the_names_can_be_edited(ann, host, options):
    options(SECRET_FIELDS=["time_zone", "-door_secret"])
    member = host.call("get_member", id=ann.member.pk).data
    assert [member[name] for name in ("time_zone", "api_key")] == ["[redacted]"] * 2
    assert member["door_secret"] == 4711
    host.apply("update_member", id=ann.member.pk, time_zone="Europe/Oslo")
    assert "Oslo" not in stored()


def test_the_toolkits_own_authenticator_works_with_its_scopes(ann, ben, options):
    options(AUTHENTICATION_CLASSES=["oauth2_provider.contrib.rest_framework.OAuth2Authentication"])
    expires = timezone.now() + timedelta(hours=1)
    AccessToken.objects.create(user=ann, token="its-own", scope="read", expires=expires)
    host = MCPClient(ann, headers={"Authorization": "Bearer its-own"})
    assert host.call("list_notes").data["count"] == 1
    assert "create_note" not in host.tools()
