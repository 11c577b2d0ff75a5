"""What every HTTP request passes: limits, the request log, refusal pages and `/healthz`."""
