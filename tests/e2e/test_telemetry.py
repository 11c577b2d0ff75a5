"""What an OTLP receiver on loopback gets from a real server and its workers."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx2
import pytest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests import task_wire
from tests.e2e.warehouse import Warehouse
from tests.esa_stand_in import TEAM, TOKEN, EsaStandIn
from tests.servers import wait_for

TRACE, HOSTS_SPAN = "4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"
PRIVATE = "private-words"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.bodies[self.path].append(self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(200)
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Collector(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Receiver)
        self.bodies = {"/v1/traces": [], "/v1/metrics": []}

    def spans(self):
        return [
            span
            for body in self.bodies["/v1/traces"]
            for resource in ExportTraceServiceRequest.FromString(body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]

    def metrics(self, name):
        return [
            metric
            for body in self.bodies["/v1/metrics"]
            for resource in ExportMetricsServiceRequest.FromString(body).resource_metrics
            for scope in resource.scope_metrics
            for metric in scope.metrics
            if metric.name == name
        ]


@pytest.fixture(scope="module")
def collector():
    with Collector() as collector:
        threading.Thread(target=collector.serve_forever, daemon=True).start()
        yield collector
        collector.shutdown()


@pytest.fixture(scope="module")
def warehouse(make_module_product, collector):
    with EsaStandIn() as esa:
        esa.write(1)
        warehouse = Warehouse(
            make_module_product(env={"ESA_API_URL": esa.url, "ESA_API_TOKEN": TOKEN})
        )
        # Loopback is not among the allowed hosts, so each delivery fails.
        warehouse.product.python(f"""
            from inventory import ledger
            from inventory.models import Webhook

            Webhook.objects.create(url="http://127.0.0.1:{collector.server_port}/hook")
            ledger.save_item("BOLT", {{"name": "Bolt"}}, create=True)
        """)
        telemetry = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}",
            "OTEL_BSP_SCHEDULE_DELAY": "200",
            "OTEL_METRIC_EXPORT_INTERVAL": "1000",
        }
        server = warehouse.serve("web", "worker", "beat", env=telemetry)
        server.wait_until_healthy()
        yield warehouse
        server.stop()


def test_one_trace_runs_from_the_host_through_the_queries_and_the_job(warehouse, collector):
    call = {"name": "get_esa_post", "arguments": {"team_name": TEAM, "post_number": 1}}
    headers, body = task_wire.request(warehouse.tokens["clerk"]["mcp"], "tools/call", call)
    body["params"]["_meta"]["traceparent"] = f"00-{TRACE}-{HOSTS_SPAN}-01"
    answer = httpx2.post(warehouse.servers[0].mcp_url, headers=headers, json=body, timeout=60)
    assert "Packing guide" in answer.text

    def finished_trace():
        spans = [span for span in collector.spans() if span.trace_id.hex() == TRACE]
        named = {span.name: span for span in spans}
        return {"tools/call get_esa_post", "run/mcp_endpoint.jobs.run"} <= named.keys() and spans

    spans = wait_for(finished_trace, "the trace")
    names = {span.span_id.hex(): span.name for span in spans} | {HOSTS_SPAN: "host"}
    assert {(names.get(span.parent_span_id.hex()), span.name) for span in spans} >= {
        ("host", "tools/call get_esa_post"),
        ("tools/call get_esa_post", "SELECT"),
        ("tools/call get_esa_post", "apply_async/mcp_endpoint.jobs.run"),
        ("apply_async/mcp_endpoint.jobs.run", "run/mcp_endpoint.jobs.run"),
        ("run/mcp_endpoint.jobs.run", "UPDATE"),
    }


def test_calls_are_counted_by_tool_and_outcome_and_no_argument_leaves(warehouse, collector):
    clerk = warehouse.caller()
    clerk.rest(f"items/{PRIVATE}/?query={PRIVATE}")
    clerk.tool("search_inventory", query=PRIVATE)
    clerk.tool("save_item", sku=PRIVATE, name=PRIVATE, create=True)
    read = {"uri": f"inventory://items/{PRIVATE}"}
    headers, body = task_wire.request(clerk.tokens["mcp"], "resources/read", read)
    assert PRIVATE in httpx2.post(warehouse.servers[0].mcp_url, headers=headers, json=body).text
    clerk.tool("get_item", sku=PRIVATE)

    def counted():
        points = (
            {each.key: each.value.string_value for each in point.attributes}
            for metric in collector.metrics("mcp.server.operation.duration")
            for point in metric.histogram.data_points
        )
        return {(point.get("gen_ai.tool.name"), point["mcp.outcome"]) for point in points}

    expected = {("search_inventory", "ok"), ("save_item", "refused"), ("get_item", "error")}
    wait_for(lambda: counted() >= expected, "the counts")
    wait_for(lambda: "tools/call get_item" in {span.name for span in collector.spans()}, "spans")
    sent = b"".join(body for bodies in collector.bodies.values() for body in bodies)
    for secret in (PRIVATE, TOKEN, *clerk.tokens.values()):
        assert secret.encode() not in sent


@pytest.mark.parametrize(
    ("name", "kind", "is_zero", "attributes"),
    [
        ("mcp.approvals.waiting", "gauge", True, {}),
        ("mcp.jobs.queue.age", "gauge", True, {}),
        ("inventory.deliveries.failed", "sum", False, {"channel": "webhook"}),
    ],
)
def test_the_queues_are_reported(warehouse, collector, name, kind, is_zero, attributes):
    [point] = getattr(wait_for(lambda: collector.metrics(name), name)[-1], kind).data_points
    assert (point.as_int + point.as_double == 0) == is_zero
    assert {each.key: each.value.string_value for each in point.attributes} == attributes
