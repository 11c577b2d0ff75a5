import os
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.reuse.manual import examples
from tests.servers import ROOT, wait_for

HERE = Path(__file__).parent
# `.ci/run oldest` names an environment that has the oldest versions that the endpoint allows.
PYTHON = os.environ.get("PROJECT_PYTHON", sys.executable)
# The product's, and not the endpoint's.
NOT_INSTALLED = ["inventory", "environ", "granian", "openpyxl", "redis", "whitenoise"]

ON_POSTGRESQL = """
from urllib.parse import urlsplit

_url = urlsplit({url!r})
DATABASES["default"] |= {{
    "ENGINE": "django.db.backends.postgresql",
    "NAME": _url.path[1:] + "_cookbook",
    "USER": _url.username,
    "PASSWORD": _url.password,
    "HOST": _url.hostname,
    "PORT": _url.port,
}}
"""


class Project:
    """A copy of the cookbook, beside which only `mcp_endpoint` can be imported."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(HERE / "cookbook", folder)
        shutil.copytree(HERE / "inside", folder / "inside")
        (folder / "mcp_endpoint").symlink_to(ROOT / "mcp_endpoint")
        self.env = os.environ | {
            "DJANGO_SETTINGS_MODULE": "config.settings",
            "PYTHONPATH": str(folder),
        }
        self.uninstall(*NOT_INSTALLED)

    def uninstall(self, *modules):
        self.append("sitecustomize.py", f"import sys\nsys.modules |= dict.fromkeys({modules!r})")

    def append(self, path, code):
        with (self.folder / path).open("a", encoding="utf-8") as file:
            file.write(f"\n{code}\n")

    def add(self, additions):
        for path, code in additions.items():
            self.append(path, code)

    def follow(self, *sections):
        for section in sections:
            self.add(examples(section))

    def manage(self, *arguments):
        return self._run("manage.py", *arguments)

    def test(self, *paths):
        """Run tests in the project, on the kind of database that this run uses."""
        if (url := os.environ.get("DATABASE_URL", "")).startswith("postgres"):
            self.append("config/settings.py", ON_POSTGRESQL.format(url=url))
        self.append("pytest.ini", "[pytest]")
        self._run("-m", "pytest", "-q", "--tb=short", *paths)

    @contextmanager
    def runserver(self, port):
        def answers():
            assert server.poll() is None, log.read_text()
            with suppress(httpx2.TransportError):
                return httpx2.get(f"http://127.0.0.1:{port}/api/", trust_env=False)

        command = [PYTHON, "manage.py", "runserver", "--noreload", f"127.0.0.1:{port}"]
        log = self.folder / "runserver.log"
        with (
            log.open("w") as out,
            subprocess.Popen(
                command, cwd=self.folder, env=self.env, stdout=out, stderr=out
            ) as server,
        ):
            try:
                wait_for(answers, "runserver")
                yield
            finally:
                server.terminate()

    def _run(self, *arguments):
        done = subprocess.run(
            [PYTHON, *arguments],
            cwd=self.folder,
            env=self.env,
            capture_output=True,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout
