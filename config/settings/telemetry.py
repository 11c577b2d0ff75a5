"""Which signals the standard OTEL_* variables turn on."""

import os
from importlib.util import find_spec

from django.core.exceptions import ImproperlyConfigured


def _otel(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()


def _is_on(signal: str) -> bool:
    exporter = _otel(f"{signal}_EXPORTER")
    address = _otel("EXPORTER_OTLP_ENDPOINT") or _otel(f"EXPORTER_OTLP_{signal}_ENDPOINT")
    if _otel("SDK_DISABLED") == "true" or exporter == "none" or not (exporter or address):
        return False
    protocol = _otel(f"EXPORTER_OTLP_{signal}_PROTOCOL") or _otel("EXPORTER_OTLP_PROTOCOL")
    if exporter not in ("", "otlp") or protocol not in ("", "http/protobuf"):
        raise ImproperlyConfigured(
            f"Telemetry is sent only as OTLP over HTTP. Unset OTEL_{signal}_EXPORTER and "
            "OTEL_EXPORTER_OTLP_PROTOCOL, and use the collector's HTTP port, usually 4318."
        )
    return True


TELEMETRY = [signal for signal in ("TRACES", "METRICS") if _is_on(signal)]

if TELEMETRY and not (
    find_spec("opentelemetry.instrumentation") and find_spec("opentelemetry.instrumentation.django")
):
    raise ImproperlyConfigured(
        "The OTEL_* variables ask for telemetry. Install it with `pip install '.[telemetry]'`, "
        "or set OTEL_SDK_DISABLED=true."
    )
