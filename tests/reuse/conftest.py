import pytest

from tests.reuse.project import Project

collect_ignore = ["awkward", "cookbook", "inside"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "cookbook")
