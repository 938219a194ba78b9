import json
import shutil

import numpy as np
import pytest

from tests.clones import replace_in
from tests.grading.downloads import rows_in, write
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
from warpwise.course import book, settings, stubs
from warpwise.course.catalog import entries
from warpwise.diagnostics.errors import CourseError
from warpwise.judge.checking import check_answer
from warpwise.puzzle.mistakes import PuzzleError
from warpwise.tools import authoring, new_course


def check(course, text, puzzle=-1):
    entry = entries(course)[puzzle]
    return check_answer(entry, lambda: stubs.load(entry, text, "answer.py"), "simulate")


def test_a_new_course_is_built_and_sound_from_any_of_its_folders(started):
    assert authoring.pending(started) == []
    result = warpwise(started / "book", "dev", "check")
    assert result.returncode == 0 and "✓ 06 blocks\n✓ 90 rotate, with its hidden cases\n" in result.stdout


def test_a_new_course_replaces_nothing(course):
    before = contents(course)
    with pytest.raises(CourseError, match="is not empty"):
        new_course.start(course)
    assert contents(course) == before


@pytest.mark.parametrize(
    ("folder", "command", "cause"),
    [
        ("..", "dev build", "no course of your own here"),
        ("..", "init course", "holds another course"),
        (".", "init ../copy", "warpwise handout"),
        (".", "check 12", "has 6, 90"),
    ],
)
def test_a_command_in_the_wrong_place_says_so_and_writes_nothing(course, folder, command, cause):
    before = contents(course.parent)
    result = warpwise(course / folder, *command.split())
    assert result.returncode == 2 and cause in result.stderr and contents(course.parent) == before


def test_its_own_puzzle_of_the_same_name_takes_the_place_of_ours(course):
    shutil.copytree(course / "puzzles/90_rotate", course / "puzzles/101_blocks")
    assert [(entry.slug, entry.is_borrowed) for entry in entries(course)] == [
        ("90_rotate", False),
        ("101_blocks", False),
    ]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("06_mine", "shares its number or its name with Warpwise's 06 blocks"),
        ("7_Mine", "name it like 90_rotate"),
    ],
)
def test_a_puzzles_folder_needs_a_proper_name_and_a_free_number(course, name, cause):
    (course / "puzzles/90_rotate").rename(course / "puzzles" / name)
    with pytest.raises(CourseError, match=cause):
        entries(course)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("title = 'A'", "must start with `version = 1`"),
        ("version = 2", "newer Warpwise"),
        ("version = 1\ntitle = A", "line 2"),
        ("version = 1\ntitel = 'A'", "sets `titel`"),
        ("version = 1\npart_marks = '50%'", "`part_marks` must be a number"),
        ("version = 1\n[points]\npart_marks = 0.5", "belongs above"),
    ],
)
def test_a_mistake_in_the_settings_is_named(tmp_path, text, cause):
    with pytest.raises(CourseError, match=cause):
        settings.settings_of(write({settings.FILE: text}, tmp_path))


@pytest.mark.parametrize(
    "name", ["90_rotate/hidden_case.py", "90_rotate/hidden_cases.py.txt", "6_blocks/hidden_cases.py"]
)
def test_hidden_cases_that_would_be_overlooked_are_refused(course, name):
    with pytest.raises(CourseError, match="would not be used as hidden cases"):
        entries(write({f"puzzles/{name}": ""}, course))


@pytest.mark.parametrize(
    "line", ["<!-- Puzzle: blocks -->", "<!-- puzzle blocks -->", " <!-- puzzle: blocks -->"]
)
def test_a_placement_that_would_be_overlooked_is_refused(course, line):
    replace_in(course / LESSON, "<!-- puzzle: blocks -->", line)
    with pytest.raises(CourseError, match="line 9, places no puzzle"):
        entries(course)


def test_a_placement_needs_no_spaces(course, started):
    replace_in(course / LESSON, "<!-- puzzle: blocks -->", "<!--puzzle:blocks-->")
    assert book.generated(course) == book.generated(started)


def test_a_slip_in_the_points_is_found_before_grading(course):
    replace_in(course / settings.FILE, "rotate = 2", "rotat = 2")
    assert "[points] in warpwise.toml: there is no puzzle 'rotat'" in warpwise(course, "dev", "check").stderr


