import json
import shutil

import nbformat
import numpy as np
import pytest

from tests.clones import answer_in_notebook, execute, pictures_in, replace_in, text_of
from tests.grading.downloads import write
from tests.instructor.courses import (
    HARNESS,
    HIDDEN,
    LESSON,
    ONLY_WHEN_SMALL,
    ROTATE,
    SOLUTION,
    STUB,
    contents,
    warpwise,
)
from tests.support import ROOT
from warpwise.course import book, stubs, withheld
from warpwise.course.catalog import entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.site.runtime import copy_course
from warpwise.tools import handout
from warpwise.viz.goals import goal_to_save
from warpwise.viz.painter.drawing import Image, Text
from warpwise.viz.painter.stored import restored, stored
from warpwise.viz.views.runs.puzzle import draw_goal

NOTEBOOK = "book/1_first_steps.ipynb"
SECRET_GAP = """\
    secret_array = cuda.shared.array(128, "float32")  # a secret comment
    t = cuda.threadIdx.x
    if i < a.size:
        secret_array[t] = a[i]
        out[(i + 1) % a.size] = secret_array[t]
"""


def make(course, name="out", keep_hidden=False):
    warnings = handout.make(course, course.parent / name, keep_hidden, report=lambda step: None)
    return course.parent / name, warnings


@pytest.fixture(scope="module")
def handed_out(started, tmp_path_factory):
    """From a course that has the word `secret` wherever an instructor may leave a solution."""
    course = shutil.copytree(started, tmp_path_factory.mktemp("secrets") / "course")
    replace_in(course / SOLUTION, "    if i < a.size:\n        out[(i + 1) % a.size] = a[i]\n", SECRET_GAP)
    replace_in(course / SOLUTION, "Each thread", "Each secret thread")
    replace_in(course / HIDDEN, "Further", "Secret")
    replace_in(course / HARNESS, "def cases", "# See my_try.py\ndef cases")
    replace_in(course / LESSON, "## 90", "<!-- A note on the\nsecret -->\n## 90")
    answer_in_notebook(course / NOTEBOOK, "rotate_kernel", "# secret")
    others = (
        STUB,
        "puzzles/90_rotate/my_try.py",
        "solutions/equivalents/90_rotate.toml",
        "grades.csv",
        "book/notes.md",
    )
    write(dict.fromkeys(others, "# secret") | {"book/images/figure.svg": "<svg/>"}, course)
    assert warpwise(course, "handout", "../out").returncode == 0
    return course.parent / "out"


@pytest.fixture
def copy(handed_out, tmp_path):
    return shutil.copytree(handed_out, tmp_path / "copy")


def test_neither_it_nor_what_its_site_gets_has_a_trace_of_a_solution(handed_out, tmp_path):
    copy_course(handed_out, tmp_path)
    borrowed = stubs.longest_gap(find(6)).strip().splitlines()[-1].strip()
    for files in contents(handed_out), contents(tmp_path):
        assert HARNESS in files and "puzzles/06_blocks/harness.py" in files
        for name, content in files.items():
            traces = b"secret", b"(i + 1) % a.size", b"solutions/", b"# gap"
            assert not any(trace in content.lower() for trace in traces), name
            assert borrowed.encode() not in content or name.endswith("harness.py"), name
    assert b"array_1" in contents(handed_out)["puzzles/90_rotate/given.json"]
    assert "book/images/figure.svg" in contents(handed_out)


def test_the_site_of_the_course_itself_has_what_it_borrows_and_no_hidden_case(course, tmp_path):
    copy_course(course, tmp_path / "site")
    files = contents(tmp_path / "site")
    assert {"solutions/06_blocks.py", "puzzles/06_blocks/harness.py", SOLUTION} <= files.keys()
    assert not {HIDDEN, STUB} & files.keys()


def test_its_notebook_draws_each_goal_and_checks_and_draws_answers(copy):
    answer_in_notebook(
        copy / NOTEBOOK, "rotate_kernel", f"{ROTATE}\nfrom warpwise import check\ncheck(90, rotate_kernel)"
    )
    notebook = nbformat.read(copy / NOTEBOOK, 4)
    more = "show(90, view='steps')", "hint(90, 3)", "check(90, rotate_kernel, profile=True)"
    notebook.cells += map(nbformat.v4.new_code_cell, more)
    outputs = execute(notebook, copy / "book")
    assert not [each for cell in outputs for each in cell if each.output_type == "error"]
    assert list(map(pictures_in, outputs))[:9] == [1, 0, 1, 0, 1, 0, 1, 0, 1]
    assert "unsolved" in text_of(outputs[1]) and "90 rotate      simulator: 4 cases" in text_of(outputs[5])
    assert "only this one picture" in text_of(outputs[8]) and "solution" not in text_of(outputs[9])


