import pytest

from mcp_endpoint.core.errors import CallError
from mcp_endpoint.dispatch.arguments import validate_arguments

LINE = {"type": "object", "properties": {"sku": {"type": "string"}}}
SCHEMA = {
    "type": "object",
    "properties": {"lines": {"type": "array", "items": LINE}, "note": {"type": "string"}},
}


@pytest.mark.parametrize("lines", ['[{"sku": "A"}]', ['{"sku": "A"}'], ' [ {"sku":"\\u0041"} ] '])
def test_a_list_or_object_sent_as_a_string_of_json_is_decoded(lines):
    assert validate_arguments({"lines": lines}, SCHEMA) == {"lines": [{"sku": "A"}]}


def test_text_that_looks_like_json_stays_text():
    assert validate_arguments({"note": "[1]"}, SCHEMA) == {"note": "[1]"}


def test_an_empty_string_is_no_list_and_so_empties_none():
    assert validate_arguments({"lines": "", "note": ""}, SCHEMA) == {"note": ""}


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        ('[{"sku": "A"}', "lines: must be a list"),
        ('{"sku": "A"}', "lines: must be a list"),
        ("[" * 10_000, "lines: must be a list"),
        ('[{"sku": "\\ud800"}]', "lines: must be a list"),
        ('[{"sku": "\\u0000"}]', "contains a NUL"),
        ('[{"sku": NaN}]', "not a usable number"),
        ('[{"code": "A"}]', "is not an argument"),
    ],
)
def test_what_is_decoded_is_checked_like_any_argument(lines, error):
    with pytest.raises(CallError, match=error):
        validate_arguments({"lines": lines}, SCHEMA)
