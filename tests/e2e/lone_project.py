"""A whole project in one file, run by test_packaging where only mcp_endpoint is installed."""

import secrets
import types
from importlib.util import find_spec

import django
from django.conf import settings
from django.core.management import call_command
from django.urls import include, path

from mcp_endpoint import configure

ABSENT = ["config", "inventory", "celery", "redis", "granian", "openpyxl", "psycopg", "environ"]


def set_up():
    urls = types.ModuleType("urls")
    options = {
        "SECRET_KEY": secrets.token_hex(32),
        "ALLOWED_HOSTS": ["testserver"],
        "ROOT_URLCONF": urls,
        "DATABASES": {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "db.sqlite3"}},
        "INSTALLED_APPS": ["django.contrib.auth", "django.contrib.contenttypes", "rest_framework"],
    }
    configure(options, public_url="http://testserver")
    settings.configure(**options)
    django.setup()
    urls.urlpatterns = [path("", include("mcp_endpoint.urls"))]
    call_command("migrate", verbosity=0)


def list_groups_through_mcp():
    from django.contrib.auth.models import Group, User
    from rest_framework import generics, permissions, serializers

    from mcp_endpoint import endpoint
    from mcp_endpoint.testing import MCPClient

    class GroupSerializer(serializers.ModelSerializer):
        class Meta:
            model = Group
            fields = ["name"]

    class GroupList(generics.ListAPIView):
        queryset = Group.objects.all()
        serializer_class = GroupSerializer
        permission_classes = [permissions.IsAuthenticated]

    endpoint.tool("list_groups", GroupList, description="List the groups.")
    Group.objects.create(name="editors")
    result = MCPClient(User.objects.create_user("reader")).call("list_groups")
    assert not result.is_error, result.text
    return [row["name"] for row in result.data["results"]]


if __name__ == "__main__":
    assert [name for name in ABSENT if find_spec(name)] == []
    set_up()
    print(*list_groups_through_mcp())
