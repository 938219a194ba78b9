"""These tests go through the commands, in a course that `dev new` has started."""

import shutil

import pytest

from tests.instructor.courses import warpwise


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    home = tmp_path_factory.mktemp("started")
    assert warpwise(home, "dev", "new", "course").returncode == 0
    return home / "course"


@pytest.fixture
def course(started, tmp_path):
    return shutil.copytree(started, tmp_path / "course")
