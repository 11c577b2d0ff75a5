import json
import re
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.db.utils import ConnectionHandler
from kombu import Connection
from redis import ConnectionPool

from config.settings.database import database
from config.settings.environment import origin, stored_secret
from tests.servers import ROOT, Product

# Nothing listens there: these tests only read settings.
POSTGRES = "postgres://shop:hunter2@127.0.0.1:1/shop"
REDIS = "redis://127.0.0.1:1/0"
DUMP = """
import json, config.settings as s
values = {name: getattr(s, name) for name in dir(s) if name.isupper()}
print(json.dumps(values, default=lambda value: type(value).__name__))
"""


@pytest.fixture
def settings_for(tmp_path):
    def load(**env):
        product = Product(tmp_path, empty=True, env=env)
        command = [sys.executable, "-c", DUMP]
        return json.loads(subprocess.check_output(command, env=product.env, cwd=product.cwd))

    return load


def documented_variables():
    page = (ROOT / "docs/settings.md").read_text()
    return set(re.findall(r"^\| `([A-Z_]+)` \|", page, re.MULTILINE))


def test_the_manual_lists_exactly_the_variables_that_are_read():
    source = "".join(path.read_text() for path in (ROOT / "config/settings").glob("*.py"))
    read = set(re.findall(r'(?:read|environ\.get)\(\s*"([A-Z_]+)"', source))
    assert read - {"INVENTORY_PROCESS", "XDG_DATA_HOME"} == documented_variables()


def test_the_rate_limit_is_lifted_only_by_saying_so(settings_for):
    assert settings_for(MCP_RATE_LIMIT="off")["MCP_ENDPOINT"]["RATE_LIMIT"] is None
    assert settings_for(MCP_RATE_LIMIT="5/sec")["MCP_ENDPOINT"]["RATE_LIMIT"] == "5/sec"


def test_nothing_is_required_and_an_empty_value_counts_as_unset(settings_for, tmp_path):
    first = settings_for()
    assert first["DATABASES"]["default"]["NAME"] == str(tmp_path / "data/inventory.sqlite3")
    assert first["PUBLIC_URL"] == "http://127.0.0.1:8000"
    blank = dict.fromkeys(documented_variables() - {"INVENTORY_DATA_DIR", "ESA_API_URL"}, "")
    assert settings_for(**blank) == first
    assert (tmp_path / "data").stat().st_mode & 0o077 == 0


def test_processes_that_start_together_share_one_private_key(tmp_path):
    with ThreadPoolExecutor(16) as pool:
        [key] = set(pool.map(stored_secret, [tmp_path / "key"] * 16))
    assert len(key) >= 50
    assert [path.stat().st_mode & 0o777 for path in tmp_path.iterdir()] == [0o600]


def test_the_demo_ignores_everything_that_points_at_real_data(settings_for, tmp_path):
    demo = settings_for(
        INVENTORY_DEMO="1", DATABASE_URL=POSTGRES, REDIS_URL=REDIS, SECRET_KEY="the-real-key"
    )
    assert demo["DATABASES"]["default"]["NAME"] == str(tmp_path / "data/demo/inventory.sqlite3")
    for real in ("hunter2", REDIS, "the-real-key"):
        assert real not in json.dumps(demo)


