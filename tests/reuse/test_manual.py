"""docs/endpoint.md against the code. Its examples are run by test_reuse.py."""

import ast
import inspect
import re
from dataclasses import fields
from importlib import import_module

from django.core.management import get_commands

from mcp_endpoint import endpoint
from mcp_endpoint.core.settings import Options
from mcp_endpoint.testing import MCPClient
from tests.reuse.manual import MANUAL, SECTIONS, examples, table
from tests.reuse.project import HERE
from tests.servers import ROOT


def quoted_names(text):
    return set(re.findall(r"`([\w.]+)", text))


def first_column(section):
    return quoted_names(" ".join(row[0] for row in table(section)))


def keywords(function):
    parameters = inspect.signature(function).parameters.values()
    return {each.name for each in parameters if each.kind is each.KEYWORD_ONLY}


def test_every_example_names_its_file_and_is_run():
    runner = (HERE / "test_reuse.py").read_text()
    run = [section for section in SECTIONS if f'"{section}"' in runner]
    assert sum(len(examples(section)) for section in run) == MANUAL.count("```python")


def test_every_option_is_listed_with_its_default():
    rows = table("Options")
    listed = {key.strip("`"): ast.literal_eval(default.strip("`")) for key, default, _ in rows}
    assert listed == {field.name: field.default for field in fields(Options)}


def test_every_keyword_of_a_tool_and_a_viewset_is_listed():
    assert first_column("Tools") == keywords(endpoint.tool)
    assert quoted_names(SECTIONS["One viewset"]) >= keywords(endpoint.viewset)
    assert first_column("A whole API") >= keywords(endpoint.api)


def test_the_public_names_are_exactly_those_that_modules_export():
    listed = {module.strip("`"): quoted_names(names) for module, names in table("Public names")}
    for path in (ROOT / "mcp_endpoint").rglob("*.py"):
        if "\n__all__ = " in path.read_text(encoding="utf-8"):
            name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
            assert listed.pop(name) == set(import_module(name).__all__), name
    for name, names in listed.items():
        assert names <= set(vars(import_module(name)))
    methods = {name for name in dir(endpoint) if not name.startswith("_")}
    assert quoted_names(SECTIONS["Public names"]) >= methods


def test_every_method_of_the_test_client_is_shown():
    for method in (name for name in vars(MCPClient) if not name.startswith("_")):
        assert re.search(rf"[`.]{method}\b", SECTIONS["Testing"]), method


def test_every_command_is_listed():
    ours = {name for name, app in get_commands().items() if app.startswith("mcp_endpoint")}
    assert first_column("Commands") == ours


def test_every_system_check_is_listed():
    def ids_in(path):
        return set(re.findall(r"\b[EW][01]\d\d\b", (ROOT / path).read_text(encoding="utf-8")))

    assert first_column("System checks") == ids_in("mcp_endpoint/registry/checks.py")
    assert ids_in("docs/oauth.md") >= ids_in("mcp_endpoint/oauth/checks.py")
