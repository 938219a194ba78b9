import re

import numpy as np
import pytest
from numba import cuda, uint16

from tests.hardware.wgmma_matrix import MATRIX
from tests.puzzles.answers import edited, verdict_on
from tests.viz.pictures import assert_fits, cells, texts, words
from tests.viz.runs import instruction_run, mistake, product_run
from warpwise import ptx, show, simulate
from warpwise.ptx import Mma, Wgmma
from warpwise.viz.painter.figure import Lettering
from warpwise.viz.showing import show_run

SOME_PRODUCTS = [each for each in MATRIX if each.n == 64 and each.steps < 8][1::3]


def last_lines(grid):
    return [[label.split()[-1] for label in row] for row in grid.labels]


def stamped(picture):
    return [stamp.text for lettering in picture.findobj(Lettering) for stamp in lettering.stamps]


def table(form, rows, columns):
    return [[form.format(r=r, c=c) for c in range(columns)] for r in range(rows)]


@pytest.mark.parametrize("element", ["f16", "tf32"])
def test_an_mma_is_drawn_with_each_lanes_values_where_the_instruction_has_them(element):
    mma, picture = Mma(element), show(Mma(element))
    a, b, c = cells(picture)
    for lane in range(32):
        for grid, place, count in (
            (a.labels, mma.a_position, mma.a_values),
            (b.labels.T, mma.b_position, mma.b_values),
            (c.labels, mma.d_position, mma.d_values),
        ):
            assert [grid[place(lane, v)] for v in range(count)] == [f"T{lane} V{v}" for v in range(count)]
    assert_fits(picture)


