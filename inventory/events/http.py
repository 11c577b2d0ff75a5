"""Posting to an address that a user typed, without letting it reach the server's own network."""

import asyncio
import socket
import ssl
from dataclasses import dataclass
from functools import cache
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2
from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.translation import gettext_lazy as _

#: Seconds for the whole exchange, so that a receiver cannot hold a worker by answering slowly.
TIMEOUT = 10
_CONNECT_TIMEOUT = 4
_NAT64 = ip_network("64:ff9b::/96")

PROBLEMS = {
    "invalid": _("Give an address that starts with https:// or http://, with no password in it."),
    "private": _(
        "This address is on a private network or this server. "
        "To allow it, add its host to WEBHOOK_ALLOWED_HOSTS."
    ),
    "unknown_host": _("The host name was not found."),
    "unreachable": _("The connection failed."),
    "certificate": _("The receiver's certificate is not valid."),
    "timeout": _("There was no answer in time."),
    "redirect": _("The receiver redirects. Give the address that it redirects to."),
    "mail_login": _("The mail server refused the user name or password in EMAIL_URL."),
    "mail_refused": _("The mail server refused the message or its address."),
    "no_address": _("There is no address to send it to."),
}


@dataclass(frozen=True)
class Answer:
    #: A status code, "sent", or a key of `PROBLEMS`. Never the receiver's own words.
    outcome: str
    #: The seconds that the receiver asks to be left alone.
    retry_after: int = 0

    @property
    def ok(self) -> bool:
        return self.outcome == "sent" or self.outcome.startswith("2")


class _Refused(Exception):
    pass


def describe(outcome: str) -> str:
    return f"HTTP {outcome}" if outcome.isdigit() else str(PROBLEMS.get(outcome, ""))


def validate_address(text: str) -> None:
    """A name that is not found may exist later. Each delivery checks again."""
    try:
        _addresses(_parse(text))
    except _Refused as refused:
        if str(refused) != "unknown_host":
            raise ValidationError(describe(str(refused)), code=str(refused)) from None


def post(address: str, body: bytes, headers: dict[str, str]) -> Answer:
    try:
        url = _parse(address)
        exchange = _post(url, _addresses(url), body, headers)
        response = asyncio.run(asyncio.wait_for(exchange, TIMEOUT))
    except _Refused as refused:
        return Answer(str(refused))
    except (TimeoutError, httpx2.TimeoutException):
        return Answer("timeout")
    except (httpx2.HTTPError, OSError) as error:
        return Answer("certificate" if "CERTIFICATE_VERIFY" in str(error) else "unreachable")
    if 300 <= response.status_code < 400:
        return Answer("redirect")
    wait = response.headers.get("Retry-After", "")
    return Answer(str(response.status_code), int(wait[:9]) if wait.isdecimal() else 0)


def _parse(text: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
        is_web = url.scheme in ("http", "https") and url.host and 0 < (url.port or 80) < 65536
    except (httpx2.InvalidURL, UnicodeError):
        raise _Refused("invalid") from None
    if not is_web or url.userinfo or "%" in url.host:
        raise _Refused("invalid")
    return url


def _addresses(url: httpx2.URL) -> list[str]:
    host = url.raw_host.decode().lower()
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        raise _Refused("unknown_host") from None
    addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
    allowed = settings.WEBHOOK_ALLOWED_HOSTS
    if host not in allowed and not all(a in allowed or _is_public(a) for a in addresses):
        raise _Refused("private")
    return addresses


def _is_public(text: str) -> bool:
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        # These forms lead to the IPv4 address inside them.
        inner = IPv4Address(int(address) & 0xFFFFFFFF) if address in _NAT64 else None
        if inner := inner or address.ipv4_mapped or address.sixtofour:
            return _is_public(str(inner))
        if address.is_site_local:
            return False
    return address.is_global and not (address.is_multicast or address.is_reserved)


async def _post(
    url: httpx2.URL, addresses: list[str], body: bytes, headers: dict[str, str]
) -> httpx2.Response:
    """Connects to the addresses that were checked, since a second look-up could give others.

    A bare transport follows no redirect, uses no proxy, and does not log the URL.
    """
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "User-Agent": "inventory-mcp",
        **headers,
    }
    extensions = {"sni_hostname": url.raw_host.decode(), "timeout": {"connect": _CONNECT_TIMEOUT}}
    async with httpx2.AsyncHTTPTransport(verify=_tls()) as transport:
        while True:
            target = url.copy_with(host=addresses.pop(0))
            request = httpx2.Request(
                "POST", target, content=body, headers=headers, extensions=extensions
            )
            try:
                response = await transport.handle_async_request(request)
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                if not addresses:
                    raise
            else:
                await response.aclose()
                return response


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()
