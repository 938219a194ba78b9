"""Every command, for a puzzle whose answer is a host function: from a file, and from a notebook."""

import json
from pathlib import Path

import nbformat
import pytest

from tests.clones import answer_in_notebook, execute, notebook_of, sources, text_of
from tests.puzzles.answers import edited
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.workspace import progress
from warpwise.workspace.watching import Watched

NOTEBOOK, SCRIPT = Path("book/9_whole_programs.ipynb"), Path("puzzles/55_overlap/kernel.py")
RIGHT = stubs.solution_code(find(55))
RACY = edited(55, "previous.wait(stream)", "pass")
OWN_TEST = "print(overlap(np.ones(4, np.float32)))\n"


@pytest.fixture(params=["file", "notebook"])
def save(request, clone):
    def save(source):
        if request.param == "file":
            SCRIPT.write_text(source, encoding="utf-8")
            return SCRIPT
        answer_in_notebook(NOTEBOOK, "overlap", f"{source}\ncheck(55, overlap)")
        return NOTEBOOK

    return save


def test_check_records_a_failure_and_then_a_pass(warpwise, save, clone):
    assert "unsolved" in warpwise("check", 55).out and progress.read(clone) == {}
    save(RACY)
    result = warpwise("check", "overlap", "--json")
    (finding,) = json.loads(result.out)["findings"]
    assert (result.code, finding["kind"], progress.read(clone)) == (1, "race", {"overlap": "started"})
    save(RIGHT + OWN_TEST)  # whose own call finds no GPU
    result = warpwise("check", 55)
    assert (result.code, result.err, progress.read(clone)) == (0, "", {"overlap": "solved"})


def test_show_draws_the_call_or_one_launch(warpwise, save):
    save(RACY)
    for name, options in {"call.svg": [], "launch.svg": ["--launch", 2]}.items():
        assert warpwise("show", 55, "-o", name, *options).code == 0
    assert Path("call.svg").read_bytes() != Path("launch.svg").read_bytes()
    result = warpwise("show", 55, "--launch", 9)
    assert result.code == 2 and "there is no launch 9: they run from 1 to 2" in result.err


def test_a_launch_is_refused_for_a_kernel(warpwise):
    result = warpwise("show", 1, "--launch", 1)
    assert result.code == 2 and "host function" in result.err


def test_watch_sees_an_edit_to_a_kernel_alone(clone):
    answer_in_notebook(NOTEBOOK, "overlap", RIGHT)
    watched = Watched(NOTEBOOK)
    answer_in_notebook(NOTEBOOK, "overlap", f"# Only a comment\n{RIGHT}")
    assert watched.changed(NOTEBOOK) == []
    answer_in_notebook(NOTEBOOK, "overlap", edited(55, "a[i] - (", "a[i] + ("))
    (answer,) = watched.changed(NOTEBOOK)
    assert answer.check("simulate").findings[0].kind == "wrong-result"


def test_reset_puts_the_stub_back_and_keeps_the_answer(warpwise, save, clone):
    path = save(RIGHT)
    assert warpwise("check", 55, "--cpu").code == 0 and warpwise("reset", 55).code == 0
    assert "unsolved" in warpwise("check", 55).out and progress.read(clone) == {}
    assert "previous.wait" in path.with_stem(f"{path.stem}.backup1").read_text(encoding="utf-8")
    assert stubs.stub_cell(find(55)) in sources(NOTEBOOK)


def test_grade_takes_files_and_notebooks(warpwise, clone):
    folder = clone / "class"
    folder.mkdir()
    # The second answer gives `THREADS` a value that would be too large for the first.
    second = edited(51, "THREADS = 256", "THREADS = 2048", "[blocks, THREADS]", "[8 * blocks, 256]")
    (folder / "both.py").write_text(RIGHT + second, encoding="utf-8")
    (folder / "endless.py").write_text("def overlap(a):\n    while True:\n        a = a\n", encoding="utf-8")
    nbformat.write(notebook_of("%load_ext warpwise", RACY, OWN_TEST), folder / "racy.ipynb")
    assert warpwise("grade", folder, 51, 55).code == 0
    graded = json.loads(Path("grades.json").read_bytes())["submissions"]
    assert [[mark["status"] for mark in each["puzzles"]] for each in graded] == [
        ["passed", "passed"],
        ["missing", "failed"],
        ["missing", "failed"],
    ]


def test_an_answer_can_import_its_kernels_from_a_file_beside_it(warpwise):
    kernels, _, function = RIGHT.partition("def overlap")
    Path("my_kernels.py").write_text(kernels, encoding="utf-8")
    Path("mine.py").write_text(f"from my_kernels import *\ndef overlap{function}", encoding="utf-8")
    Path("outer.py").write_text("from mine import *\n", encoding="utf-8")
    assert [warpwise("check", 55, name, "--cpu").code for name in ("mine.py", "outer.py")] == [0, 0]


def test_a_profile_has_the_copies_each_kind_of_launch_and_the_slowest_kernel(warpwise):
    profile = json.loads(warpwise("check", 54, "--solution", "--cpu", "--profile", "--json").out)["profile"]
    assert profile["program"]["bytes"] == dict.fromkeys(["to the device", "to the host"], 301 * 514 * 4)
    (launches,) = profile["program"]["launches"]
    assert (launches["kernel"], launches["count"]) == ("heat_step", 5)
    assert profile["program"]["seconds"] == pytest.approx(5 * profile["seconds"])


def test_list_tells_of_the_two_tracks(warpwise):
    printed = warpwise("list").out
    assert printed.index("8 Capstones") < printed.index("9 Whole programs") < printed.index("10 Training")
    assert "Two tracks. Chapters 1 to 4 come first." in printed


def test_in_a_notebook_it_is_called_checked_and_drawn_with_no_gpu(clone):
    setup = "%load_ext warpwise\nfrom warpwise import check, show"
    # Another puzzle's cell then reuses a name, and the answer is checked as it was written.
    rival = stubs.solution_code(find(51)).replace("THREADS = 256", "THREADS = 2048")
    cells = [setup, RIGHT + OWN_TEST, rival, "check(55, overlap, profile=True);", "show(55, overlap);"]
    _, called, _, checked, drawn = execute(notebook_of(*cells), clone / "book")
    assert text_of(called) == "[1. 0. 0. 0.]\n"
    assert "55 overlap      simulator" in text_of(checked) and "copies to the device" in text_of(checked)
    assert "55 overlap: what the function did" in text_of(drawn)
    assert progress.read(clone) == {"overlap": "solved"}