def test_servers_get_a_pool_and_a_time_limit_and_commands_neither(settings_for):
    def database(**env):
        return settings_for(DATABASE_URL=POSTGRES, **env)["DATABASES"]["default"]

    server, command = database(), database(INVENTORY_PROCESS="command")
    assert (server["OPTIONS"]["pool"]["max_size"], server["STATEMENT_TIMEOUT"]) == (20, 30)
    assert (command["OPTIONS"].keys(), command["STATEMENT_TIMEOUT"]) == ({"connect_timeout"}, 0)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("HTTPS://Stock.Example.com:443/", "https://stock.example.com"),
        ("http://[::1]:8000", "http://[::1]:8000"),
        ("https://bücher.example", "https://xn--bcher-kva.example"),
    ],
)
def test_the_public_url_is_kept_as_a_browser_would_send_it(written, meant):
    assert origin(written) == meant


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("PUBLIC_URL", "stock.example.com"),
        ("PUBLIC_URL", "https://example.com/stock"),
        ("PUBLIC_URL", "https://example.com:port"),
        ("DATABASE_URL", "mysql://shop:hunter2@127.0.0.1:1/shop"),
        ("DATABASE_URL", "postgres://shop:hunter2@127.0.0.1:port/shop"),
        ("DATABASE_URL", "sqlite:///relative.sqlite3"),
        ("REDIS_URL", "127.0.0.1:1"),
        ("TIME_ZONE", "Tokyo"),
        ("TIME_ZONE", "Asia"),
        ("LANGUAGE_CODE", "jp"),
        ("COSTING", "lifo"),
        ("CURRENCY", "yen"),
        ("IMPORT_ENCODING", "japanese"),
        ("LOG_LEVEL", "loud"),
        ("BACKUP_DIR", "backups"),
        ("MCP_RATE_LIMIT", "600"),
        ("MCP_ALLOWED_ORIGINS", "https://app.example.com, app.example.org"),
        ("ESA_TEAMS", "acme.esa.io"),
        ("ESA_API_URL", "http://127.0.0.1:0/v1/"),
        ("INVENTORY_DATA_DIR", __file__),
    ],
)
def test_a_bad_setting_gets_one_line_that_names_it(tmp_path, name, value):
    done = Product(tmp_path, empty=True, env={name: value}).run("check", check=False)
    assert (done.returncode, done.stdout) == (1, "")
    [line] = done.stderr.splitlines()
    assert name in line
    assert "hunter2" not in line


def test_serve_reports_a_failed_system_check_in_one_line(tmp_path):
    (tmp_path / "own_settings.py").write_text(
        "from config.settings import *\nMCP_ENDPOINT['RATE_LIMIT'] = 'lots'"
    )
    product = Product(tmp_path, settings="own_settings", env={"PYTHONPATH": str(tmp_path)})
    [line] = product.run("serve", f"--port={product.port}", check=False).stderr.splitlines()
    assert "600/min" in line


def test_a_database_out_of_reach_gets_one_line(tmp_path):
    done = Product(tmp_path, env={"DATABASE_URL": POSTGRES}).run("migrate", check=False)
    [line] = done.stderr.splitlines()
    assert "Connection refused" in line
    assert "DATABASE_URL" in line


def test_the_deployment_checks_pass_with_an_https_address(tmp_path):
    product = Product(tmp_path, env={"PUBLIC_URL": "https://stock.example.com"})
    assert "no issues" in product.run("check", "--deploy", "--fail-level=WARNING").stdout


def test_a_sqlite_that_is_too_old_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))

    with pytest.raises(ImproperlyConfigured, match=r"3\.35 or later"):
        database(tmp_path, embedded=True, for_command=False)


def test_mail_is_set_by_one_url(settings_for):
    found = settings_for(EMAIL_URL="smtp+tls://a%40b:p%2Fw@127.0.0.1")
    names = ("HOST", "PORT", "HOST_USER", "HOST_PASSWORD", "USE_TLS")
    assert [found[f"EMAIL_{name}"] for name in names] == ["127.0.0.1", 587, "a@b", "p/w", True]


def test_sqlite_flushes_the_drives_cache_on_macos(tmp_path, django_db_blocker):
    databases = {"default": database(tmp_path, embedded=True, for_command=False)}
    connection = ConnectionHandler(databases)["default"]

    with django_db_blocker.unblock(), closing(connection), connection.cursor() as cursor:
        assert cursor.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize(
    ("query", "own"),
    [
        ("", {}),
        ("?ssl_ca_certs=/ca.pem", {"ssl_ca_certs": "/ca.pem"}),
        ("?ssl_check_hostname=false", {"ssl_check_hostname": False}),
    ],
)
def test_redis_over_tls_is_verified_unless_the_url_says_otherwise(settings_for, query, own):
    found = settings_for(REDIS_URL=f"rediss://127.0.0.1:1/0{query}")
    expected = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True} | own

    assert Connection(found["CELERY_BROKER_URL"]).ssl == expected
    for url in (found["CACHES"]["default"]["LOCATION"], found["MCP_ENDPOINT"]["RATE_LIMIT_STORE"]):
        options = ConnectionPool.from_url(url).connection_kwargs
        assert options.items() >= (expected | {"ssl_cert_reqs": "required"}).items()


@pytest.mark.parametrize(("stated", "meant"), [("", ("JPY", True)), ("usd", ("USD", False))])
def test_the_demo_assumes_yen(settings_for, stated, meant):
    found = settings_for(INVENTORY_DEMO="1", CURRENCY=stated)
    assert (found["CURRENCY"], found["CURRENCY_IS_ASSUMED"]) == meant
