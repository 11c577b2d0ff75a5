"""The Node programs of package.json, installed on first use."""

import json
import os
import shutil
import subprocess
from functools import cache
from pathlib import Path

HERE = Path(__file__).parent
MODULES = HERE / "node_modules"


@cache
def program(name):
    assert shutil.which("npm"), "These tests need Node 22 or newer on PATH."
    pins = json.loads((HERE / "package.json").read_text())["devDependencies"]
    if any(_installed_version(package) != version for package, version in pins.items()):
        flags = ["--no-audit", "--no-fund", "--no-package-lock", "--ignore-scripts"]
        subprocess.run(["npm", "install", *flags], cwd=HERE, check=True, timeout=600)
    return str(MODULES / ".bin" / name)


def _installed_version(package):
    manifest = MODULES / package / "package.json"
    return json.loads(manifest.read_text())["version"] if manifest.exists() else None


def inspector(server, token, *arguments, era):
    """Run the Inspector's CLI, with its own files kept in the product's scratch folder."""
    command = [program("mcp-inspector"), "--cli", server.mcp_url, "--stored-auth-only"]
    command += ["--protocol-era", era, "--header", f"Authorization: Bearer {token}", *arguments]
    scratch = {"HOME": str(server.product.folder), "MCP_INSPECTOR_SECRET_STORE": "memory"}
    return subprocess.run(
        command, env=os.environ | scratch, capture_output=True, text=True, timeout=120
    )
