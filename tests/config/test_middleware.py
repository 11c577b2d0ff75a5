import json
import logging

import pytest
from django.contrib import admin
from django.db import OperationalError
from django.http import JsonResponse
from django.urls import path

from config.logs import JSONFormatter, TextFormatter
from mcp_endpoint import in_flight

pytestmark = pytest.mark.urls(__name__)


def echo(request):
    logging.getLogger("inventory").info("Looked at %s", request.GET.get("name"))
    seen = {"url": request.build_absolute_uri("/"), "client": request.META["REMOTE_ADDR"]}
    return JsonResponse({**seen, "id": request.request_id})


def fail(request, kind):
    raise {"database": OperationalError, "bug": KeyError}[kind]("internal detail")


urlpatterns = [
    path("echo", echo),
    path("mcp", echo),
    path("api/echo", echo),
    path("fail/<kind>", fail),
    path("admin/", admin.site.urls),
]


@pytest.fixture
def behind_tls(settings):
    settings.PUBLIC_URL = "https://stock.example.com"
    settings.ALLOWED_HOSTS = ["stock.example.com", "127.0.0.1"]
    settings.PROXY_COUNT = 1
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    settings.SECURE_SSL_REDIRECT = True


def test_every_line_of_a_request_carries_its_id(client, caplog):
    caplog.handler.setFormatter(JSONFormatter())
    response = client.get("/echo?name=軍手")
    lines = [json.loads(line) for line in caplog.text.splitlines()]
    assert [line["logger"] for line in lines] == ["inventory", "config.requests"]
    assert {line["request_id"] for line in lines} == {response["X-Request-ID"]}
    assert response.json()["id"] == response["X-Request-ID"] != client.get("/echo")["X-Request-ID"]


def test_a_crash_is_logged_with_the_id_that_the_client_got(client, caplog):
    caplog.handler.setFormatter(JSONFormatter())
    client.raise_request_exception = False
    response = client.get("/fail/bug")
    line = json.loads(caplog.text.splitlines()[0])
    assert "KeyError" in line["exception"]
    assert line["request_id"] == response["X-Request-ID"]


@pytest.mark.parametrize(("sent", "kept"), [("from-the-proxy-1", True), ('x" y=forged', False)])
def test_a_request_id_from_upstream_is_kept_if_it_is_plain(client, sent, kept):
    assert (client.get("/echo", headers={"X-Request-ID": sent})["X-Request-ID"] == sent) is kept


def test_a_users_text_cannot_forge_a_line_of_the_text_log(client, caplog):
    caplog.handler.setFormatter(TextFormatter())
    client.get("/echo", {"name": "軍手\n12:00:00 ERROR \x1b[2J"})
    assert "軍手\\n12:00:00 ERROR \\x1b[2J" in caplog.text.splitlines()[0]


def test_a_failing_database_is_a_503_without_details(client):
    response = client.get("/fail/database")
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "internal detail" not in response.text


def test_without_a_proxy_a_client_cannot_choose_its_address(client):
    response = client.get("/echo", headers={"X-Forwarded-For": "192.0.2.1"})
    assert response.json()["client"] == "127.0.0.1"


def test_behind_a_proxy_the_client_is_the_address_that_the_proxy_added(client, behind_tls):
    headers = {"Host": "stock.example.com", "X-Forwarded-For": "192.0.2.1, 192.0.2.2"}
    assert client.get("/echo", headers=headers).json()["client"] == "192.0.2.2"


def test_links_follow_the_public_url_whatever_the_proxy_sends(client, behind_tls):
    response = client.get("/echo", headers={"Host": "127.0.0.1:8000"})
    assert response.json()["url"] == "https://stock.example.com/"
    assert client.get("/echo", headers={"Host": "other.example"}).status_code == 400


def test_plain_http_is_redirected_for_pages_and_never_for_mcp(client, behind_tls):
    headers = {"Host": "stock.example.com", "X-Forwarded-Proto": "http"}
    assert client.get("/echo", headers=headers)["Location"] == "https://stock.example.com/echo"
    assert client.post("/mcp", headers=headers).status_code == 200


@pytest.mark.parametrize(("writes", "statuses"), [(False, [503, 200]), (True, [200, 503])])
def test_rest_shares_the_endpoints_cap_and_pages_do_not(client, endpoint_options, writes, statuses):
    endpoint_options(MAX_IN_FLIGHT=1, MAX_WRITES_IN_FLIGHT=1, IN_FLIGHT_WAIT_SECONDS=0.01)
    with in_flight(writes=writes):
        responses = [client.get("/api/echo"), client.post("/api/echo")]
        assert [client.get("/echo").status_code, client.post("/echo").status_code] == [200, 200]
    assert [response.status_code for response in responses] == statuses
    assert responses[statuses.index(503)]["Retry-After"] == "1"


@pytest.mark.parametrize("path", ["/mcp", "/api/v1/items/"])
def test_a_chunked_body_that_the_server_cannot_give_us_is_refused(client, path):
    response = client.generic("POST", path, headers={"Transfer-Encoding": "chunked"})
    assert response.status_code == 411
    assert "Send a Content-Length" in response.text


def added(get_response):
    return lambda request: JsonResponse({"added": True})


def test_mcp_skips_what_only_pages_need(client):
    page, mcp = client.get("/echo"), client.get("/mcp")
    assert hasattr(page.wsgi_request, "session")
    assert not hasattr(mcp.wsgi_request, "session")
    assert int(mcp["Content-Length"]) == len(mcp.content)
    for name in ("X-Content-Type-Options", "X-Frame-Options", "Referrer-Policy"):
        assert mcp[name] == page[name]


def test_mcp_still_refuses_a_foreign_host(client):
    assert client.get("/mcp", headers={"Host": "elsewhere.example"}).status_code == 400


def test_mcp_never_skips_middleware_that_was_added(client, settings):
    settings.MIDDLEWARE = [*settings.MIDDLEWARE, f"{__name__}.added"]
    assert client.get("/mcp").json() == {"added": True}
