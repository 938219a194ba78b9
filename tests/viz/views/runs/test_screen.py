"""The default pictures of chapters 1 to 4 fit a laptop's screen, and nothing lies across their labels."""

import re

import pytest

from tests.puzzles.answers import SCALAR_PUZZLES, edited, verdict_on
from tests.viz.pictures import crossed_labels, overlapping_labels, words
from tests.viz.runs import mistake, right_answer
from warpwise.course.catalog import find
from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.drawing import Arrow
from warpwise.viz.painter.page import SCREEN_HEIGHT, WIDTH, Page
from warpwise.viz.painter.palette import INK
from warpwise.viz.views.runs.puzzle import draw_goal, draw_verdict

BARRIER = "    cuda.syncthreads()\n"
USUAL_MISTAKES = {
    1: ("a[i] + 10", "i + 10"),
    2: ("out[i] =", "out[i] +="),
    3: ("i < size", "i <= size"),
    4: (" and ", " or "),
    5: ("column[r] + row[c]", "column[c] + row[r]"),
    6: ("cuda.blockIdx.x * cuda.blockDim.x + ", ""),
    7: ("col, row = cuda", "row, col = cuda"),
    8: ("cuda.gridsize(1)", "cuda.blockDim.x"),
    9: ("tile[y, x] =", "tile[row, col] ="),
    10: (BARRIER, ""),
    11: ("ring[right]\n    " + BARRIER, "ring[right]\n"),
    12: ("    " + BARRIER, ""),
    13: ("    first =", "    if i >= a.size:\n        return\n    first ="),
    14: ("total += a", "total = a"),
    15: ("    " + BARRIER, ""),
    16: ("b_tile[k, x]\n    " + BARRIER, "b_tile[k, x]\n"),
    17: ("cell = 2 * stride * t", "cell = t if t % (2 * stride) == 0 else MAX_THREADS"),
    18: ("(16, 8, 4, 2, 1)", "(8, 4, 2, 1)"),
    19: ("cuda.laneid >= offset", "True"),
    20: ("place += kept[earlier]", "pass"),
    21: ("counts[t] = 0", "pass"),
    22: ("if t < cuda.blockDim.x // 32", "if t < 32"),
    23: ("-3.0e38", "-math.inf"),
    24: ("whole[0] = total\n" + BARRIER, "whole[0] = total\n    " + BARRIER),
    25: ("k // columns, k % columns", "k % rows, k // rows"),
    26: ("TILE + 1", "TILE"),
    27: ("i = 4 * vectors + ", "i = 4 * vectors + 1 + "),
    28: ("a_part[i] * b_part[j]", "a_part[j] * b_part[i]"),
}
each_puzzle = pytest.mark.parametrize("entry", SCALAR_PUZZLES, ids=lambda entry: entry.slug)


def assert_reads_well(drawing):
    assert drawing.width == WIDTH and drawing.height <= SCREEN_HEIGHT
    assert crossed_labels(drawing) == []
    assert overlapping_labels(drawing) == []


def test_a_crossing_is_told_from_a_near_miss():
    page = Page()
    page.text(100, 100, "hit")
    page.text(102, 102, "hit too")
    page.text(100, 130, "missed")
    page.stamp(200, 200, "stamp", 8, INK)
    page.arrow((50, 50), (150, 150), INK)
    page.line([(200, 150), (200, 250)], INK)
    assert crossed_labels(page.finish()) == ["hit", "hit too", "stamp"]
    assert overlapping_labels(page.finish()) == [("hit", "hit too")]


@each_puzzle
def test_the_goal(entry):
    assert_reads_well(draw_goal(entry))


@each_puzzle
def test_a_right_answer(entry):
    assert_reads_well(draw_verdict(right_answer(entry.number)))


@each_puzzle
def test_a_usual_mistake(entry):
    verdict = verdict_on(entry.number, edited(entry.number, *USUAL_MISTAKES[entry.number]))
    assert verdict.findings and verdict.findings[0].kind != "compile-error"
    assert_reads_well(draw_verdict(verdict))


@pytest.mark.parametrize("number", [16, 20, 21, 23, 26, 28])
def test_arrows_that_skip_a_stage_or_enter_a_matrix_are_drawn_and_cross_nothing(number):
    drawing = draw_goal(find(number), "flow")
    assert drawing.each(Arrow)
    assert_reads_well(drawing)


@pytest.mark.parametrize(
    ("number", "edits"),
    [
        (9, ("side - 1 - x]", "side - 1 - x] + (row > 100)")),
        (12, ("cuda.blockDim.x // 2", "min(cuda.blockDim.x // 2, 64)")),
        (14, ("cuda.blockDim.x // 2", "min(cuda.blockDim.x // 2, 32)")),
        (15, ("offset < cuda.blockDim.x", "offset < min(cuda.blockDim.x, 128)")),
        (16, ("range(0, K, TILE)", "range(0, min(K, 64), TILE)")),
        (23, ("THREADS // 32:", "min(THREADS // 32, 31):")),
        (26, ("tile[x, y]\n", "tile[x, y] + (left > 100)\n")),
    ],
)
def test_a_mistake_that_first_shows_in_a_large_case(number, edits):
    drawing = mistake(number, *edits)
    assert "✗" in words(drawing)
    assert_reads_well(drawing)


@pytest.mark.parametrize("view", ["flow", "turn", "reuse", "banks", "lanes"])
def test_no_view_of_a_goal_tells_how_a_shared_array_is_padded(view):
    assert not re.search("×33|part of", words(draw_goal(find(26), view)))


def test_nor_does_asking_for_a_cell_outside_it():
    with pytest.raises(BadOption, match=r"is not in `tile`$"):
        draw_goal(find(26), cell="tile[40, 0]")


def test_a_race_within_one_column_of_a_wrapped_array():
    assert_reads_well(mistake(17, "]\n    " + BARRIER, "]\n"))


@pytest.mark.parametrize("number", [11, 15])
def test_a_goal_does_not_tell_that_a_step_needs_two_barriers(number):
    assert "after step 2" in words(draw_goal(find(number)))
    assert "barrier" not in words(draw_goal(find(number)))
    assert "at barrier 5" in words(mistake(number))


def test_a_students_own_padding_is_named():
    assert "part of 32×33" in words(mistake(26, view="flow"))


def test_the_goal_of_compaction_has_two_warps_that_both_keep_something():
    case = find(20).puzzle.first_case()
    assert (case.a[:32] > 0).any() and (case.a[32:] > 0).any()
    assert {"W0", "W1"} <= set(words(draw_goal(find(20))).split())
