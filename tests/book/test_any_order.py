"""A student runs cells in any order, and makes slips. Each has to end well."""

import ast
import builtins
import re

import nbformat
import numpy as np
import pytest

from tests.clones import MAP, execute, generated, notebook_of, release_1_folder, text_of, write_fresh_answers
from tests.source.conftest import shell  # noqa: F401
from tests.support import thorough
from warpwise import hint, show
from warpwise.course import stubs
from warpwise.course.catalog import entries, find
from warpwise.judge.answer import capture_answer
from warpwise.source.function import fingerprint
from warpwise.source.scopes import bound, read
from warpwise.viz.painter.figure import Picture
from warpwise.workspace import progress

CHAPTERS = sorted({entry.chapter for entry in entries()})
IN_RELEASE_1 = sorted({entry.chapter for entry in entries() if entry.number <= 50})
# These lines take long, and assign nothing. The solution notebook's own test runs them.
SLOW = re.compile(r"^(assert check|show\(\d+\)|compare_speed\(|diagram\().*", re.MULTILINE)
CHECK = "from warpwise import check\ncheck(1, map_kernel)"


def code_of(text):
    return [cell.source for cell in nbformat.reads(text, 4).cells if cell.cell_type == "code"]


def for_each_case(entry, kernel):
    constants = {
        tuple(case.constants.items())
        for case in entry.puzzle.make_cases(entry.puzzle.cases, np.random.default_rng(0))
    }
    prints = [fingerprint(kernel.specialise(dict(each))) for each in sorted(constants, key=repr)]
    return re.sub(r" at 0x\w+", "", repr(prints))


@thorough
@pytest.mark.parametrize(
    ("chapter", "release"), [(each, "this") for each in CHAPTERS] + [(each, "1") for each in IN_RELEASE_1]
)
def test_no_other_cell_of_the_chapter_changes_an_answer(shell, tmp_path, monkeypatch, chapter, release):  # noqa: F811
    if release == "this":  # The solution notebook's own test renders the very same pictures.
        monkeypatch.setattr(Picture, "png", lambda picture: b"")
    name = f"solutions/{chapter}.ipynb"
    text = generated()[name] if release == "this" else (release_1_folder(tmp_path) / name).read_text("utf-8")
    cells = [SLOW.sub("", cell) for cell in code_of(text)]
    puzzles = {entry.kernel_name: entry for entry in entries() if entry.chapter == chapter}
    own_cells = {name: next(cell for cell in cells if f"def {name}(" in cell) for name in puzzles}
    expected = {}
    for cell in cells:
        shell.run_cell(cell, store_history=True).raise_error()
        for name in (name for name in puzzles if own_cells[name] is cell):
            expected[name] = for_each_case(puzzles[name], puzzles[name].puzzle.capture(shell.user_ns[name]))
    # Then back to the top, through every cell that assigns a name that some answer uses.
    used = {
        each
        for name in puzzles
        for function in puzzles[name].puzzle.capture(shell.user_ns[name]).family()
        for each in function.bindings
    }
    for cell in reversed(
        [cell for cell in cells if used.intersection(bound(ast.parse(shell.transform_cell(cell))))]
    ):
        shell.run_cell(cell, store_history=True)
        for name, entry in puzzles.items():
            assert for_each_case(entry, capture_answer(entry, shell.user_ns[name])) == expected[name], cell


def test_an_example_that_has_been_played_with_is_passed_over_too(shell):  # noqa: F811
    cells = code_of(generated()["book/7_hopper.ipynb"])
    example = next(cell for cell in cells if "MMA = ptx.Wgmma(128" in cell).partition("run = simulate")[0]
    for cell in (cells[0], stubs.solution_code(find(46)), example.replace("Wgmma(128", "Wgmma(64")):
        shell.run_cell(cell, store_history=True).raise_error()
    assert shell.user_ns["MMA"].n == 64
    assert capture_answer(find(46), shell.user_ns["wgmma_pipeline_kernel"]).bindings["MMA"].n == 8


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_each_cell_of_a_puzzle_imports_what_it_calls(chapter):
    cells = code_of(generated()[f"book/{chapter}.ipynb"])
    cells = [
        cell for cell in cells if re.search(r"^(check|show|hint)\(\d|^check_exercise", cell, re.MULTILINE)
    ]
    assert len(cells) >= 4 * sum(entry.chapter == chapter for entry in entries())
    for cell in cells:
        tree = ast.parse(cell)
        needed = read(tree, lambda function: False) - set(bound(tree)) - vars(builtins).keys()
        assert all(name.endswith("_kernel") or find(name).kernel_name == name for name in needed), cell