def test_its_commands_check_draw_and_reset(copy):
    stub = (copy / STUB).read_bytes()
    (copy / STUB).write_text(ROTATE.replace("i - 1 if", "i if"))
    assert "rotate: out[1]" in warpwise(copy, "check", 90).stdout
    assert warpwise(copy, "show", 90, "--view", "owners").returncode == 0
    assert warpwise(copy, "reset", 90).returncode == 0 and (copy / STUB).read_bytes() == stub
    for command in "solution 90", "check 6 --solution":
        result = warpwise(copy, *command.split())
        assert result.returncode == 2 and "is not in this copy" in result.stderr


def test_hidden_cases_are_left_out_unless_they_are_kept(course):
    for name, keep_hidden in ("without", False), ("with", True):
        folder, _ = make(course, name, keep_hidden)
        (folder / STUB).write_text(ONLY_WHEN_SMALL)
        assert warpwise(folder, "check", 90).returncode == int(keep_hidden)


def test_it_replaces_an_earlier_one_whole_but_never_anyones_work(course):
    folder, _ = make(course, keep_hidden=True)
    write({".git/HEAD": "kept"}, folder)
    make(course)
    assert not (folder / HIDDEN).exists() and (folder / ".git/HEAD").exists()
    (folder / STUB).write_text(ROTATE)
    before = contents(course.parent)
    for name, cause in ("out", r"kernel\.py has changed"), ("course", "is not from a handout"):
        with pytest.raises(CourseError, match=cause):
            make(course, name)
    assert contents(course.parent) == before


def test_init_inside_a_new_one_updates_a_students_copy(course, copy):
    (copy / STUB).write_text(ROTATE)
    replace_in(course / HARNESS, "Where does element 0 go?", "A better hint.")
    assert warpwise(make(course)[0], "init", copy).returncode == 0
    assert b"A better hint" in contents(copy)[HARNESS] and (copy / STUB).read_text() == ROTATE


def test_a_harness_gets_the_files_that_it_names(course):
    np.save(course / "puzzles/90_rotate/data.npy", np.float32([3, 1, 4, 1, 5, 9]))
    replace_in(course / HARNESS, "small(rng, 6)", "np.load(__file__.replace('harness.py', 'data.npy'))")
    assert "puzzles/90_rotate/data.npy" in contents(make(course)[0])


def test_a_harness_that_needs_a_file_which_is_left_out_is_refused(course):
    replace_in(
        course / HARNESS, "def cases", "open(__file__.replace('harness.py', 'kernel.py')).close()\ndef cases"
    )
    with pytest.raises(CourseError, match="does not work without the files that are left out"):
        make(course)


def test_a_lesson_that_quotes_a_solution_is_pointed_out(course):
    replace_in(course / LESSON, "## 90", "    if i < a.size:\n      out[(i+1) % a.size] = a[i]\n\n## 90")
    assert make(course)[1] == [f"{LESSON} quotes the solution of 90 rotate"]


def test_a_puzzle_that_no_lesson_places_is_pointed_out(course):
    replace_in(course / LESSON, "<!-- puzzle: rotate -->", "")
    assert make(course)[1] == ["no lesson places 90 rotate, so no notebook has it"]


@pytest.mark.parametrize(("version", "cause"), [(2, "newer Warpwise"), (1, "is damaged")])
def test_what_stands_in_for_a_solution_has_a_version(copy, version, cause):
    write({"puzzles/90_rotate/given.json": json.dumps({"version": version})}, copy)
    with pytest.raises(CourseError, match=cause):
        withheld.given(entries(copy)[-1])


@pytest.mark.parametrize("number", [1, 12, 25, 37])
def test_a_saved_goal_is_the_goal(number):
    drawing = draw_goal(find(number))
    again = restored(json.loads(json.dumps(stored(goal_to_save(find(number))))))
    assert [type(shape) for shape in again.shapes] == [type(shape) for shape in drawing.shapes]
    assert [each.text for each in again.each(Text)] == [each.text for each in drawing.each(Text)]
    for ours, theirs in zip(again.each(Image), drawing.each(Image), strict=True):
        np.testing.assert_allclose(ours.colours, theirs.colours, atol=0.001)


def test_a_host_functions_saved_goal_does_not_name_its_kernels():
    words = " ".join(each.text for each in goal_to_save(find(52)).each(Text))
    kernels = [function.name for function in stubs.solution(find(52)).family()][1:]
    assert kernels and "kernel_2" in words and not any(name in words.split() for name in kernels)


def test_a_comparison_of_speeds_gives_way_to_its_recorded_times():
    text = book.for_a_handout(ROOT / "book/text/2_shared_memory.md", ROOT)
    assert "compare_speed" not in text and "<!-- speed" not in text and "| Kernel | ms |" in text
