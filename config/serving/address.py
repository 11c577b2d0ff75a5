"""Where `serve` listens. Free of Django: the settings follow from it, so it is read first."""

import errno
import http.client
import ipaddress
import socket
from argparse import ArgumentParser, ArgumentTypeError
from contextlib import closing
from dataclasses import dataclass

PARTS = ("web", "worker", "beat")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--host", type=_host, default="127.0.0.1", help="Address to listen on (127.0.0.1)."
    )
    parser.add_argument("--port", type=_port, default=8000, help="Port to listen on (8000).")
    parser.add_argument(
        "--only", action="append", choices=PARTS, help="Start just this part; may be repeated."
    )


def default_public_url(arguments: list[str]) -> str:
    """The URL that `serve` with these arguments answers at; empty if it starts no web server."""
    parser = ArgumentParser("serve", add_help=False)
    add_arguments(parser)
    options, _ = parser.parse_known_args(arguments)
    return Address(options.host, options.port).url if "web" in (options.only or PARTS) else ""


def _host(value: str) -> str:
    try:
        return value if value == "localhost" else str(ipaddress.ip_address(value))
    except ValueError:
        raise ArgumentTypeError(
            f"{value!r} is not an IP address of this machine. A public name goes in PUBLIC_URL."
        ) from None


def _port(value: str) -> int:
    if not (value.isdecimal() and 0 < int(value) < 65536):
        raise ArgumentTypeError(f"{value!r} is not a port from 1 to 65535.")
    return int(value)


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @property
    def ip(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address("127.0.0.1" if self.host == "localhost" else self.host)

    @property
    def url(self) -> str:
        host = self.host
        if self.ip.is_unspecified:
            host = "127.0.0.1" if self.ip.version == 4 else "::1"
        return f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}"

    def obstacle(self) -> str | None:
        """Why nothing can listen here. Granian would quietly share a port with another granian."""
        family = socket.AF_INET if self.ip.version == 4 else socket.AF_INET6
        try:
            with socket.socket(family) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((str(self.ip), self.port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return f"Port {self.port} is in use. Stop what uses it, or pass another --port."
            return (
                f"Cannot listen on {self.host} port {self.port} ({error.strerror}). "
                "Pass another --host or --port."
            )
        return None

    def answers(self) -> bool:
        netloc = self.url.removeprefix("http://")
        with closing(http.client.HTTPConnection(netloc, timeout=10)) as connection:
            try:
                connection.request("GET", "/healthz", headers={"Host": "localhost"})
                return connection.getresponse().getheader("X-Request-ID") is not None
            except (OSError, http.client.HTTPException):
                return False
