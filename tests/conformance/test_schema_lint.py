"""The Inspector's portability lint, on the product's own tools."""

import json

import pytest

from tests.conformance.programs import inspector
from tests.servers import Product


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Product(tmp_path_factory.mktemp("product")) as product:
        yield product.serve(only=["web"])


@pytest.fixture(scope="module")
def token(server):
    return server.product.token(server.product.user("manager", "Manager"))


@pytest.mark.parametrize("era", ["modern", "legacy"])
def test_no_schema_gets_an_error_or_a_warning(server, token, era):
    done = inspector(server, token, "--method=tools/list", "--strict", era=era)
    # Warnings leave the exit status at 0.
    assert (done.returncode, done.stderr) == (0, "")
    assert len(json.loads(done.stdout)["tools"]) == 11
