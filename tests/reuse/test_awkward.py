import subprocess
import sys

from tests.reuse.project import HERE


def test_the_checks_inside_the_awkward_project_pass():
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "--tb=short"],
        cwd=HERE / "awkward",
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
