"""Searching over HTTP with little work of the client's own, since it shares the cores."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode

from tests.servers import running_processes

# The newest that every peer speaks.
PROTOCOL = "2025-11-25"
NEWEST_PROTOCOL = "2026-07-28"
_ENVELOPE = {
    "io.modelcontextprotocol/protocolVersion": NEWEST_PROTOCOL,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": {"name": "benchmark", "version": "1"},
}
# Long enough for our buffered audit rows to be written, and so to count as CPU.
_SETTLE_SECONDS = 0.7


class Failed(Exception):
    """A search was not answered with rows."""


@dataclass(frozen=True)
class Target:
    port: int
    pid: int
    token: str
    rest: bool = False
    protocol: str = PROTOCOL

    def skus(self, queries):
        """Search for each in turn, on one connection; what each one found."""
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            return [[row["sku"] for row in self._rows(connection, query)] for query in queries]

    def load(self, queries, clients):
        """What each search found, calls a second, and the server's milliseconds of CPU a call."""
        cpu, started = self._cpu_seconds(), time.perf_counter()
        with ThreadPoolExecutor(clients) as pool:
            found = list(pool.map(self.skus, (queries[n::clients] for n in range(clients))))
        rate = len(queries) / (time.perf_counter() - started)
        time.sleep(_SETTLE_SECONDS)
        return found, rate, (self._cpu_seconds() - cpu) * 1000 / len(queries)

    def _rows(self, connection, query):
        headers = {"Authorization": f"Bearer {self.token}"}
        if self.rest:
            connection.request(
                "GET", f"/api/v1/search/?{urlencode({'query': query})}", b"", headers
            )
        else:
            params = {"name": "search_inventory", "arguments": {"query": query}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
            headers["Accept"] = "application/json, text/event-stream"
            headers["Content-Type"] = "application/json"
            headers["MCP-Protocol-Version"] = self.protocol
            if self.protocol == NEWEST_PROTOCOL:
                params["_meta"] = _ENVELOPE
                headers |= {"Mcp-Method": "tools/call", "Mcp-Name": params["name"]}
            connection.request("POST", "/mcp", json.dumps(message).encode(), headers)
        response = connection.getresponse()
        body = response.read()
        if response.status != 200:
            raise Failed(response.status, body)
        answer = json.loads(body)
        if self.rest:
            return answer["results"]
        if "error" in answer or answer["result"].get("isError"):
            raise Failed(response.status, body)
        return answer["result"]["structuredContent"]["results"]

    def _cpu_seconds(self):
        processes, family = running_processes(), [self.pid]
        for parent in family:
            family += [pid for pid, (ppid, _) in processes.items() if ppid == parent]
        stats = (Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split() for pid in family)
        return sum(int(stat[11]) + int(stat[12]) for stat in stats) / os.sysconf("SC_CLK_TCK")
