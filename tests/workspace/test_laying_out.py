"""`init`."""

import functools
import shutil
from pathlib import Path

import nbformat
import pytest

from tests.clones import MAP, answer_in_notebook, generated, notebook_of, release_1_folder, sources
from tests.support import ROOT
from warpwise.course import book, stamps
from warpwise.course.catalog import course_root
from warpwise.workspace import laying_out, progress

STUB = Path("puzzles/01_map/kernel.py")
NOTEBOOK = Path("book/1_threads.ipynb")


@pytest.fixture
def init(warpwise, monkeypatch, tmp_path_factory):
    """Runs `init` on one folder, with a course that is built only once."""
    files = generated()
    monkeypatch.setattr(book, "generated", lambda root: files)
    run = functools.partial(warpwise, "init", folder := tmp_path_factory.mktemp("home") / "mon cours é")
    run.folder = folder
    return run


def test_init_makes_a_folder_to_work_in(init, warpwise, monkeypatch):
    assert init().code == 0
    monkeypatch.chdir(init.folder)
    assert all(Path(name).exists() for name in (NOTEBOOK, "book/text/1_threads.md", "solutions/01_map.py"))
    STUB.write_text(MAP)
    assert warpwise("check", 1).code == 0
    assert progress.read(init.folder) == {"map": "solved"}


def test_init_again_adds_and_updates_but_keeps_every_edit(init, monkeypatch):
    init()
    (init.folder / STUB).write_text(MAP)
    answer_in_notebook(init.folder / NOTEBOOK, "map_kernel", MAP)
    edited = (init.folder / NOTEBOOK).read_bytes()
    changed = {
        STUB.as_posix(): b"new",
        "puzzles/02_zip/kernel.py": b"new",
        "puzzles/99_more/kernel.py": b"new",
    }
    release = laying_out.course_files(course_root()) | changed
    monkeypatch.setattr(laying_out, "course_files", lambda root: release)
    lines = init().out.splitlines()
    assert lines[0].endswith("1 file added, 1 updated, 2 kept with your edits.")
    assert lines[2] == f"  {STUB.as_posix()}"
    assert [(init.folder / name).read_text() for name in changed] == [MAP, "new", "new"]
    assert (init.folder / NOTEBOOK).read_bytes() == edited
    assert "0 files added, 0 updated, 2 kept" in init().out


@pytest.mark.parametrize(
    ("record", "tally"), [("version 1", "2 updated, 0 kept"), ("damaged", "0 updated, 2 kept")]
)
def test_init_replaces_only_what_its_record_proves_unedited(init, record, tally):
    init()
    (init.folder / STUB).write_text("# an earlier stub\n")
    (init.folder / NOTEBOOK).write_text('{"cells": [{"source": ["# an earlier lesson"], "outputs": []}]}')
    shutil.copy(ROOT / "tests/data/state/1/files.json", init.folder / ".warpwise")
    if record == "damaged":
        (init.folder / ".warpwise/files.json").write_text("{")
    assert tally in init().out


def test_init_names_what_is_in_its_way(init):
    init.folder.write_text("mine")
    result = init()
    assert result.code == 2 and "is a file" in result.err and init.folder.read_text() == "mine"


def test_a_corrected_lesson_reaches_a_chapter_that_has_an_answer(init, monkeypatch):
    today = book.generated(ROOT)
    earlier = nbformat.reads(today[NOTEBOOK.as_posix()], 4)
    earlier.cells[0].source = earlier.cells[0].source.replace("GPU", "GUP")
    earlier.metadata.update(stamps.stamp(stamps.digests_of(earlier)))
    with monkeypatch.context() as patch:
        patch.setattr(book, "generated", lambda root: today | {NOTEBOOK.as_posix(): nbformat.writes(earlier)})
        init()
    chapter = init.folder / NOTEBOOK
    number = answer_in_notebook(chapter, "map_kernel", MAP)
    before = chapter.read_bytes()
    assert "the old file is 1_threads.backup1.ipynb" in init().out
    expected = [cell.source for cell in nbformat.reads(today[NOTEBOOK.as_posix()], 4).cells]
    expected[number - 1] = MAP
    assert sources(chapter) == expected
    assert chapter.with_suffix(".backup1.ipynb").read_bytes() == before


