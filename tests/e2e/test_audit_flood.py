from tests.e2e.warehouse import Warehouse
from tests.servers import wait_for

CALLS = 1900


def test_calls_over_the_rate_limit_are_all_accounted_for_in_little_space(make_product):
    warehouse = Warehouse(make_product(env={"MCP_RATE_LIMIT": "1/day"}))
    warehouse.serve()
    clerk = warehouse.caller()

    for _ in range(CALLS):
        clerk.tool("search_inventory", query="x" * 7000)

    def logged(figure):
        return warehouse.rows(f"SELECT sum({figure}) FROM mcp_endpoint_auditentry")[0][0]

    assert clerk.tally["limited"] >= CALLS - 2
    wait_for(lambda: logged("calls") == CALLS, "the audit log")
    assert logged("length(arguments) + length(message)") < CALLS * 7000 / 20
