"""Install into empty environments outside the checkout. Needs uv and a package index."""

import re
import subprocess
import tomllib
import zipfile

import httpx2
import pytest
from packaging.requirements import Requirement

from tests.servers import ROOT, Product

PACKAGES = ("config", "inventory", "mcp_endpoint")


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def install(requirement, folder):
    run("uv", "venv", "env", cwd=folder)
    pins = ROOT / "constraints.txt"
    run("uv", "pip", "install", "--python=env", "-c", pins, requirement, cwd=folder)
    return folder / "env"


def snapshot(folder):
    paths = (path for path in folder.rglob("*") if "__pycache__" not in path.parts)
    return {path: path.stat().st_mtime_ns for path in paths if path.is_file()}


def build(project, folder):
    """By way of the sdist, so that it too is shown to be whole."""
    run("uv", "build", "--out-dir", folder, project, cwd=folder)
    [wheel] = folder.glob("*.whl")
    return wheel


def packed_files(wheel):
    return {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}


def source_files(*packages):
    listing = run("git", "ls-files", "-co", "--exclude-standard", *packages, cwd=ROOT)
    return set(listing.splitlines()) - {"mcp_endpoint/pyproject.toml"}


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return build(ROOT, tmp_path_factory.mktemp("dist"))


def test_the_wheel_holds_every_source_file_and_nothing_else(wheel):
    assert packed_files(wheel) == source_files(*PACKAGES)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_installed_command_serves_the_demo(source, wheel, tmp_path):
    environment = install(wheel if source == "wheel" else f"git+{ROOT.as_uri()}", tmp_path)
    before = snapshot(environment)
    # Another project's folder: its own `config` must not be picked up.
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    (elsewhere / "config.py").write_text("raise SystemExit('the wrong config')")
    options = {
        "program": [str(environment / "bin/inventory-mcp")],
        "cwd": elsewhere,
        "env": {"INVENTORY_DATA_DIR": "", "XDG_DATA_HOME": str(tmp_path / "share")},
    }

    with Product(tmp_path, demo=True, **options) as product:
        server = product.serve()
        server.wait_until_healthy()
        with httpx2.Client(base_url=server.url, headers={"Accept-Language": "ja"}) as client:
            form = {
                "csrfmiddlewaretoken": client.get("/admin/login/").cookies["csrftoken"],
                "username": "manager",
                "password": server.demo_password("manager"),
            }
            home = client.post("/admin/login/?next=/admin/", data=form, follow_redirects=True)
            assert "在庫" in home.text
            assets = re.findall(r'"(/static/[^"]+)"', home.text + client.get("/api/v1/docs/").text)
            assert any(asset.startswith("/static/inventory/") for asset in assets)
            assert [asset for asset in assets if client.get(asset).status_code != 200] == []
        found = server.call(product.token("viewer"), "search_inventory", query="ぐんて")
        assert found["structuredContent"]["results"][0]["sku"] == "GLV-100"

    assert snapshot(environment) == before
    assert [path.name for path in elsewhere.iterdir()] == ["config.py"]
    assert (tmp_path / "share/inventory-mcp/demo/inventory.sqlite3").exists()


def test_the_endpoint_installs_and_serves_alone(tmp_path):
    wheel = build(ROOT / "mcp_endpoint", tmp_path)
    assert packed_files(wheel) == source_files("mcp_endpoint")
    environment = install(wheel, tmp_path)
    script = tmp_path / "project.py"
    script.write_text((ROOT / "tests/e2e/lone_project.py").read_text())
    assert run(environment / "bin/python", script, cwd=tmp_path).strip() == "editors"


def test_the_endpoint_allows_the_versions_that_the_product_is_tested_with():
    def project(folder):
        return tomllib.loads((folder / "pyproject.toml").read_text())["project"]

    whole, endpoint = project(ROOT), project(ROOT / "mcp_endpoint")
    assert endpoint["version"] == whole["version"]
    pins = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text()))
    for requirement in map(Requirement, endpoint["dependencies"]):
        assert pins[requirement.name] in requirement.specifier
