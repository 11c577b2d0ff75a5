"""The official conformance suite against `serve`, with the fixtures of `fixture_server`.

Every check that does not succeed is named here, so any change in either direction fails a test.
"""

import json
from dataclasses import dataclass, field

import pytest

from tests.conformance.suite import having, required_scenarios, run_suite
from tests.servers import Product, services_available


@dataclass
class Expected:
    required: int
    passed: int
    unscored: int
    #: {scenario: how many of its checks}, for each way of not succeeding.
    failures: dict = field(default_factory=dict)
    warnings: dict = field(default_factory=dict)
    skips: dict = field(default_factory=dict)


NEED_A_SESSION = {
    "tools-call-sampling": 1,
    "tools-call-elicitation": 1,
    "elicitation-sep1034-defaults": 1,
    "elicitation-sep1330-enums": 1,
    "resources-subscribe": 1,
    "resources-unsubscribe": 1,
}
NEED_LOGGING = {"logging-set-level": 1, "tools-call-with-logging": 1}
NEED_INPUT_DURING_A_TASK = {"tasks-mrtr-input": 3, "tasks-dispatch-and-envelope": 1}
NEED_OTHER_NOTICES = {"server-stateless": 2, "tasks-status-notifications": 1}
FIND_NO_SESSION = {"server-sse-multiple-streams": 1, "server-sse-polling": 1}

EXPECTED = {
    "2026-07-28": Expected(
        required=37,
        passed=37,
        unscored=13,
        failures=NEED_INPUT_DURING_A_TASK,
        skips=NEED_OTHER_NOTICES,
    ),
    "2025-11-25": Expected(
        required=30,
        passed=22,
        unscored=3,
        failures=NEED_A_SESSION | NEED_LOGGING,
        warnings=FIND_NO_SESSION,
    ),
}


@pytest.fixture(scope="module", params=["wsgi", "asgi"])
def server(request, tmp_path_factory):
    settings = "tests.conformance.fixture_server.settings"
    folder = tmp_path_factory.mktemp("product")
    with Product(folder, settings=settings, services=services_available()) as product:
        server = product.serve(asgi=request.param == "asgi")
        product.user("suite", "Viewer")
        server.wait_until_healthy()
        yield server


@pytest.mark.parametrize("revision", EXPECTED)
def test_the_scores_are_the_documented_ones(server, revision):
    expected, required = EXPECTED[revision], required_scenarios(revision)
    results = run_suite("server", "--url", server.mcp_url, "--requirements", revision)

    for status, named in [
        ("FAILURE", expected.failures),
        ("WARNING", expected.warnings),
        ("SKIPPED", expected.skips),
    ]:
        found = having(status, results)
        assert {name: len(checks) for name, checks in found.items()} == named, (status, found)
    passed = required & results.keys() - having("FAILURE", results).keys()
    assert (len(passed), len(required)) == (expected.passed, expected.required)
    assert len(results.keys() - required) == expected.unscored
    # Some scenarios take any error for a refusal, even that of a crash.
    log = [json.loads(line) for line in server.log.splitlines()]
    crashes = [line for line in log if "exception" in line and line["logger"] == "mcp_endpoint"]
    assert crashes == []


def test_the_authorization_server_metadata_is_valid(server):
    scenario = "authorization-server-metadata-endpoint"
    results = run_suite("authorization", "--url", server.url, "--scenario", scenario)
    assert {check["id"]: check["status"] for check in results[scenario]} == {
        "authorization-server-metadata": "SUCCESS",
        "authorization-server-metadata-cimd": "SUCCESS",
    }
