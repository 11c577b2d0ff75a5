"""A real HTTP server and a real SMTP server on loopback, which keep what they are sent."""

import email
import email.policy
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from aiosmtpd.controller import Controller

from tests.servers import free_port


@contextmanager
def running(server):
    Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


class HTTPReceiver(ThreadingHTTPServer):
    """Answers with each of `statuses` in turn, and then with the last. One may be a function."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hook"
        self.requests, self.statuses, self.headers = [], [204], {}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        server.requests.append((self.rfile.read(int(self.headers["Content-Length"])), self.headers))
        status = server.statuses.pop(0) if server.statuses[1:] else server.statuses[0]
        if callable(status):
            status(self)
            return
        self.send_response(status)
        for name, value in server.headers.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass


class Mailbox(list):
    """The messages, each with its envelope's `recipients`."""

    answer = "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.answer.startswith("2"):
            content = envelope.content.replace(b"\r\n", b"\n")
            message = email.message_from_bytes(content, policy=email.policy.default)
            message.recipients = envelope.rcpt_tos
            self.append(message)
        return self.answer


@contextmanager
def smtp_server():
    mailbox = Mailbox()
    mailbox.port = free_port()
    server = Controller(mailbox, "127.0.0.1", mailbox.port, server_hostname="localhost")
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
