import itertools
import json
import re

import nbformat
import pytest

from tests.support import ROOT
from warpwise.course import book
from warpwise.course.chapters import lessons
from warpwise.course.exercises import exercises
from warpwise.diagnostics.errors import CourseError
from warpwise.exercises import check_exercise
from warpwise.layout import Layout, complement, composition, right_inverse, size, zipped_divide

LESSON = ROOT / "book/text/5_layouts.md"
MATRIX = Layout((4, 8), (8, 1))
BY_THE_LIBRARY = {
    "every_other": composition(MATRIX, Layout((2, 4), (2, 8))),
    "even_rows": composition(MATRIX, Layout(8, 2)),
    "complement": complement(Layout((2, 2), (1, 8)), 48),
    "divide": zipped_divide(Layout((6, 8), (8, 1)), (2, 4)),
    "inverse": right_inverse(Layout((3, 4), (4, 1))),
}
each_exercise = pytest.mark.parametrize("name", BY_THE_LIBRARY)


def offsets(layout):
    return [layout(index) for index in range(size(layout))]


@each_exercise
def test_the_declared_answer_is_the_librarys_and_passes(name, capsys):
    assert exercises(ROOT)[name].answer == BY_THE_LIBRARY[name]
    assert check_exercise(name, BY_THE_LIBRARY[name]).passed
    assert capsys.readouterr().out.startswith(f"✓ {name}")


def test_another_spelling_of_the_same_layout_passes():
    assert check_exercise("complement", Layout((2, 2, 1, 3), (2, 4, 7, 16))).passed


@pytest.mark.parametrize("name", ["every_other", "even_rows", "complement", "inverse"])
def test_of_all_small_layouts_only_those_with_the_right_offsets_pass(name):
    exercise = exercises(ROOT)[name]
    for shape in (exercise.answer.shape, exercise.answer.shape[::-1]):
        for stride in itertools.product(range(18), repeat=2):
            answer = Layout(shape, stride)
            assert exercise.judge(name, answer).passed == (offsets(answer) == offsets(exercise.answer)), (
                answer
            )


@pytest.mark.parametrize(
    ("name", "answer", "says"),
    [
        ("every_other", Layout((2, 4), (2, 8)), "takes (1,0) to offset 2, which is cell (0,2)"),
        ("every_other", Layout(8, 2), "the same coordinates"),
        ("even_rows", Layout(8, 16), "takes 2 to offset 32, which is no cell"),
        ("even_rows", Layout(10**12, 1), "has 1,000,000,000,000 coordinates"),
        ("complement", Layout(12, 2), "at 0 and at 8 both cover offset 8"),
        ("complement", Layout((4, 3), (2, 32)), "None of them covers offset 16"),
        ("complement", Layout((3, 4), (16, 2)), "rising order"),
        ("complement", Layout(4, 2), "has 4 coordinates"),
        ("divide", Layout(((2, 4), (3, 2)), ((8, 1), (2, 4))), "cell (0,0) of tile (1,0) to offset 2"),
        ("divide", Layout(((2, 3), (4, 2)), ((8, 16), (1, 4))), "There should be two modes"),
        ("inverse", Layout((3, 4), (1, 3)), "which is cell (1,0). That holds 4, not 1"),
        ("inverse", Layout(12, 12), "has only 12 cells"),
        ("inverse", ((4, 3), (3, 1)), "of type tuple"),
    ],
)
def test_a_wrong_answer_is_told_what_it_does_but_not_the_answer(name, answer, says):
    outcome = check_exercise(name, answer)
    assert not outcome.passed
    assert says in " ".join(outcome.message.split())
    assert str(BY_THE_LIBRARY[name]) not in outcome.message


def test_an_unanswered_exercise_says_so(capsys):
    assert not check_exercise("divide", ...)
    assert capsys.readouterr().out.startswith("○ divide: unanswered")


@pytest.mark.parametrize("name", ["divid", 3, ["divide"]])
def test_an_unknown_name_lists_the_exercises(name):
    with pytest.raises(CourseError, match=r"there is no exercise .*divide"):
        check_exercise(name, MATRIX)


def test_each_exercise_is_placed_once():
    text = "".join(lesson.read_text(encoding="utf-8") for lesson in lessons(ROOT))
    assert sorted(re.findall(r"<!-- exercise: (\w+) -->", text)) == sorted(exercises(ROOT))


def code_cells(solved):
    cells = nbformat.reads(book.notebook(LESSON, ROOT, solved), 4).cells
    return [cell.source for cell in cells if cell.cell_type == "code"]


@each_exercise
def test_the_solved_cell_asserts_the_answer_and_the_students_cell_lacks_it(name):
    blank, solved = (
        next(cell for cell in code_cells(each) if f'check_exercise("{name}"' in cell)
        for each in (False, True)
    )
    names = {}
    exec(blank, names)
    assert names["answer"] is ...
    exec(solved, names)
    with pytest.raises(AssertionError):
        exec(solved.replace("= Layout(", "= (lambda shape, stride: Layout(shape))("), names)


def test_the_lessons_derivation_is_the_one_recorded_from_cute(capsys):
    names = {}
    first, *cells = code_cells(solved=False)
    exec(first, names)
    names["show"] = lambda *arguments, **options: None
    for cell in cells:
        if "@cuda.jit" not in cell and not cell.startswith("hint") and "_kernel" not in cell:
            exec(cell, names)
    printed = capsys.readouterr().out
    recorded = json.loads((ROOT / "tests/data/cute/worked_example.json").read_bytes())
    for step in [
        "logical_product",
        "blocked_product",
        "layout_mn",
        "right_inverse/coalesced input",
        "right_inverse",
        "layout_tv",
        "get_layoutS_TV",
        "zipped_divide(physical,tiler)",
        "tidfrg_S",
        "partition_S",
        "large partition_S",
        "eight-value partition_S",
        "column-major partition_S",
    ]:
        text = ":".join(json.dumps(recorded[step][part], separators=",:") for part in ("shape", "stride"))
        assert text.translate(str.maketrans("[]", "()")) in printed.split(), step
