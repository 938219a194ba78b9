import re

import nbformat
import pytest

from tests import profiles
from tests.clones import execute, generated, pictures_in, replace_in, text_of, write_tiny_course
from tests.support import ROOT, run_module, thorough
from warpwise.course.catalog import entries
from warpwise.course.chapters import lessons
from warpwise.tools import authoring

CHAPTERS = [lesson.stem for lesson in lessons(ROOT)]
WITH_PUZZLES = sorted({entry.chapter for entry in entries() if entry.chapter})


def speed_cells(notebook):
    return [cell for cell in notebook.cells if re.search(r"^compare_speed\(", cell.source, re.MULTILINE)]


def nbval(notebook, checkout=ROOT, **environment):
    options = ["--nbval-lax", "--nbval-current-env", "-q", "-p", "no:cacheprovider"]
    return run_module(
        "pytest", *options, notebook, cwd=checkout, checkout=checkout, timeout=900, **environment
    )


@pytest.mark.parametrize("chapter", WITH_PUZZLES)
def test_the_solution_notebook_passes_nbval(chapter, profiles_folder):
    notebook = ROOT / "solutions" / f"{chapter}.ipynb"
    result = nbval(notebook, **profiles.saving_to(profiles_folder, chapter))
    assert result.returncode == 0, result.stdout + result.stderr
    if speed_cells(nbformat.reads(generated()[f"solutions/{chapter}.ipynb"], 4)):
        assert profiles.path_of(profiles_folder, chapter).exists()


def test_a_broken_solution_makes_nbval_fail(tmp_path):
    course = write_tiny_course(tmp_path, with_package=True)
    replace_in(course / "solutions/01_map.py", "a[i] + 10", "a[i] + 11")
    for change in authoring.pending(course):
        authoring.write(change)
    result = nbval(course / "solutions/1_first.ipynb", course)
    assert result.returncode == 1
    assert "AssertionError" in result.stdout and "1 failed, 2 passed" in result.stdout


@pytest.mark.parametrize("entry", entries(), ids=lambda entry: entry.slug)
def test_the_solution_notebook_asserts_the_verdict(entry):
    text = generated()[f"solutions/{entry.chapter}.ipynb"]
    assert f"assert check({entry.number}, {entry.kernel_name}).passed" in text


@thorough
@pytest.mark.parametrize("chapter", CHAPTERS)
def test_the_unsolved_notebook_runs_from_top_to_bottom(chapter, tmp_path, profiles_folder):
    notebook = nbformat.reads(generated()[f"book/{chapter}.ipynb"], 4)
    # These take longest, and the solution notebook runs the very same cells.
    speeds = speed_cells(notebook)
    if speeds:
        solved = nbformat.reads(generated()[f"solutions/{chapter}.ipynb"], 4)
        assert {cell.source for cell in speeds} <= {cell.source for cell in solved.cells}
        notebook.cells = [cell for cell in notebook.cells if cell not in speeds[1:]]
        if (saved := profiles.path_of(profiles_folder, chapter)).exists():
            loading = nbformat.v4.new_code_cell(profiles.cell_that_loads(saved))
            notebook.cells.insert(notebook.cells.index(speeds[0]), loading)
    outputs = [output for cell in execute(notebook, tmp_path) for output in cell]
    assert [each for each in outputs if each.output_type == "error" or each.get("name") == "stderr"] == []
    puzzles = [entry for entry in entries() if entry.chapter == chapter]
    assert pictures_in(outputs) >= 2 * len(puzzles)
    for entry in puzzles:
        assert f" {entry.title}: {'' if entry.puzzle.starter_finding else 'unsolved'}" in text_of(outputs)


def test_generated_notebooks_are_valid_and_hold_no_output():
    for name, text in generated().items():
        if name.endswith(".ipynb"):
            notebook = nbformat.reads(text, 4)
            nbformat.validate(notebook)
            assert not any(cell.get("outputs") for cell in notebook.cells), name
