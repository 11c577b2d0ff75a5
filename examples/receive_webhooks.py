"""Receive stock.changed webhooks, check their signatures, and print each item's newest figures.

pip install standardwebhooks
WEBHOOK_SECRET=whsec_... python receive_webhooks.py 9000
"""

import os
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from standardwebhooks import Webhook, WebhookVerificationError


class Receiver(HTTPServer):
    def __init__(self, port: int, secret: str) -> None:
        super().__init__(("127.0.0.1", port), Handler)
        self.webhook = Webhook(secret)
        self.stock: dict[str, dict[str, Any]] = {}

    def take(self, event: dict[str, Any]) -> int:
        """Returns the status to answer with."""
        if event["type"] == "stock.changed":
            for row in event["data"]["items"]:
                # An event can come twice, or after a later one. The highest id is the newest.
                if event["id"] > self.stock.get(row["sku"], {"id": 0})["id"]:
                    self.stock[row["sku"]] = row | {"id": event["id"]}
                    print(row)
        return 204


class Handler(BaseHTTPRequestHandler):
    server: Receiver

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        try:
            status = self.server.take(self.server.webhook.verify(body, dict(self.headers)))
        except WebhookVerificationError:
            status = 401
        self.send_response(status)
        self.end_headers()


if __name__ == "__main__":
    Receiver(int(sys.argv[1]), os.environ["WEBHOOK_SECRET"]).serve_forever()
