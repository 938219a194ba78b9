"""A block's shared memory can be reached only while that block is sure to be running."""

import numpy as np
import pytest

from tests.ptx.programs import MULTICAST, NEIGHBOURS, small


def test_neighbours_read_each_other():
    NEIGHBOURS.assert_right()


def test_a_cluster_is_never_split_between_batches():
    NEIGHBOURS.edit(
        "cluster_dims(2) -> cluster_dims(3)",
        "1 - cluster_rank() -> 2 - cluster_rank()",
        grid=600,
        arguments=lambda: [np.zeros((600, 32), np.float32), small(600, 32, dtype=np.float32), None],
        expected=lambda a, b: a.reshape(-1, 3, 32)[:, ::-1].reshape(-1, 32),
    ).assert_right()


@pytest.mark.parametrize(
    ("edit", "kind", "says"),
    [
        ("cluster_sync()  # filled -> pass", "race", "Call `cluster_sync()` before reaching into"),
        ("cluster_sync()  # filled -> cuda.syncthreads()", "race", "may not have started yet"),
        ("cluster_sync()  # used -> pass", "race", "Call `cluster_sync()` before the end"),
        ("cluster_sync()  # used -> cuda.syncthreads()", "race", "may have exited by now"),
        (
            "cluster_sync()  # filled -> cluster_sync(); mine[t] += 1",
            "race",
            "no `cluster_sync()` lies between",
        ),
        ("1 - cluster_rank() -> 1 + cluster_rank()", "out-of-bounds", "no block 2 in a cluster of 2"),
        ("cluster_dims(2) -> pass", "out-of-bounds", "`cluster_dims`"),
    ],
)
def test_reaching_into_a_block_at_the_wrong_time_is_named(edit, kind, says):
    NEIGHBOURS.edit(edit).assert_finding(kind, "ld_shared_cluster", says)


def test_a_grid_holds_whole_clusters():
    NEIGHBOURS.edit(grid=3).assert_finding("error", "def kernel", "cannot be cut into clusters of 2")


@pytest.mark.parametrize(
    "edits",
    [
        (),
        (
            "empty, 0, 64 -> empty, 0, 2",
            "for other in range(2): -> cuda.syncthreads()\n    if t < 2:",
            "0, other -> 0, t",
        ),
    ],
)
def test_a_multicast_stage_is_refilled_once_both_blocks_release_it(edits):
    assert MULTICAST.edit(*edits).assert_right().counts.tma_load_bytes == 6 * 128


def test_an_arrival_without_release_does_not_cover_the_threads_own_loads():
    findings = MULTICAST.edit("0, other -> 0, other, release=False").run().findings
    assert findings and findings[0].cell.array == "tile"


def test_only_an_arrival_in_another_block_can_go_without_release():
    MULTICAST.edit("0, other -> 0, release=False").assert_finding(
        "compile-error", "release", "needs a `rank`"
    )


@pytest.mark.parametrize(
    ("edits", "kind", "line", "says"),
    [
        (["cluster_sync()  # ready -> cuda.syncthreads()"], "race", "tma_load", "may not have started yet"),
        (["cluster_sync()  # done -> pass"], "race", "mbarrier_arrive(", "may have exited by now"),
        (
            ["0, 256 -> 0, 128"],
            "async-hazard",
            "expect_tx",
            "expects 128 bytes in phase 0, but its copies bring 256",
        ),
        (["0b11 -> 0"], "error", "tma_load", "names no block"),
        (["0b11 -> 0b111"], "out-of-bounds", "tma_load", "no block 2"),
        (
            ["0, 64 -> 0, 32", "in range(2) -> in range(rank, rank + 1)"],
            "async-hazard",
            "tma_load",
            "wait before reusing a stage",
        ),
    ],
)
def test_a_mistake_with_multicast_is_named(edits, kind, line, says):
    MULTICAST.edit(*edits).assert_finding(kind, line, says)
