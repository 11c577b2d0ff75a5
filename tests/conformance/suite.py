"""Runs the official suite and reads its results."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

import yaml

from tests.conformance.programs import MODULES, program

_FOLDER = re.compile(r"(?:authorization-)?server-(?P<scenario>.+)-\d{4}-\d\d-\d\dT[\d-]+Z")


def required_scenarios(revision):
    listing = MODULES / f"@modelcontextprotocol/conformance/requirements/{revision}.yaml"
    return set(yaml.safe_load(listing.read_text())["server"])


def run_suite(*arguments):
    """{scenario: its checks}. The exit status says too little: any failure makes it 1."""
    with tempfile.TemporaryDirectory() as folder:
        command = [program("conformance"), *arguments, "--output-dir", folder]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        results = {
            _FOLDER.fullmatch(path.parent.name)["scenario"]: json.loads(path.read_text())
            for path in Path(folder).glob("*/checks.json")
        }
    assert results, done.stdout + done.stderr
    return results


def having(status, results):
    """{scenario: {check: its message}} for the checks that ended so."""
    found = {}
    for scenario, checks in results.items():
        for check in checks:
            if check["status"] == status:
                found.setdefault(scenario, {})[check["id"]] = check.get("errorMessage", "")
    return found
