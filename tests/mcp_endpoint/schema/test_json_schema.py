import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator as Validator

from mcp_endpoint.schema.json_schema import flatten_schema, single_typed

NAMES = st.sampled_from(["a", "type", "items"])
SCALARS = st.sampled_from([{}, {"type": "string"}, {"type": "integer"}, {"type": "boolean"}])
SCHEMAS = st.recursive(
    SCALARS,
    lambda inner: st.one_of(
        inner.map(lambda each: {**each, "nullable": True}),
        inner.map(lambda each: {"type": "array", "items": each}),
        st.dictionaries(NAMES, inner).map(lambda each: {"type": "object", "properties": each}),
        st.lists(inner, min_size=1, max_size=2).map(lambda each: {"oneOf": each}),
    ),
    max_leaves=5,
)
VALUES = st.recursive(
    st.sampled_from([None, "text", 1, 1.5, True]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner),
    max_leaves=4,
)


def output(schema):
    return flatten_schema(schema, "output", resolve=None)


@pytest.mark.parametrize(
    ("kind", "details"),
    [("array", {"items": {"type": "string"}}), ("object", {"properties": {}}), ("number", {})],
)
def test_a_nullable_output_is_a_choice_of_two_schemas(kind, details):
    listed = single_typed(output({"type": kind, "nullable": True, **details}))
    assert listed == {"anyOf": [{"type": kind, **details}, {"type": "null"}]}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(SCHEMAS, st.lists(VALUES, min_size=5, max_size=5))
def test_splitting_types_admits_the_same_values(schema, values):
    before = output(schema)
    after = single_typed(before)
    assert "'type': [" not in repr(after)
    for value in values:
        assert Validator(after).is_valid(value) == Validator(before).is_valid(value)