def test_a_build_removes_what_it_no_longer_generates_unless_that_is_edited(course):
    replace_in(course / LESSON, "<!-- puzzle: blocks -->", "")
    (course / LESSON).rename(course / "book/text/1_other.md")
    (course / "book/1_first_steps.ipynb").write_text("mine")
    for change in authoring.pending(course):
        authoring.write(change)
    assert (
        not (course / "puzzles/06_blocks").exists()
        and not (course / "solutions/1_first_steps.ipynb").exists()
    )
    assert (course / "book/1_first_steps.ipynb").read_text() == "mine"


def test_the_instructor_is_told_of_a_leak_a_missing_module_and_a_misnamed_kernel(course):
    files = {
        "class/leak/90_rotate.py": (course / SOLUTION).read_bytes(),
        "class/imports.py": f"import absent_module\n{ROTATE}",
        "class/misnamed.py": ROTATE.replace("rotate_kernel", "Rotate"),
        "class/text/kernel.py.txt": ROTATE,
        "class/text/other.py": "",
    }
    result = warpwise(write(files, course), "grade", "class", 90)
    marks = {name: row["puzzles"][0] for name, row in rows_in(course).items()}
    assert [mark["status"] for mark in marks.values()] == ["failed", "missing", "missing", "unreadable"]
    assert "(it has `Rotate`)" in marks["misnamed.py"]["message"]
    for told in (
        "The course is My GPU course",
        "leak: has handed in one of your",
        "'absent_module' is missing",
    ):
        assert told in result.stderr


def test_files_as_windows_saves_them_give_the_same_course(course, started):
    for name in settings.FILE, HARNESS, HIDDEN, SOLUTION, LESSON:
        text = (course / name).read_text(encoding="utf-8").replace("gap\n", "gap \n").rstrip()
        (course / name).write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert book.generated(course) == book.generated(started)


def test_a_task_may_have_backslashes_and_quotes(course):
    replace_in(course / HARNESS, 'task="Move', r'task="$\\underline x$ \"\"\" Move')
    assert check(course, ROTATE).passed


@pytest.mark.parametrize(
    ("old", "new"),
    [("    # gap\n", "    #gap\n"), ("    # end gap\n", ""), ("# end gap", "# END GAP"), ("gap", "")],
)
def test_a_solution_whose_gap_is_not_marked_is_never_made_a_stub(course, old, new):
    replace_in(course / SOLUTION, old, new)
    with pytest.raises(PuzzleError, match=r"90_rotate\.py, line \d+: .*marks no gap"):
        authoring.pending(course)


def test_hidden_cases_are_checked_last_and_can_be_added_to_one_of_ours(course):
    verdict = check(course, ONLY_WHEN_SMALL)
    assert "1,000 elements" in verdict.case and verdict.trial.case.is_hidden
    shutil.copy(course / HIDDEN, course / "puzzles/06_blocks")
    borrowed = entries(course)[0]
    assert check(course, stubs.solution_code(borrowed), 0).passed
    assert [case.is_hidden for case in borrowed.puzzle.cases(np.random.default_rng(0))][-3:] == [
        False,
        True,
        True,
    ]


def test_without_its_solution_a_puzzle_is_still_checked(course):
    (course / SOLUTION).unlink()
    assert check(course, ROTATE).passed and not check(course, ONLY_WHEN_SMALL).passed
    result = warpwise(course, "solution", 90)
    assert result.returncode == 2 and "90 rotate has no solution" in result.stderr
    (course / STUB).write_text(ROTATE)
    assert warpwise(course, "show", 90).returncode == 0


