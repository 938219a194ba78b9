"""`cp.async` and TMA: a copy is in flight until it is waited for."""

import numpy as np
import pytest

from tests.ptx.programs import DOUBLE_BUFFER, TMA_ROUND_TRIP
from warpwise.ptx import TensorMap

ONCE = "range(3) -> range(1)"


def test_a_double_buffer_passes():
    assert DOUBLE_BUFFER.assert_right().counts.global_load_sectors == 4 * 16


def test_a_thread_needs_no_barrier_for_its_own_copies():
    own = DOUBLE_BUFFER.edit(
        "127 - t -> 4 * t",
        "cuda.syncthreads()  # filled -> pass",
        "cuda.syncthreads()  # used -> pass",
        expected=lambda a, b: a[:, ::4],
    )
    own.assert_right()


def test_a_copy_that_is_not_valid_needs_no_source():
    DOUBLE_BUFFER.edit("n < 3 -> True", "(n + 1, 4 * t)) -> (n + 1, 4 * t), valid=n < 3)").assert_right()


@pytest.mark.parametrize(
    ("edit", "kind", "line", "says"),
    [
        ("cp_async_wait_group(1) -> pass", "async-hazard", "out[n", "Call `cp_async_wait_group` first"),
        ("wait_group(1) -> wait_group(2)", "async-hazard", "wait_group(2)", "leaves the latest 2 groups"),
        ("cp_async_commit_group()  # first -> pass", "async-hazard", "out[n", "too few groups"),
        (
            "cp_async_commit_group()  # next -> if n < 3: cp_async_commit_group()",
            "async-hazard",
            "out[n",
            "tiles[1, 127]",
        ),
        ("cuda.syncthreads()  # filled -> pass", "race", "out[n", "Put a barrier after the wait"),
        ("cuda.syncthreads()  # used -> pass", "race", "out[n", "Refill a tile only after a barrier"),
        ("a, (0, 4 * t) -> a, (0, t)", "misaligned", "cp_async(", "a[0, 1]"),
        ("alignment=16 -> alignment=8", "misaligned", "cp_async(", "`alignment=16`"),
        ("n < 3 -> n < 4", "out-of-bounds", "cp_async(", "a[4, 0:4]"),
        ("a, (0, 4 * t) -> a[4], 4 * t", "out-of-bounds", "cp_async(", "a[4, :]"),
    ],
)
def test_a_mistake_with_cp_async_is_named(edit, kind, line, says):
    DOUBLE_BUFFER.edit(edit).assert_finding(kind, line, says)


def test_a_barrier_before_the_wait_is_too_early():
    swapped = DOUBLE_BUFFER.edit(
        "cp_async_wait_group(1) -> cuda.syncthreads()",
        "cuda.syncthreads()  # filled -> cp_async_wait_group(1)",
    )
    swapped.assert_finding("async-hazard", "wait_group(1)", "that comes after `cp_async_wait_group`")


def test_a_copy_that_is_never_committed_is_never_waited_for():
    edits = (f"cp_async_commit_group()  # {which} -> pass" for which in ("first", "next"))
    DOUBLE_BUFFER.edit(*edits).assert_finding("async-hazard", "cp_async(", "Call `cp_async_commit_group()`")


@pytest.mark.parametrize(
    "edits",
    [
        (),
        ("fence_proxy_async() -> pass", "tma_store( -> fence_proxy_async(); tma_store("),
        ("0, read=True -> 0",),
        ("t == 0:  # stores -> t == 31:", "t == 0:  # loads -> t == 7:"),
    ],
)
def test_boxes_go_in_and_out_over_a_ragged_edge(edits):
    counts = TMA_ROUND_TRIP.edit(*edits).assert_right().counts
    assert counts.tma_load_bytes == counts.tma_store_bytes == 3 * 1024


