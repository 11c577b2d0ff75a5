"""Where a search spends its Python, through `/mcp` and through REST.

    python -m tests.benchmarks.hot_path [--keep FOLDER]

It counts bytecodes, so a busy machine gives the same figures. Set DATABASE_URL for PostgreSQL.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.peers import ITEMS
from tests.benchmarks.support import cli, kept
from tests.servers import ROOT

# Each part is these functions, less the other parts that they call.
PARTS = {
    "Django's handler, middleware and request log": [],
    "Connection, token and permissions": ["rest_framework.request.Request._authenticate"],
    "The view, with the search and its JSON": [
        "rest_framework.views.APIView.dispatch",
        "django.template.response.SimpleTemplateResponse.render",
    ],
    "Gate, limits and response": ["mcp_endpoint.transports.http.messages.respond"],
    "The SDK": ["mcp.server.runner.ServerRunner._on_request"],
    "Arguments, and the request to the view": [
        "mcp_endpoint.calls.reads.read",
        "mcp_endpoint.dispatch.operation.Operation.dispatch",
    ],
    "Transaction and time limit": ["mcp_endpoint.dispatch.database.run_as_read"],
    "Parsing that JSON, and redacting it": ["mcp_endpoint.dispatch.replies.read_reply"],
    "The result's text form": ["mcp_endpoint.calls.reads.result_of"],
    "The audit row": ["mcp_endpoint.audit.entries.record", "mcp_endpoint.audit.buffer._insert"],
}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="as for peers")
    options = parser.parse_args()
    parts = {function: part for part, functions in PARTS.items() for function in functions}
    with (
        kept.folder(options.keep) as keep,
        kept.catalogue(keep, ITEMS, cli.postgres()) as product,
    ):
        probe = [sys.executable, "-m", f"{__package__}.support.count_bytecodes"]
        env = product.env | {"MCP_RATE_LIMIT": "9999999/m"}
        done = subprocess.run(
            [*probe, str(ITEMS), json.dumps(parts)], env=env, cwd=ROOT, capture_output=True
        )
    assert not done.returncode, done.stderr.decode()[-3000:]
    both = json.loads(done.stdout)
    assert set(both[0]) == {"", *parts.values()}, "A function in PARTS was renamed."
    rows = [
        [part, *(f"{counts.get(part if functions else '', 0):,.0f}" for counts in both)]
        for part, functions in PARTS.items()
    ]
    rows.append(["**In all**", *(f"{sum(counts.values()):,.0f}" for counts in both)])
    cli.print_table(["Bytecodes a search", "`/mcp`", "REST"], rows)


if __name__ == "__main__":
    main()
