"""What goes into spans: a span for each query, and nothing that a user typed."""

from collections.abc import Callable, Sequence
from typing import Any

from opentelemetry import trace
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExporter, SpanExportResult

# A list of what may leave, so that an attribute which a library adds later stays here too.
_EXPORTED = (
    "celery.action",
    "celery.state",
    "celery.task_name",
    "db.operation.name",
    "db.query.text",
    "db.system.name",
    "error.type",
    "gen_ai.operation.name",
    "gen_ai.prompt.name",
    "gen_ai.tool.name",
    "http.method",
    "http.request.method",
    "http.response.status_code",
    "http.route",
    "http.status_code",
    "mcp.method.name",
    "mcp.protocol.version",
    "messaging.message.id",
    "rpc.response.status_code",
)
_tracer = trace.get_tracer("config")


class PrivateExporter(SpanExporter):
    """Leaves out URLs and error messages, which quote arguments and can hold a secret."""

    def __init__(self, exporter: SpanExporter) -> None:
        self.exporter = exporter

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        return self.exporter.export([_without_user_text(span) for span in spans])

    def shutdown(self) -> None:
        self.exporter.shutdown()


def _without_user_text(span: ReadableSpan) -> ReadableSpan:
    attributes = span.attributes or {}
    return ReadableSpan(
        name=span.name[:200],
        context=span.context,
        parent=span.parent,
        resource=span.resource,
        attributes={name: attributes[name] for name in _EXPORTED if name in attributes},
        links=span.links,
        kind=span.kind,
        status=trace.Status(span.status.status_code),
        start_time=span.start_time,
        end_time=span.end_time,
        instrumentation_scope=span.instrumentation_scope,
    )


def trace_queries(connection: Any, **kwargs: Any) -> None:
    """For `connection_created`. The drivers' instrumentations miss pooled connections."""
    if _query_span not in connection.execute_wrappers:
        # First, because a wrapper that is in force now will be removed from the end.
        connection.execute_wrappers.insert(0, _query_span)


def _query_span(
    execute: Callable[..., Any], sql: Any, params: Any, many: bool, context: dict[str, Any]
) -> Any:
    if not trace.get_current_span().is_recording():
        return execute(sql, params, many, context)
    text = str(sql).lstrip()[:2000]
    operation = text.partition(" ")[0].upper()
    attributes = {
        "db.system.name": context["connection"].vendor,
        "db.operation.name": operation,
        # With placeholders. The values are in `params`.
        "db.query.text": text,
    }
    with _tracer.start_as_current_span(operation, None, trace.SpanKind.CLIENT, attributes):
        return execute(sql, params, many, context)
