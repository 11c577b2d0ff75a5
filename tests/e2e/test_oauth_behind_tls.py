"""The SDK signs in through nginx, which is told nothing but where the server is."""

import socket
import ssl
import subprocess
from contextlib import suppress

import httpx2
import pytest
from mcp import Client
from mcp.client.oauth import BrowserAuth

from tests.person import Person
from tests.servers import free_port, wait_for

NGINX = """
daemon off; master_process off; pid nginx.pid;
events {{}}
http {{
    access_log off;
    client_body_temp_path .; proxy_temp_path .;
    fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {{ proxy_pass {upstream}; }}
    }}
}}
"""
CERTIFICATE = (
    "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -keyout key.pem -out cert.pem "
    "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
)


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture
def public_url(make_product, tmp_path, monkeypatch):
    port = free_port()
    url = f"https://localhost:{port}"
    product = make_product(env={"PUBLIC_URL": url})
    server = product.serve(only=["web"])
    product.user("clerk", "Clerk")
    subprocess.run(CERTIFICATE.split(), cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert.pem"))
    (tmp_path / "nginx.conf").write_text(NGINX.format(port=port, upstream=server.url))
    with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            wait_for(lambda: is_listening(port), "nginx")
            yield url
        finally:
            nginx.terminate()


def test_every_address_is_the_public_one_and_the_sdk_reaches_a_tool(public_url, tmp_path):
    trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    with httpx2.Client(base_url=public_url, verify=trust, trust_env=False, timeout=60) as web:
        challenge = web.post("/mcp", json={}).headers["WWW-Authenticate"]
        resource = web.get("/.well-known/oauth-protected-resource/mcp").json()
        server = web.get("/.well-known/oauth-authorization-server").json()
    assert f'resource_metadata="{public_url}/.well-known/' in challenge
    assert (resource["resource"], server["issuer"]) == (f"{public_url}/mcp", public_url)
    endpoints = [url for name, url in server.items() if name.endswith("_endpoint")]
    assert {url.rpartition("/")[0] for url in endpoints} == {f"{public_url}/oauth"}

    person = Person("clerk", "clerk-password", verify=trust)

    async def steps():
        auth = BrowserAuth("SDK client", open_url=person.open_url)
        async with Client(f"{public_url}/mcp", auth=auth) as client:
            return await client.call_tool("search_inventory", {"query": "gloves"})

    assert person.attend(steps).structured_content["results"] == []
