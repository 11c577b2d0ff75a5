"""A PostgreSQL and a Redis that belong to one test module, which may therefore stop them."""

import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import redis

from tests.servers import free_port, wait_for


class _Service:
    user = None

    def __init__(self):
        self.port = free_port()
        self.process = None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="inventory-service-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.prepare()
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def start(self):
        self.process = self._spawn(self.command())
        wait_for(lambda: self.answers() or self.process.poll() is not None, self.url)
        assert self.process.poll() is None, (self.folder / "log").read_text()

    def stop(self):
        self.process.send_signal(self.abrupt_stop)
        self.process.wait(60)

    @contextmanager
    def stopped(self):
        self.stop()
        try:
            yield
        finally:
            self.start()

    def _spawn(self, command):
        with (self.folder / "log").open("a") as log:
            return subprocess.Popen(
                command, user=self.user, cwd=self.folder, stdout=log, stderr=log
            )


class PostgreSQL(_Service):
    # It refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    # "Immediate" shutdown: no checkpoint, so the next start recovers as from a crash.
    abrupt_stop = signal.SIGQUIT

    @property
    def url(self):
        return f"postgres://postgres@127.0.0.1:{self.port}/postgres"

    def prepare(self):
        options = ["--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8"]
        initdb = self._spawn([_program("initdb"), "--pgdata=data", "--no-sync", *options])
        assert initdb.wait() == 0, (self.folder / "log").read_text()

    def command(self):
        address = ["-h", "127.0.0.1", "-p", str(self.port), "-k", str(self.folder)]
        return [_program("postgres"), "-D", "data", *address, "-c", "fsync=off"]

    def answers(self):
        with suppress(psycopg.OperationalError), psycopg.connect(self.url):
            return True


class Redis(_Service):
    abrupt_stop = signal.SIGKILL

    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", str(self.port)]
        return [_program("redis-server"), *address, "--save", ""]

    def client(self):
        return redis.Redis.from_url(self.url)

    def answers(self):
        with suppress(redis.ConnectionError), self.client() as client:
            return client.ping()

    @contextmanager
    def frozen(self):
        """It takes connections and answers nothing, as across a broken network."""
        self.process.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            self.process.send_signal(signal.SIGCONT)


class RedisOverTLS(Redis):
    """Its certificate is self-signed, and for the name `localhost`."""

    @property
    def url(self):
        return f"rediss://localhost:{self.port}/0?ssl_ca_certs={self.folder}/redis.pem"

    def prepare(self):
        subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost"]
        key = ["-newkey", "rsa:2048", "-nodes", "-keyout", "redis.key", "-out", "redis.pem"]
        assert self._spawn(["openssl", "req", "-x509", *key, *subject]).wait() == 0

    def command(self):
        address = ["--bind", "127.0.0.1", "--port", "0", "--tls-port", str(self.port)]
        tls = ["--tls-cert-file", "redis.pem", "--tls-key-file", "redis.key"]
        return [_program("redis-server"), *address, *tls, "--tls-auth-clients", "no", "--save", ""]


class PgBouncer(_Service):
    """In transaction mode, before the database at this URL. It uses its sessions in turn."""

    user = PostgreSQL.user
    abrupt_stop = signal.SIGKILL

    def __init__(self, url):
        super().__init__()
        self.behind = urlsplit(url)

    @property
    def url(self):
        return f"postgres://{self.behind.username}@127.0.0.1:{self.port}{self.behind.path}"

    def prepare(self):
        behind = self.behind
        password = f"password={behind.password}" if behind.password else ""
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\n* = host={behind.hostname} port={behind.port or 5432} "
            f"user={behind.username} {password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4\n"
        )

    def command(self):
        return [shutil.which("pgbouncer") or "/usr/sbin/pgbouncer", "pgbouncer.ini"]

    answers = PostgreSQL.answers


def _program(name):
    # Debian keeps PostgreSQL's server programs off PATH.
    found = shutil.which(name) or max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), default="")
    return str(found) or pytest.skip(f"needs {name}")
