"""OpenTelemetry traces and metrics. Imported only when the OTEL_* variables turn them on."""
