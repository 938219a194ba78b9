import numpy as np
import pytest
from numba import cuda, float32

from tests.puzzles.answers import verdict_on, with_body
from tests.support import counting, zeros
from tests.viz.pictures import framed, frames, words
from tests.viz.runs import mistake
from tests.viz.views.runs.test_screen import assert_reads_well
from warpwise import simulate
from warpwise.analysis.focus import Focus
from warpwise.analysis.reuse import Tiling
from warpwise.course.catalog import find
from warpwise.viz.painter.drawing import Image
from warpwise.viz.views.runs.picture import draw
from warpwise.viz.views.runs.puzzle import draw_goal, draw_verdict
from warpwise.viz.views.runs.scene import Scene
from warpwise.viz.views.runs.sheets import AMBER, COPIED, VIOLET, WRONG


def tinted(drawing, colour):
    """For each matrix, in the order drawn: the row and the column of each cell that has this colour."""
    return [np.argwhere(np.isclose(it.colours, colour).all(axis=2)).tolist() for it in drawing.each(Image)]


def drawn(run, view, **options):
    return draw(Scene(run, next(iter(run.findings), None)), view, **options)


@cuda.jit
def product(out, p, q):
    """The second operand is declared first, and is staged transposed."""
    right = cuda.shared.array((2, 3), float32)
    left = cuda.shared.array((2, 3), float32)
    x, y = cuda.threadIdx.x, cuda.threadIdx.y
    col, row = cuda.grid(2)
    total = float32(0)
    for start in range(0, p.shape[1], 3):
        for k in range(x, 3, 2):
            left[y, k] = p[row, start + k]
        for k in range(y, 3, 2):
            right[x, k] = q[start + k, col]
        cuda.syncthreads()
        for k in range(3):
            total += left[y, k] * right[x, k]
        cuda.syncthreads()
    out[row, col] = total


def product_run():
    return simulate(product, (2, 2), (2, 2), zeros((4, 4)), counting((4, 9)), counting((9, 4)))


def test_each_round_knows_which_cells_it_copied():
    run = product_run()
    tiling = Tiling(Focus(run, block=3))
    p, q = (each.allocation for each in tiling.inputs)
    assert len(tiling.rounds) == 3
    for number, (right, left) in enumerate(tiling.rounds):
        ks = slice(3 * number, 3 * number + 3)
        assert sorted(left.copied_from(p)) == np.arange(36).reshape(4, 9)[2:, ks].ravel().tolist()
        assert sorted(right.copied_from(q)) == np.arange(36).reshape(9, 4)[ks, 2:].ravel().tolist()


def test_a_value_that_is_asked_about_is_followed_through_its_own_round():
    drawing = drawn(product_run(), "reuse", cell="p[1, 7]")
    assert "Shared memory in round 3" in words(drawing)
    assert "One copy of p[1, 7] is read by 2 threads, and goes into 2 outputs" in words(drawing)
    assert_reads_well(drawing)


def test_the_goal_of_matmul_shows_a_value_serving_a_row_and_another_a_column():
    drawing = draw_goal(find(16), thread=(1, 1))
    _, a, _, _, a_tile, out = tinted(drawing, AMBER)
    assert a == a_tile == [[1, 2]] and out == [[1, 0], [1, 1], [1, 2]]
    b, _, _, b_tile, _, out = tinted(drawing, VIOLET)
    assert b == b_tile == [[2, 1]] and out == [[0, 1]]  # The cell that both serve is half of each colour.
    assert {column for _, column in tinted(drawing, COPIED)[1]} == set(range(8))


def test_the_goal_of_register_tiles_counts_a_threads_patch_and_its_reads():
    said = "makes 16 outputs from the outlined cells. It reads 64 cells of the tiles"
    assert said in words(draw_goal(find(28)))


def test_a_wrong_product_shows_its_wrong_cells():
    drawing = mistake(16, "b_tile[k, x]", "b_tile[x, k]")
    assert "out[0, 0] is made from the outlined cells" in words(drawing)
    assert [len(cells) for cells in tinted(drawing, WRONG)] == [0, 0, 6, 0, 0, 6]
    assert len(frames(drawing)) == 2 and framed(drawing)[0] == framed(drawing)[1] != []
    assert_reads_well(drawing)


def test_a_race_in_a_tile_is_marked_in_its_round():
    drawing = mistake(16, "b_tile[k, x]\n        cuda.syncthreads()", "b_tile[k, x]", view="reuse")
    assert "round 2, and" in words(drawing) and len(frames(drawing)) == 1


def test_a_product_with_no_tiles_is_said_to_have_none():
    body = "col, row = cuda.grid(2)\nif row < 2 and col < 3:\n    out[row, col] = a[row, 0] * b[0, col]"
    drawing = draw_verdict(verdict_on(16, with_body(16, body)))
    assert "copies nothing to shared memory" in words(drawing)
    assert_reads_well(drawing)


@pytest.mark.parametrize(
    ("edits", "ways"),
    [
        ((), ["along a row", "along a row", "down a column", "along a row"]),
        (("tile[x, y]\n", "tile[y, x]\n"), ["along a row"] * 4),
        (
            ("tile[y, x] =", "tile[x, y] =", "tile[x, y]\n", "tile[y, x]\n"),
            ["along a row", "down a column", "along a row", "along a row"],
        ),
    ],
)
def test_the_turn_is_told_as_the_kernel_makes_it(edits, ways):
    drawing = mistake(26, *edits)
    steps = zip(["reads", "writes"] * 2, ways, ["a", "tile", "tile", "out"], strict=True)
    for number, (verb, way, array) in enumerate(steps, 1):
        assert f"{number} {verb} {way} of {array}" in words(drawing)
    assert_reads_well(drawing)


def test_a_warps_row_and_column_are_tinted():
    drawing = draw_goal(find(26), thread=(0, 5))
    a, tile, _ = tinted(drawing, AMBER)
    assert a == [[5, column] for column in range(16)] and tile == [[5, column] for column in range(32)]
    _, tile, out = tinted(drawing, VIOLET)
    assert tile == [[row, 5] for row in range(8) if row != 5] and out == [[5, column] for column in range(8)]


def test_a_wrong_cell_of_a_transpose_is_traced_to_where_it_came_from():
    drawing = mistake(26, "tile[x, y]\n", "tile[y, x]\n")
    assert "out[0, 1] got its value from a[0, 1], by way of tile[0, 1]." in words(drawing)
    assert len(frames(drawing)) == 1


@cuda.jit
def straight(out, a):
    x, y = cuda.grid(2)
    out[x, y] = a[y, x]


def test_a_transpose_with_no_tile_has_two_steps():
    drawing = drawn(simulate(straight, 1, (32, 4), zeros((32, 4)), counting((4, 32))), "turn")
    assert "1 reads along a row of a" in words(drawing) and "2 writes down a column of out" in words(drawing)


@cuda.jit
def idle(out):
    pass


@pytest.mark.parametrize("view", ["reuse", "turn"])
@pytest.mark.parametrize("number", [1, 7, 12, 13, 21, 23, 27, 35, 39])
def test_any_kernel_can_be_drawn(number, view):
    assert_reads_well(draw_goal(find(number), view))


@pytest.mark.parametrize("view", ["reuse", "turn"])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_so_can_one_that_does_nothing(view, dtype):
    assert_reads_well(drawn(simulate(idle, 1, 1, zeros(2, dtype)), view))
