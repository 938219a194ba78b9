"""The default pictures of chapters 5 to 8: they fit a screen, and a goal does not give the answer away."""

import re

import numpy as np
import pytest

from tests.puzzles.answers import edited, verdict_on
from tests.viz.pictures import cells
from tests.viz.runs import mistake
from warpwise import ptx
from warpwise.course.catalog import find
from warpwise.layout import Layout
from warpwise.viz.painter.drawing import Stamp, Text
from warpwise.viz.painter.page import SCREEN_HEIGHT, WIDTH
from warpwise.viz.views.layouts.picture import draw_layout
from warpwise.viz.views.runs.puzzle import draw_goal, draw_verdict

BLOCK = "(cuda.blockIdx.y, cuda.blockIdx.x)", "(cuda.blockIdx.x, cuda.blockIdx.y)"
A_37, OUT_37 = "row + 8 * (v // 2 % 2), column + v % 2 + 8 * (v // 4)", "row + 8 * (v // 2), column + v % 2"
B_AT_39 = "warp_left + lane // 16 * 8 + lane % 8, k + lane // 8 % 2 * 8"
USUAL_MISTAKES = {
    29: ("col * rows", "col * columns"),
    30: BLOCK,
    31: ("t = cuda.threadIdx.x", "t = cuda.blockDim.x - 1 - cuda.threadIdx.x"),
    32: ("raked[index % ROWS, index // ROWS]", "raked[index // COLUMNS, index % COLUMNS]"),
    33: ("copy(COPY, source, fragment)", "copy(source, fragment)"),
    34: ("copy(COPY, fragment, target)", "copy(fragment, target)"),
    35: ("tile[x, y ^ x]", "tile[x, y]"),
    36: ("cp_async_wait_group(0)", "pass"),
    37: (A_37, "row + 8 * (v // 4), column + v % 2 + 8 * (v // 2 % 2)"),
    38: ("lane % 16, lane // 16 * 8", "lane // 4, 2 * (lane % 4)"),
    39: (B_AT_39, "warp_left + lane % 16, k + lane // 16 * 8"),
    40: ("PENDING)\n                cuda", "0)\n                cuda"),
    41: ("leading=1024, stride=128", "leading=128, stride=256"),
    42: ("step > 0", "False"),
    43: ("16 * warp + lane // 4", "lane // 4"),
    44: ("8 * step + word", "16 * step + word"),
    45: ("TILE.nbytes", "TILE.size"),
    46: ("(turn - 1) % STAGES)", "stage)", "if turn > 0:", "if True:"),
    47: ("4 * DEPTH * WIDTH", "4 * DEPTH * WIDTH // CLUSTER"),
    48: ("variance + EPSILON", "variance"),
    49: ("slot(count + turn - 1)[0]", "stage"),
    50: ("mixed[v] *= shrink[v // 2 % 2]", "pass"),
}
# The puzzle, the finding, and the edits to its solution.
SWAPS = [
    (30, "out-of-bounds", *BLOCK),
    (30, "out-of-bounds", "x, y = cuda", "y, x = cuda"),
    (30, "wrong-result", BLOCK[0], "(0, 0)"),
    (33, "rule", "(4, 8), (8, 1)", "(4, 8), (1, 4)"),
    (33, "rule", "get_slice(t)", "get_slice(t % 8 * 4 + t // 8)"),
    (35, "out-of-bounds", "a[top + y, left + x]", "a[left + x, top + y]"),
    (35, "wrong-result", "tile[y, x ^ y] =", "tile[x ^ y, y] ="),
    (36, "out-of-bounds", *BLOCK),
    (37, "wrong-result", A_37, ", ".join(A_37.split(", ")[::-1])),
    (37, "out-of-bounds", "b[row, column + v % 2 + 8 * (v // 2)]", "b[column + v % 2 + 8 * (v // 2), row]"),
    (37, "out-of-bounds", OUT_37, "column + v % 2, row + 8 * (v // 2)"),
    (37, "race", OUT_37, "row + 8 * (v // 2), lane % 4 + v % 2"),
    (38, "wrong-result", "a_tile, start)", "a_tile, start, trans=True)"),
    (42, "race", "form.offset(row, k)", "form.offset(k, row)"),
]


def lettering(drawing):
    return [shape.text for shape in drawing.shapes if isinstance(shape, Text | Stamp)]


def assert_fits_a_screen(drawing):
    assert drawing.height <= SCREEN_HEIGHT and drawing.width == WIDTH