def test_an_mma_of_bytes_has_a_box_for_each_register():
    mma = Mma("s8")
    a, b, _ = cells(show(mma))
    for lane in range(32):
        for labels, place, count in (a.labels, mma.a_position, 16), (b.labels.T, mma.b_position, 8):
            for v in range(0, count, 4):
                row, k = place(lane, v)
                assert labels[row, k // 4] == f"T{lane} V{v}–{v + 3}"


def test_of_a_wgmma_the_part_that_is_asked_about_is_drawn():
    picture = show(Wgmma(256), cell=(41, 19))
    a_part, part = cells(picture)
    assert a_part.labels.shape == part.labels.shape == (16, 16)
    assert Wgmma(256).d_position(69, 11) == (41, 19)
    assert part.labels[9, 3] == "T69 V11"
    assert "belongs to T69 V11" in words(picture) and "rows 32–47: T64–95, drawn below" in words(picture)
    assert_fits(picture)


def test_a_thread_that_the_product_lacks_is_refused():
    with pytest.raises(ValueError, match="no thread 32"):
        show(Mma(), thread=32)


def test_a_run_shows_the_cells_that_the_chosen_warp_loaded_and_stored():
    picture = instruction_run("mma_f16_f16_f32").show(thread=40)
    titles = [text for text in texts(picture) if re.match("[ABC] [=→]", text)]
    assert [title.partition("[")[2] for title in titles] == [
        "1, 0:16, 0:16]",
        "1, 0:8, 0:16].T",
        "1, 0:16, 0:8]",
    ]
    assert cells(picture)[0].labels[1, 2] == "T37 V0"


def test_cells_that_make_no_rectangle_are_named_one_by_one():
    verdict = verdict_on(37, edited(37, "a[row + 8 * (v // 2 % 2),", "a[15 - row - 8 * (v // 2 % 2),"))
    left, right = (cells(show_run(verdict.trial.run, cell=cell))[0] for cell in (None, "a[0, 8]"))
    assert np.hstack([last_lines(left), last_lines(right)]).tolist() == table("{r},{c}", 16, 16)[::-1]


@pytest.mark.parametrize("product", SOME_PRODUCTS, ids=str)
def test_cells_are_followed_through_swizzled_tiles_and_descriptors(product):
    picture, k = product_run(product).show(view="fragments"), product.mma.k
    for operand in f"A = a[0:64, 0:{k}]", f"B = b[0:64, 0:{k}].T", "C → out[0:64, 0:64]":
        assert operand in words(picture)
    if product.a != "reg":
        a, b, _ = cells(picture)
        assert last_lines(a) == table("{r},{c}", *a.labels.shape)
        assert last_lines(b) == table("{c},{r}", *b.labels.shape)
    assert_fits(picture)


def squares(picture):
    """For each cell of each square: the lane that points at its row, its place in the row, its lane and V."""
    for (row, column), label in np.ndenumerate(np.vstack([grid.labels for grid in cells(picture)])):
        yield row, column, *map(int, re.findall(r"\d+", label))


@pytest.mark.parametrize("name", ["ldmatrix_x4", "ldmatrix_x2_trans", "ldmatrix_x1"])
def test_ldmatrix_shows_the_rows_that_were_named_and_what_the_lanes_really_got(name):
    run = instruction_run(name)
    (got, a), picture = run.arguments, run.show()
    pointers = dict(re.findall(r"T(\d+) → \w+\[(\d+)", " ".join(stamped(picture))))
    assert len(pointers) == 8 * int(name.partition("_x")[2][0])
    for pointer, column, lane, v in squares(picture):
        assert int(pointers[str(pointer)]) == 5 * pointer % 32
        assert got[lane, v] == a[5 * pointer % 32, column]


@cuda.jit
def rows_of_nothing_but_indices(out):
    tile, fragment = cuda.shared.array((32, 8), uint16, alignment=16), cuda.local.array(2, uint16)
    for column in range(8):
        tile[cuda.laneid, column] = 8 * cuda.laneid + column
    cuda.syncwarp()
    ptx.ldmatrix(fragment, tile, (cuda.laneid, 0), 1, trans=True)
    out[cuda.laneid] = fragment[1]


def test_values_that_come_from_no_array_are_followed_too():
    out = np.zeros(32, np.int32)
    found = squares(simulate(rows_of_nothing_but_indices, 1, 32, out).show())
    assert {lane: 8 * row + column for row, column, lane, v in found if v == 1} == dict(enumerate(out))


def test_stmatrix_shows_where_each_lanes_values_went():
    run = instruction_run("stmatrix_x4_trans")
    out, a = run.arguments
    found = list(squares(run.show()))
    assert len(found) == 256
    for pointer, column, lane, v in found:
        assert out[5 * pointer % 32, column] == a[lane, v]


def test_a_cell_picks_the_call():
    assert "ldmatrix.x4: call 1" in words(mistake(38))
    assert "ldmatrix.x4.trans: call 2" in words(mistake(38, cell="b[0, 0]"))
    assert "C → out[0:16, 8:16]" in words(mistake(38, cell="out[0, 9]"))


def test_a_wrong_result_from_the_right_cells_shows_the_product():
    picture = mistake(38, "total[v] = 0", "total[v] = 1")
    assert "No product takes other cells" in words(picture) and "A = a[0:16, 0:16]" in words(picture)


def test_a_fragment_filled_from_the_wrong_cells_stands_beside_the_goal():
    picture = mistake(37, "8 * (v // 2 % 2)", "8 * (v >> 2)", "8 * (v // 4)", "8 * (v // 2 % 2)")
    yours, goal = cells(picture)
    assert (yours.labels[0, 8], goal.labels[0, 8]) == ("T0 V2–3", "T0 V4–5")
    assert np.array_equal(yours.marked[:7, ::2], (yours.labels != goal.labels)[:7, ::2])
    assert "128 of the 256 elements of A differ. T0 V4 has a[8, 0], where the goal has a[0, 8]" in words(
        picture
    )


def test_a_missing_trans_shows_in_what_the_lanes_get():
    picture = mistake(38, ", trans=True", "")
    yours, goal = cells(picture)
    assert (yours.labels[1, 0], goal.labels[1, 0]) == ("T0 V1", "T4 V0")
    assert_fits(picture)


@pytest.mark.parametrize(
    ("start", "lane", "cell"), [("lane // 4, 2 * (lane % 4)", "T1", (0, 2)), ("lane, 0", "T16", (16, 0))]
)
def test_a_lane_that_points_where_no_row_starts_is_drawn_on_the_tile(start, lane, cell):
    (tile,) = cells(mistake(38, "lane % 16, lane // 16 * 8", start))
    assert np.argwhere(tile.labels == lane).tolist() == np.argwhere(tile.marked).tolist() == [list(cell)]
