import pytest

from spectt.project import Project


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path / "survey.spectt", create=True) as opened:
        yield opened
