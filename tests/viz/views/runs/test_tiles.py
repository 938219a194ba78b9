import numpy as np
import pytest

from tests.viz.pictures import assert_fits, cells, words
from tests.viz.runs import instruction_run, mistake
from warpwise import show
from warpwise.ptx import TileFormat


def first_cell(label):
    return tuple(int(part.split("–")[0]) for part in label.split(","))


@pytest.mark.parametrize("major", ["K", "MN"])
@pytest.mark.parametrize("swizzle", [0, 32, 64, 128])
def test_a_format_is_drawn_with_each_chunk_in_the_banks_that_its_offset_says(major, swizzle):
    tile = TileFormat(64, 64, major=major, swizzle=swizzle)
    picture = show(tile)
    logical, physical = cells(picture)
    for (line, chunk), label in np.ndenumerate(logical.labels):
        offset = 2 * tile.offset(*((line, 8 * chunk) if major == "K" else (8 * chunk, line)))
        assert label == f"B{offset % 128 // 4}–{offset % 128 // 4 + 3} {offset}"
    for (_, chunk), label in np.ndenumerate(physical.labels):
        assert 2 * tile.offset(*first_cell(label)) % 128 == 16 * chunk
    assert f"Leading byte offset: {tile.leading:,}," in words(picture)
    assert f"Stride byte offset: {tile.stride:,}," in words(picture)
    assert_fits(picture)


def test_the_key_speaks_of_byte_offsets_only_where_they_are_shown():
    assert "the number after it a byte offset" in words(show(TileFormat(64, 64)))
    assert "B is a bank. " in words(show(42))


def test_a_box_that_hangs_over_the_edge_shows_the_cells_that_really_landed():
    run = instruction_run("tma_load_float16_swizzle_128_at_12_80")
    image, a = run.arguments[0].reshape(-1, 8, 8), run.arguments[1].array
    logical, physical = cells(run.show(view="tiles"))
    assert logical.labels.shape == (8, 6)
    for (line, chunk), label in np.ndenumerate(physical.labels):
        assert image[line, chunk, 0] == (a[first_cell(label)] if label else 0)


def test_a_swizzle_shows_in_a_tile_that_cp_async_fills():
    _, physical = cells(instruction_run("asynchronous_copy_through_a_swizzled_tile").show(view="tiles"))
    assert physical.labels[:2, :2].tolist() == [["0,0–3", "0,4–7"], ["2,4–7", "2,0–3"]]


def test_a_tile_has_the_boxes_that_other_blocks_of_the_cluster_sent():
    _, physical = cells(instruction_run("multicast").show(view="tiles", block=2))
    assert [first_cell(label)[0] for label in physical.labels.flat] == np.arange(8, 16).repeat(2).tolist()


def test_a_tile_that_is_not_in_the_format_that_wgmma_reads_stands_beside_the_goal():
    picture = mistake(42, "form.offset(row, k)", "i")
    yours, goal = cells(picture)
    assert (yours.labels[1, 0], goal.labels[1, 0]) == ("2,0–7", "2,8–15")
    assert yours.marked[yours.labels != goal.labels].all() and not yours.marked[0].any()
    assert_fits(picture)


def test_a_tile_that_is_read_otherwise_than_it_was_written_shows_in_where_the_outputs_come_from():
    yours, goal = cells(mistake(35, "tile[y, x ^ y] =", "tile[y, x] ="))
    assert (yours.labels[0, 3], goal.labels[0, 3]) == ("3,3", "3,0")
    assert np.array_equal(yours.marked, yours.labels != goal.labels)


def test_when_the_tiles_are_right_a_wrong_descriptor_shows_in_the_product():
    picture = mistake(42, "B.descriptor(b_tile, step)", "B.descriptor(b_tile, 0)")
    yours, goal = cells(picture)
    assert "call 2" in words(picture)
    assert (yours.labels[0, 0], goal.labels[0, 0]) == ("0,0", "0,16")


def test_a_cell_picks_the_tile_and_the_part_of_it():
    picture = mistake(42, "step > 0", "False", cell="a[40, 0]")
    assert "40,0–7" in cells(picture)[1].labels and "Left out" in words(picture)
    assert "in ‘b_tile’" in words(mistake(42, "step > 0", "False", cell="b[0, 0]"))


def test_with_no_shared_tile_each_output_names_the_cells_that_it_came_from():
    rows, columns = np.indices((4, 8))
    by_rows, by_columns, _ = (grid.labels.astype(int) for grid in cells(show(29)))
    assert np.array_equal(by_rows, 8 * rows + columns) and np.array_equal(by_columns, rows + 4 * columns)
