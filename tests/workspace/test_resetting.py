"""`warpwise reset`. What it does while a notebook is open is tested in `tests/lab`."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import nbformat
import pytest

from tests.clones import MAP, answer_in_notebook, sources
from tests.support import python
from warpwise import reset
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.diagnostics.errors import CourseError
from warpwise.workspace import progress

STUB = Path("puzzles/01_map/kernel.py")
NOTEBOOK = Path("book/1_threads.ipynb")
ZIP = stubs.solution_code(find("zip"))


def test_reset_puts_back_one_stub_and_keeps_backups(warpwise, clone):
    fresh, stub = sources(NOTEBOOK), STUB.read_bytes()
    answer_in_notebook(NOTEBOOK, "map_kernel", MAP)
    other = answer_in_notebook(NOTEBOOK, "zip_kernel", ZIP)
    STUB.write_text(MAP)
    before = NOTEBOOK.read_bytes()
    warpwise("check", 1, 2)
    assert "do not reload" in warpwise("reset", "map").out
    fresh[other - 1] = ZIP
    assert (sources(NOTEBOOK), STUB.read_bytes()) == (fresh, stub)
    nbformat.validate(nbformat.read(NOTEBOOK, 4))
    assert NOTEBOOK.with_suffix(".backup1.ipynb").read_bytes() == before
    assert progress.read(clone) == {"zip": "solved"}

    STUB.write_text("# second try")
    warpwise("reset", 1)
    assert [STUB.with_suffix(f".backup{n}.py").read_text() for n in (1, 2)] == [MAP, "# second try"]
    assert "the stub already" in warpwise("reset", 1).out
    assert len(list(clone.rglob("*.backup*"))) == 3


@pytest.mark.parametrize("cell", ["", "def map_kernel(:", "def mine(): pass\ncheck(1, mine)", MAP + ZIP])
def test_reset_copes_with_a_cell_that_is_emptied_broken_renamed_or_shared(warpwise, cell):
    answer_in_notebook(NOTEBOOK, "zip_kernel", "")
    answer_in_notebook(NOTEBOOK, "map_kernel", cell)
    assert warpwise("reset", 1).code == 0
    nbformat.validate(nbformat.read(NOTEBOOK, 4))
    assert "unsolved" in warpwise("check", 1, NOTEBOOK).out
    assert (warpwise("check", 2, NOTEBOOK).code == 0) == (ZIP in cell)


def test_reset_changes_nothing_if_it_cannot_do_it_all(warpwise):
    STUB.write_text(MAP)
    assert warpwise("reset", 1, 999).code == 2
    NOTEBOOK.write_text("{")
    assert "not a valid notebook" in warpwise("reset", 1).err
    assert (STUB.read_text(), NOTEBOOK.read_text()) == (MAP, "{")


def test_two_resets_at_once_both_take_effect(clone):
    fresh, document = sources(NOTEBOOK), json.loads(NOTEBOOK.read_bytes())
    cell = next(cell for cell in document["cells"] if cell["cell_type"] == "code")
    cell["outputs"] = [
        {"output_type": "stream", "name": "stdout", "text": ["0\n"] * 500_000}
    ]  # slow to write
    NOTEBOOK.write_text(json.dumps(document))
    answer_in_notebook(NOTEBOOK, "map_kernel", MAP)
    answer_in_notebook(NOTEBOOK, "zip_kernel", ZIP)
    with ThreadPoolExecutor() as pool:
        results = list(pool.map(lambda number: python("-m", "warpwise", "reset", number, cwd=clone), (1, 2)))
    assert [result.returncode for result in results] == [0, 0]
    assert sources(NOTEBOOK) == fresh
    assert {MAP, ZIP} <= set(sources(NOTEBOOK.with_suffix(".backup1.ipynb")))


def test_the_function_is_for_a_notebook():
    with pytest.raises(CourseError, match="In a terminal, run `warpwise reset 3`"):
        reset(3)
