"""`python start.py update`, with real git, in a clone of a course that has one puzzle."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.clones import MAP, answer_in_notebook, replace_in, sources, write_tiny_course
from tests.support import ROOT, python
from warpwise.tools import authoring

CHAPTER, STUB = "book/1_first.ipynb", "puzzles/01_map/kernel.py"
pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")


def git(folder, *arguments):
    return subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True, text=True).stdout


def release(course):
    for change in authoring.pending(course):
        authoring.write(change)
    git(course, "add", "--all")
    git(course, "commit", "--message", "Release")


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """It has answers, and the course has since corrected its lesson and its stub."""
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "test")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "test@localhost")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "none"))
    course, clone = write_tiny_course(tmp_path / "course", with_package=True), tmp_path / "my clone"
    for name in ("start.py", ".gitignore"):
        shutil.copy(ROOT / name, course)
    git(course, "init")
    release(course)
    git(tmp_path, "clone", course, clone)
    answer_in_notebook(clone / CHAPTER, "map_kernel", MAP)
    (clone / STUB).write_text(MAP)
    replace_in(course / "book/text/1_first.md", "# 1 First", "# 1 First, corrected")
    replace_in(course / "solutions/01_map.py", "@cuda.jit", "# A kernel.\n@cuda.jit")
    replace_in(course / "start.py", "import sys\n", "import sys  # newer\n")
    release(course)
    return clone


def update(clone):
    return python("start.py", "update", cwd=clone, checkout=clone)


@pytest.mark.parametrize(
    "before",
    [
        [],
        [["commit", "--all", "--message", "Mine"]],
        [["fetch"], ["restore", "--source", "@{u}", "start.py"]],
    ],
    ids=["saved", "committed", "start.py fetched by hand"],
)
def test_a_clone_gets_the_new_lessons_and_keeps_its_answers(clone, before):
    for arguments in before:
        git(clone, *arguments)
    result = update(clone)
    assert result.returncode == 0, result.stderr
    assert (sources(clone / CHAPTER)[0], (clone / STUB).read_text()) == ("# 1 First, corrected", MAP)
    assert [each for each in sources(clone / CHAPTER) if "def map_kernel" in each] == [MAP]
    assert set(git(clone, "status", "--porcelain").splitlines()) <= {f" M {CHAPTER}", f" M {STUB}"}
    assert git(clone, "rev-list", "HEAD..@{u}") == ""


@pytest.mark.parametrize("is_committed", [False, True])
def test_an_edit_that_git_cannot_merge_leaves_everything_as_it_was(clone, is_committed):
    replace_in(clone / "book/text/1_first.md", "# 1 First", "# Mine")
    if is_committed:
        git(clone, "commit", "--message", "Mine", "book/text")

    def files():
        return {name: Path(clone, name).read_bytes() for name in git(clone, "ls-files").splitlines()}

    before = files()
    result = update(clone)
    assert result.returncode == 1 and "1_first.md" in result.stderr and "Traceback" not in result.stderr
    assert files() == before


def test_a_merge_of_the_students_own_is_not_undone(clone):
    git(clone, "commit", "--all", "--message", "Mine")
    git(clone, "switch", "--create", "notes")
    (clone / "notes.txt").write_text("first")
    git(clone, "add", "notes.txt")
    git(clone, "commit", "--message", "Notes")
    git(clone, "switch", "-")
    git(clone, "merge", "--no-ff", "--no-commit", "notes")
    (clone / "notes.txt").write_text("resolved")
    git(clone, "add", "notes.txt")
    assert "in the middle of a merge" in update(clone).stderr
    assert (clone / "notes.txt").read_text() == "resolved"