@pytest.mark.parametrize("has_record", [True, False], ids=["from init", "as in a clone"])
def test_a_folder_from_release_1_is_brought_up_to_date_with_all_its_work(
    init, warpwise, monkeypatch, has_record
):
    monkeypatch.chdir(release_1_folder(init.folder))
    if not has_record:
        Path(".warpwise/files.json").unlink()
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    before |= {Path(new): before[Path(old)] for old, new in stamps.RENAMED.items() if Path(old) in before}
    assert init().code == 0

    own_cells = 0
    for name, text in generated().items():
        path = Path(name)
        if path.suffix == ".py":
            assert path.read_bytes() == (before[path] if "12_" in name else text.encode())
        elif path in before:
            old, new, fresh = (nbformat.reads(each, 4) for each in (before[path], path.read_bytes(), text))
            nbformat.validate(new)
            handed_out = stamps.handed_out(old, name)
            own = [cell for cell in old.cells if stamps.cell_digest(cell.source) not in handed_out]
            courses = {cell.source for cell in fresh.cells}
            kept = [cell for cell in new.cells if cell.source not in courses]
            assert [cell | {"id": ""} for cell in kept] == [cell | {"id": ""} for cell in own]
            prose = [cell.source for cell in fresh.cells if cell.cell_type == "markdown"]
            assert [each for each in sources(path) if each in prose] == prose
            assert sum(each.count("_kernel(out") for each in sources(path)) == text.count("_kernel(out")
            assert path.with_suffix(".backup1.ipynb").exists() == bool(own)
            own_cells += len(own)
    assert own_cells == 10
    assert Path(".warpwise/progress.json").read_bytes() == before[Path(".warpwise/progress.json")]
    checked = warpwise("check", 1, 2, 3, 4, 12, 22, "--cpu").out.splitlines()
    assert "".join(line[0] for line in checked if line[:1] in tuple("✓✗○")) == "✓✓✗○✓✓"
    assert "0 files added, 0 updated, 4 kept" in init().out


@pytest.mark.parametrize("is_pulled", [False, True], ids=["from init", "a clone has the new name too"])
def test_work_in_the_last_notebook_follows_it_to_its_new_name(init, is_pulled):
    old, new = (release_1_folder(init.folder) / f"book/{number}_onward.ipynb" for number in (9, 11))
    notebook = nbformat.read(old, 4)
    notebook.cells.append(nbformat.v4.new_code_cell("mine = 1"))
    nbformat.write(notebook, old)
    if is_pulled:
        new.write_text(generated()["book/11_onward.ipynb"], encoding="utf-8")
    assert init().code == 0
    fresh = [cell.source for cell in nbformat.reads(generated()["book/11_onward.ipynb"], 4).cells]
    assert sources(new) == [*fresh, "mine = 1"]
    assert not old.exists() and not (init.folder / "book/text/9_onward.md").exists()


def test_work_under_both_names_is_all_kept(init):
    old, new = (release_1_folder(init.folder) / f"book/{number}_onward.ipynb" for number in (9, 11))
    before = old.read_bytes()
    nbformat.write(notebook_of("mine = 2"), new)
    assert init().code == 0
    assert old.read_bytes() == before and "mine = 2" in sources(new)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"cells": [', "cut short"),
        ('{"cells": [], "metadata": {"warpwise": {"version": 2}}}', "newer Warpwise"),
    ],
)
def test_a_notebook_that_cannot_be_merged_is_left_as_it_is(init, content, cause):
    init()
    (init.folder / NOTEBOOK).write_text(content)
    assert cause in init().out
    assert (init.folder / NOTEBOOK).read_text() == content


def test_an_open_notebook_is_left_for_the_next_update(init, monkeypatch):
    chapter = release_1_folder(init.folder) / NOTEBOOK
    before = chapter.read_bytes()
    with monkeypatch.context() as patch:
        patch.setattr(laying_out, "is_open", lambda path: path == chapter)
        assert f"stop Jupyter, and run this again.\n  {NOTEBOOK.as_posix()}" in init().out
    assert chapter.read_bytes() == before
    assert "the old file is 1_threads.backup1.ipynb" in init().out
