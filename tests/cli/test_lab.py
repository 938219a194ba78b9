import os
import shutil
import sys
import sysconfig
from pathlib import Path
from types import SimpleNamespace

import pytest

from warpwise.course.catalog import entries
from warpwise.judge.verdict import Verdict
from warpwise.workspace import progress


@pytest.fixture
def lab(warpwise, monkeypatch):
    """Runs `warpwise lab`, and returns what JupyterLab would have been started with."""
    started = []
    launcher = SimpleNamespace(main=lambda: started.append((Path.cwd(), sys.argv, os.environ["PATH"])))
    monkeypatch.setitem(sys.modules, "jupyterlab.labapp", launcher)
    monkeypatch.setenv("PATH", "elsewhere")

    def run(*arguments):
        assert warpwise("lab", *arguments).code == 0
        folder, flags, path = started.pop()
        return SimpleNamespace(folder=folder, flags=flags, path=path, page=flags[1].rpartition("/tree/")[2])

    return run


def test_a_newcomer_gets_the_welcome(lab):
    shutil.copy("book/0_welcome.ipynb", "book/0_welcome-Copy1.ipynb")
    assert lab().page == "book/0_welcome.ipynb"


def test_others_get_the_chapter_of_the_first_unsolved_puzzle(lab, clone):
    first = [entry for entry in entries() if entry.chapter == entries()[0].chapter]
    for solved, upcoming in [(first[:1], first[1]), (first, entries()[len(first)])]:
        for entry in solved:
            progress.record(Verdict(entry), clone)
        assert lab().page == f"book/{upcoming.chapter}.ipynb"


def test_a_damaged_notebook_does_not_keep_the_lab_shut(lab, clone):
    page = f"book/{entries()[0].chapter}.ipynb"
    (clone / page).write_text("{")
    progress.record(Verdict(entries()[0]), clone)
    assert lab().page == page


def test_the_lab_starts_at_the_top_of_the_clone_with_the_flags_and_the_command(lab, clone, monkeypatch):
    monkeypatch.chdir("puzzles")
    started = lab("--no-browser", "--port", "9999")
    assert started.folder == clone.resolve()
    assert started.flags[-3:] == ["--no-browser", "--port", "9999"]
    assert started.path.split(os.pathsep) == [sysconfig.get_path("scripts"), "elsewhere"]


def test_without_notebooks_it_says_how_to_get_them(warpwise, clone):
    for notebook in clone.glob("book/*.ipynb"):
        notebook.unlink()
    result = warpwise("lab")
    assert result.code == 2 and "warpwise init" in result.err
