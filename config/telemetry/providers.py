"""Sends traces and metrics by OTLP over HTTP. The SDK reads the OTEL_* variables itself."""

import os
import uuid
from typing import Any

from celery import signals
from django.conf import settings
from django.db.backends.signals import connection_created
from opentelemetry import metrics, trace
from opentelemetry.exporter.otlp.proto.http.metric_exporter import OTLPMetricExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.instrumentation.celery import CeleryInstrumentor
from opentelemetry.instrumentation.django import DjangoInstrumentor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import PeriodicExportingMetricReader
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from config.telemetry.spans import PrivateExporter, trace_queries
from mcp_endpoint import observe_queues


def start() -> None:
    os.environ.setdefault("OTEL_SERVICE_NAME", "inventory")
    # Without an id for each process, their counters would overwrite one another.
    resource = Resource.create({"service.instance.id": str(uuid.uuid4())})
    if "TRACES" in settings.TELEMETRY:
        provider = TracerProvider(resource=resource)
        provider.add_span_processor(BatchSpanProcessor(PrivateExporter(OTLPSpanExporter())))
        trace.set_tracer_provider(provider)
        connection_created.connect(trace_queries)
    if "METRICS" in settings.TELEMETRY:
        reader = PeriodicExportingMetricReader(OTLPMetricExporter())
        metrics.set_meter_provider(MeterProvider([reader], resource))
        signals.beat_init.connect(_observe)
    DjangoInstrumentor().instrument(excluded_urls="/healthz,/static/")
    CeleryInstrumentor().instrument()


def _observe(**kwargs: Any) -> None:
    """In beat, because there is exactly one, and these figures are of the whole installation."""
    observe_queues()
