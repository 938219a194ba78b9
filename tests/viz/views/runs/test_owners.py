import numpy as np
import pytest
from numba import cuda

from tests.viz.pictures import assert_fits, cells, words
from tests.viz.runs import instruction_run, mistake
from warpwise import show, simulate
from warpwise.viz.painter import palette


@cuda.jit
def backwards_by_columns(out, a):
    for row in range(2, -1, -1):
        out[row, cuda.threadIdx.x] = a[0]


def test_a_cell_has_its_thread_and_the_order_in_which_that_thread_came_to_it():
    run = simulate(backwards_by_columns, 1, 4, np.zeros((3, 5), np.float32), np.ones(2, np.float32))
    read, written = cells(run.show(view="owners"))
    assert read.labels.tolist() == [["T0+ V0", "–"]]
    assert written.labels.tolist() == [[*(f"T{t} V{v}" for t in range(4)), "–"] for v in (2, 1, 0)]
    assert np.allclose(written.colours[0, :4], palette.ramp(4))


def test_with_several_blocks_it_shows_their_tiles_and_then_the_threads_of_one():
    picture = instruction_run("asynchronous_copy_through_a_swizzled_tile").show(view="owners", block=2)
    blocks, threads, _ = cells(picture)
    assert blocks.labels.tolist() == [["B0", "B1"], ["B2", "B3"]]
    assert "are those of B2" in words(picture)
    assert [label for label in threads.labels[1] if label][1] == "T5 V0–3"


def test_an_answer_stands_beside_the_goal_with_the_differences_marked():
    old = "make_tensor(out, MATRIX).vectorize((1, 4)).distribute(THREADS, t"
    picture = mistake(31, old, old + " ^ t >> 1")
    yours, goal = cells(picture)
    assert (yours.labels[1, 0], goal.labels[1, 0]) == ("T3 V0", "T2 V0")
    assert yours.marked[1].any() and not (yours.marked[0].any() or goal.marked.any())
    assert "16 cells have another owner" in words(picture)
    assert_fits(picture)


def test_right_owners_with_narrow_accesses_stand_beside_the_goals_wide_ones():
    picture = mistake(33, "copy(COPY, source, fragment)", "copy(source, fragment)")
    yours, goal = cells(picture)
    assert np.array_equal(yours.labels, goal.labels) and not yours.marked.any()
    assert "32 bits at a time, and the goal 128" in words(picture)


def test_right_owners_with_wrong_values_have_those_marked():
    picture = mistake(34, "100 * down + 10 * across", "100 * across + 10 * down")
    (yours,) = cells(picture)
    assert "Each cell has the owner that it has in the goal" in words(picture)
    assert np.array_equal(yours.marked, (np.arange(4)[:, None] // 2) != (np.arange(16) // 8))


@cuda.jit
def by_rows(out):
    for row in range(out.shape[0]):
        out[row, cuda.threadIdx.x] = 1


def test_a_large_array_is_cut_to_a_part_with_labels_and_a_cell_picks_the_part():
    run = simulate(by_rows, 1, 200, np.zeros((100, 200), np.float32))
    picture = run.show(view="owners")
    assert cells(picture)[0].labels[0, 0].startswith("T0") and "To see another part" in words(picture)
    (part,) = cells(run.show(view="owners", cell="out[70, 150]"))
    assert "T150 V70" in part.labels


def test_a_cluster_shows_which_block_wrote_and_read_whose_shared_memory():
    first_tile, first_sums, second_tile, second_sums = cells(show(47))
    assert first_tile.labels[:, 0].tolist() == second_tile.labels[:, 0].tolist() == ["B0", "B0", "B1", "B1"]
    assert (set(first_sums.labels.flat), set(second_sums.labels.flat)) == ({"B1"}, {"–"})


def test_a_block_that_reads_the_wrong_blocks_stands_beside_the_goal():
    yours, goal, *_ = cells(mistake(47, "range(rank)", "range(rank + 1)"))
    assert (yours.labels[0, 0], goal.labels[0, 0]) == ("B0 B1", "B1") and yours.marked.all()


@pytest.mark.parametrize("threads", [32, 64, 128, 1024])
def test_neighbours_along_rows_and_columns_have_different_colours(threads):
    colours = palette.ramp(threads)
    for gap in (each for each in (1, 2, 4, 8, 16, 32) if each < threads):
        assert np.linalg.norm(colours[gap:] - colours[:-gap], axis=1).min() > 0.12
