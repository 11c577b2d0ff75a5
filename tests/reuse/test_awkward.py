import subprocess

from tests.reuse.project import HERE, PYTHON


def test_the_checks_inside_the_awkward_project_pass():
    done = subprocess.run(
        [PYTHON, "-m", "pytest", "-q", "--tb=short"],
        cwd=HERE / "awkward",
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