@pytest.mark.parametrize("number", range(29, 51))
def test_the_goal_and_a_usual_mistake_fit_a_screen(number):
    assert_fits_a_screen(draw_goal(find(number)))
    verdict = verdict_on(number, edited(number, *USUAL_MISTAKES[number]))
    assert not verdict.passed
    assert_fits_a_screen(draw_verdict(verdict))


@pytest.mark.parametrize("number", [35, 38, 39, 41, 45, 47])
def test_a_right_answer_fits_a_screen(number):
    assert_fits_a_screen(mistake(number))


@pytest.mark.parametrize(
    "subject",
    [
        *map(ptx.Mma, ["f16", "tf32", "s8"]),
        *map(ptx.Wgmma, [16, 256]),
        *(
            ptx.TileFormat(64, 64, major=major, swizzle=width)
            for major in ("K", "MN")
            for width in (0, 64, 128)
        ),
        Layout((32, 4)),
        Layout((128, 128)),
    ],
    ids=str,
)
def test_a_product_a_format_and_a_layout_fit_a_screen(subject):
    assert_fits_a_screen(draw_layout(subject))


@pytest.mark.parametrize("swap", SWAPS, ids=lambda swap: f"{swap[0]}-{swap[-1]}")
def test_indices_that_are_mixed_up_are_drawn_beside_the_goal(swap):
    number, kind, *edits = swap
    verdict = verdict_on(number, edited(number, *edits))
    assert verdict.findings[0].kind == kind
    drawing = draw_verdict(verdict)
    titles = [shape for shape in drawing.shapes if isinstance(shape, Text) and shape.font == "bold"]
    yours, goal = (
        next(each for each in titles if each.text.startswith(side)) for side in ("Yours", "The goal")
    )
    assert yours.y == goal.y and yours.x < goal.x
    assert_fits_a_screen(drawing)


@pytest.mark.parametrize(
    ("number", "edits", "view"),
    [
        (35, ("cuda.syncthreads()", "pass"), "flow"),
        (39, ("cuda.syncthreads()", "pass"), "timeline"),
        (48, ("partial[1])", "partial[0])"), "flow"),
    ],
)
def test_a_missing_barrier_is_not_taken_for_a_mistake_of_ownership(number, edits, view):
    verdict = verdict_on(number, edited(number, *edits))
    assert (verdict.findings[0].kind, verdict.view) == ("race", view)


@pytest.mark.parametrize("number", [40, 46, 49, 50])
def test_the_goal_of_a_pipeline_has_its_stages_but_not_what_orders_them(number):
    *drawn, _, _ = [shape.text for shape in draw_goal(find(number)).shapes if isinstance(shape, Text)]
    assert drawn.count("stage 1") > 1
    assert not re.search(r"wait|commit|fence|arrive|expect|\bsync|barrier|#", " ".join(drawn))


def test_the_goal_of_ldmatrix_has_what_each_lane_gets_but_not_where_it_points():
    drawing, mma = draw_goal(find(38)), ptx.Mma("f16")
    a, b = cells(drawing)
    for lane in range(32):
        assert [a.labels[mma.a_position(lane, v)] for v in range(8)] == [f"T{lane} V{v}" for v in range(8)]
        assert [b.labels[mma.b_position(lane, v)] for v in range(4)] == [f"T{lane} V{v}" for v in range(4)]
    assert not re.search(r"→|_tile\[|trans|point", " ".join(lettering(drawing)))


def test_the_goal_of_a_descriptor_has_no_byte_offset():
    offsets = {"128", "256", "1024"}
    assert not offsets & set(lettering(draw_goal(find(41))))
    assert not offsets & set(lettering(mistake(41, *USUAL_MISTAKES[41])))
    assert "1024" in lettering(mistake(41))  # The student's own tile has them.


@pytest.mark.parametrize("number", [35, 39])
def test_the_goal_of_a_swizzle_has_the_spread_over_the_banks_but_no_cells_place(number):
    drawing = draw_goal(find(number))
    tile, plain, goal = cells(drawing)
    assert plain.labels[:, 0].tolist() == tile.labels[:, 0].tolist() and len(plain.labels) == 8
    assert len(goal.labels) == 1 and not goal.labels.any()
    assert np.isclose(goal.colours[0], plain.colours[0, 0]).all(axis=1).sum() == 8
    assert not any(label.startswith("B") for label in tile.labels.flat)


def test_a_wrong_product_before_the_swizzle_is_drawn_without_the_goals_swizzle():
    drawing = mistake(39, "Swizzle(3, 3, 3)", "Swizzle(0, 0, 0)", *USUAL_MISTAKES[39])
    assert "The goal: who holds ‘b’" in lettering(drawing)
    assert not any(re.match(r"B\d", text) for text in lettering(drawing))