@pytest.mark.parametrize(
    ("edits", "line", "says"),
    [
        (["0, n % 2 -> 0, 0"], "mbarrier_wait", "needs a wait with parity 1"),
        (["mbarrier_wait(full, 0, n % 2) -> cuda.syncthreads()"], "result[row", "first call `mbarrier_wait`"),
        (["fence_proxy_async() -> pass"], "tma_store", "a proxy fence is missing"),
        (["tma_commit_group() -> pass"], "tma_store", "Call `tma_commit_group()`"),
        (["tma_wait_group(0, read=True) -> pass"], "result[row", "Call `tma_wait_group` first"),
        ([ONCE, "tma_wait_group(0, read=True) -> pass"], "tma_store", "exits while `tma_store`"),
        ([ONCE, "tma_commit_group() -> pass"], "tma_store", "Call `tma_commit_group()` after it"),
        (
            ["mbarrier_wait(full, 0, n % 2) -> if n == 2: return\n    mbarrier_wait(full, 0, n % 2)"],
            "tma_load",
            "Nobody waits for phase 2",
        ),
        (["out, (8 * n, 0) -> out, (0, 0)"], "tma_store", "out[0, 0] is written while `tma_store`"),
    ],
)
def test_a_mistake_with_tma_is_named(edits, line, says):
    TMA_ROUND_TRIP.edit(*edits).assert_finding("async-hazard", line, says)


def test_blocks_that_store_the_same_box_race():
    TMA_ROUND_TRIP.edit("31 - t] -> 31 - t] + cuda.blockIdx.x", grid=2).assert_finding(
        "race", "tma_store", "different blocks"
    )


def test_a_store_cannot_start_before_the_matrix():
    program = TMA_ROUND_TRIP.edit("out, (8 * n, 0) -> out, (n - 1, 0)")
    program.assert_finding("out-of-bounds", "tma_store", "cannot start before")


def with_second_map(box):
    def arguments():
        out, a, _ = TMA_ROUND_TRIP.arguments()
        return [out, a, TensorMap(-a.array, box)]

    return TMA_ROUND_TRIP.edit(
        "(0, 0), a, -> (0, 0), b if n == 1 else a,",
        arguments=arguments,
        expected=lambda a, b: np.vstack([a[:8], b[8:16], a[16:]])[:, ::-1],
    )


def test_a_kernel_can_choose_between_maps_of_one_form():
    with_second_map((8, 32)).assert_right()
    with_second_map((16, 16)).assert_finding("unsupported", "tma_load", "tensor maps that differ")


@pytest.mark.parametrize("edit", ["tile[row, 31 - t] -> a[row, t]", "result[row, t] = -> out[row, t] ="])
def test_a_map_is_not_an_array(edit):
    TMA_ROUND_TRIP.edit(edit).assert_finding("compile-error", "[row, t]", "Only `tma_load` and `tma_store`")


def test_a_map_has_no_attributes_in_a_kernel():
    TMA_ROUND_TRIP.edit("0, 1024 -> 0, a.nbytes").assert_finding("error", "a.nbytes", "Use a constant")


MATRIX = np.zeros((16, 64), np.float16)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (([[1.0]], (8, 8)), "needs an array, not a list"),
        ((MATRIX[0], (8, 8)), "needs a matrix"),
        ((MATRIX[:0], (8, 8)), "needs a matrix"),
        ((MATRIX.astype(object), (8, 8)), "needs a matrix of numbers"),
        ((MATRIX.T, (8, 8)), "row-major"),
        ((MATRIX[:, :32], (8, 8)), "contiguous"),
        ((np.zeros((16, 60), np.float16), (8, 8)), "a row of this matrix has 60"),
        ((MATRIX, 8), r"a box is \(rows, columns\)"),
        ((MATRIX, (8, 8.0)), "each side of a box"),
        ((MATRIX, (512, 8)), "from 1 to 256"),
        ((MATRIX, (8, 4)), "a row of this box has 4"),
        ((MATRIX, (8, 8), 16), "the swizzle must be 0, 32, 64 or 128"),
        ((MATRIX, (8, 32), 128), "a box is 64 columns wide"),
    ],
)
def test_a_map_that_the_driver_would_refuse_is_refused(arguments, says):
    with pytest.raises(ValueError, match=says):
        TensorMap(*arguments)
