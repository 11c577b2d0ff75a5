"""What search learns from a view's classes."""

from types import SimpleNamespace

from django.contrib.auth.models import Group, Permission, User
from rest_framework import serializers

from mcp_endpoint.registry.discovery.subjects import describe_subjects


def view_of(model, fields, **declared):
    meta = type("Meta", (), {"model": model, "fields": fields})
    serializer = type("Serializer", (serializers.ModelSerializer,), {"Meta": meta, **declared})
    return type("View", (), {"serializer_class": serializer})


def subjects(*views):
    operations = [SimpleNamespace(view=view, method="POST") for view in views]
    return list(describe_subjects(operations).values())


def test_a_model_that_others_visibly_point_to_is_more_prominent():
    _, group, permission = subjects(
        view_of(User, ["groups"]), view_of(Group, ["name"]), view_of(Permission, ["name"])
    )

    assert group.prominence == 1 > permission.prominence


def test_only_a_date_that_every_row_has_makes_a_subject_dated():
    dated, undated = subjects(view_of(User, ["date_joined"]), view_of(User, ["last_login"]))

    assert (dated.has_date, undated.has_date) == (True, False)
    assert dated.prominence > undated.prominence


def test_a_serializers_labels_and_help_texts_are_searched():
    code = serializers.CharField(label="Barcode", help_text="Printed underneath")

    [subject] = subjects(view_of(Group, ["code"], code=code))

    assert "barcode" in subject.fields
    assert "underneath" in subject.field_texts