MISTAKES = [
    (HARNESS, "def cases(rng):", "def cases(rng)", "syntax error"),
    (HARNESS, "import numpy as np", "import nunpy as np", "ModuleNotFoundError"),
    (HARNESS, "import numpy as np", "raise SystemExit(1)", "SystemExit"),
    (HARNESS, "yield Case(a=small(rng, 6)", "yield Case(a=smal(rng, 6)", "NameError"),
    (HARNESS, "yield Case(a=distinct(rng, size)", "yield Case(a=[1, 2]", "must be a NumPy array"),
    (
        HARNESS,
        "yield Case(a=distinct(rng, size)",
        "yield Case(hidden=True, a=distinct(rng, size)",
        "hidden_cases.py",
    ),
    (HARNESS, "grid=2, block=4)", "grid=2, block=4000)", "a case of the puzzle is wrong"),
    (HARNESS, "lambda a: np.roll(a, 1)", "lambda a: np.rol(a, 1)", "AttributeError"),
    (HARNESS, "lambda a: np.roll(a, 1)", "lambda a, b: np.roll(a, 1)", "asks for `b`"),
    (HARNESS, "lambda a: np.roll(a, 1)", "lambda a: None", "must return numbers"),
    (HARNESS, "global_reads(per_thread=1)", "global_reads(per_warp=1)", "TypeError"),
    (HARNESS, "PUZZLE = Puzzle(", "PUZZLE = Puzzle(view='flwo',", "there is no view"),
    (HARNESS, "grid=blocks_for(size, block), block=block)", "grid=1, block=block)", "even the solution"),
    (HIDDEN, "blocks_for(size, block), block", "blocks_for(size, blok), block", "NameError"),
]


@pytest.mark.parametrize(("file", "old", "new", "cause"), MISTAKES, ids=[each[2] for each in MISTAKES])
def test_a_mistake_in_a_harness_names_its_line_and_is_no_finding(course, file, old, new, cause):
    replace_in(course / file, old, new)
    lines = (course / file).read_text(encoding="utf-8").splitlines()
    line = next(number for number, text in enumerate(lines, 1) if new in text)
    with pytest.raises(PuzzleError) as caught:
        check(course, ROTATE)
    assert str(caught.value).startswith(f"{course / file}, line {line}: ") and cause in str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("PUZZLE =", "puzzle =", "does not define `PUZZLE`"),
        ("np.roll(a, 1),", "np.roll(a, 2),", "even the solution"),
        ("global_reads(per_thread=1)", "global_reads(per_block=1)", "even the solution"),
        ("global_reads(per_thread=1)", "reads_per_element(1, of='b')", "a rule names `b`"),
        ("Case(a=", "Case(n=3, a=", "but the puzzle passes 3"),
    ],
)
def test_a_harness_that_would_fail_a_right_answer_is_blamed_itself(course, old, new, cause):
    (course / HIDDEN).unlink()
    replace_in(course / HARNESS, old, new)
    with pytest.raises(PuzzleError, match=rf"(?s)harness\.py, line \d+: .*{cause}"):
        check(course, ROTATE)


@pytest.mark.parametrize("command", ["check 90 class/one.py", "grade class", "handout out"])
def test_the_commands_stop_at_a_faulty_harness(course, command):
    replace_in(write({"class/one.py": ROTATE}, course) / HARNESS, "np.roll(a, 1),", "np.roll(a, 2),")
    result = warpwise(course, *command.split())
    assert result.returncode == 2 and "harness.py, line" in result.stderr and "Traceback" not in result.stderr
    assert not (course / "grades.csv").exists() and not (course / "out").exists()


def test_a_harness_that_goes_wrong_only_later_is_a_checker_error(course):
    only_in_a_marker = "np.roll(a, 1) if __import__('os').path.exists('class') else 1 / 0,"
    replace_in(write({"class/one.py": ROTATE}, course) / HARNESS, "np.roll(a, 1),", only_in_a_marker)
    result = warpwise(course, "grade", "class", 90)
    assert rows_in(course)["one.py"]["puzzles"][0]["status"] == "checker-error"
    assert "harness.py, line 17" in result.stderr


def test_grading_takes_the_courses_points_and_tells_gradescope_nothing_of_a_hidden_case(course):
    write({"submission/a.py": ONLY_WHEN_SMALL}, course)
    warpwise(course, "grade", "submission", "--gradescope", "results.json", "--feedback", "pages")
    _, test = json.loads((course / "results.json").read_bytes())["tests"]
    assert (test["score"], test["max_score"]) == (0, 2)
    assert test["output"] == "It fails a hidden case, with a finding of the kind wrong-result."
    assert "1,000 elements" in (course / "pages/students/submission.html").read_text(encoding="utf-8")