def test_slips_in_a_real_kernel_are_explained_in_a_line(tmp_path):
    folder = write_fresh_answers(tmp_path) / "book"
    interrupt = (
        "import signal, warpwise.puzzle as p\n"
        "stop = lambda a: signal.raise_signal(signal.SIGINT)\n"
        "check(p.Puzzle(reference=stop, cases=[p.Case(a=np.ones(1), block=1)]), map_kernel)"
    )
    misspelt = MAP.replace("map_kernel", "map_kernal")
    cells = {
        "from warpwise import show\nshow(1, map_kernel)": "Run the cell that defines it first",
        "simulate": "Run the chapter's first cell",
        misspelt + CHECK: "There is a `map_kernal`, but the kernel of 01 map is called `map_kernel`",
        f"import numpy as np\n{MAP}{CHECK}": "01 map      simulator",
        misspelt.replace("10", "11") + CHECK: "the verdict on an earlier `map_kernel`, not on `map_kernal`",
        interrupt: "",
    }
    outputs = execute(notebook_of(*cells), folder)
    assert [said for said, output in zip(cells.values(), outputs) if said not in text_of(output)] == []
    assert "Note" not in text_of(outputs[3])
    assert outputs[-1][0].traceback == ["The check was interrupted. Run the cell to start it again."]


@pytest.mark.parametrize(
    ("cells", "is_noted"),
    [
        ([MAP.replace("map_kernel", "mapkernel"), CHECK], True),
        ([MAP.replace("map_kernel", "add_ten") + CHECK], True),
        ([MAP.replace("map_kernel", "add_ten"), CHECK], False),
        ([MAP.replace("map_kernel", "zip_kernel") + f"{CHECK}\ncheck(2, zip_kernel)"], False),
        ([MAP.replace("map_kernel", "mapkernel"), MAP, CHECK], False),
    ],
    ids=["misspelt", "renamed", "an example", "another puzzle", "mended"],
)
def test_a_verdict_says_if_it_is_on_an_old_kernel(shell, capsys, cells, is_noted):  # noqa: F811
    for cell in (MAP, *cells):
        shell.run_cell(cell, store_history=True).raise_error()
    assert ("an earlier `map_kernel`" in capsys.readouterr().out) == is_noted


def test_a_stub_stays_unsolved_when_another_cell_has_used_a_name_of_its_gap(shell, capsys):  # noqa: F811
    for cell in ("total = 2048", stubs.stub_cell(find(44))):
        shell.run_cell(cell, store_history=True).raise_error()
    assert "44 wgmma_types: unsolved" in capsys.readouterr().out


def test_the_welcomes_example_is_no_progress(tmp_path, monkeypatch):
    monkeypatch.delenv(progress.OFF)
    example = code_of(generated()["book/0_welcome.ipynb"])[0].replace("+ 1\n", "+ 10\n")
    (output,) = execute(notebook_of(example), write_fresh_answers(tmp_path) / "book")
    assert "01 map      simulator" in text_of(output)
    assert progress.read(tmp_path) == {}


def test_show_says_that_it_needs_the_puzzle(shell):  # noqa: F811
    shell.run_cell(MAP + MAP.replace("map_kernel", "mine"), store_history=True)
    with pytest.raises(ValueError, match=r"needs its puzzle before it, as in `show\(1, map_kernel\)`"):
        show(shell.user_ns["map_kernel"])
    with pytest.raises(ValueError, match=r"`simulate\(mine, grid, block, …\).show\(\)`"):
        show(shell.user_ns["mine"])


def test_the_last_hint_leads_to_the_solution(shell, capsys):  # noqa: F811
    hint(3, 2)
    assert "solution" not in capsys.readouterr().out
    hint(3, 3)
    shell.run_cell(capsys.readouterr().out.rpartition(": ")[2]).raise_error()
    assert stubs.solution_code(find(3)) in capsys.readouterr().out
