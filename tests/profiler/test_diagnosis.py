"""A slow kernel's profile names its limit, its line and its cure."""

import numpy as np
import pytest
from numba import cuda, float32

from tests.profiler.kernels import SLOW, N, along, copy, histogram, scattered
from tests.support import marked_lines, needs_compiler, zeros
from warpwise import profile
from warpwise.course.catalog import find
from warpwise.profiler.cures import CURES


@pytest.mark.parametrize("name", SLOW)
def test_the_cause_is_named(name, either_way):
    make, limit, puzzle, waste = SLOW[name]
    launch = make()
    found = profile(*launch)
    assert (found.limit, found.puzzle) == (limit, puzzle)
    costliest = max(found.lines, key=lambda line: line.share)
    assert (costliest.line,) == marked_lines(launch[0])
    assert waste in " ".join(costliest.waste) if waste else not costliest.waste
    assert sum(line.share for line in found.lines) == pytest.approx(1)


def test_a_copy_is_at_the_limit_and_wastes_nothing(either_way):
    found = profile(*along(copy, zeros(N), zeros(N), grid=N // 1024, block=1024))
    assert found.limit == "memory bandwidth" and not any(line.waste for line in found.lines)
    assert found.roofline.dram_bytes == pytest.approx(8 * N, rel=0.01)


def test_tiny_blocks_cost_more_to_start_than_to_run(either_way):
    found = profile(*along(copy, zeros(N), zeros(N), grid=N // 32, block=32))
    assert found.limit == "launch overhead" and "128 or 256" in found.cure
    assert (found.occupancy.share, found.occupancy.cap) == (0.5, "block size")


def test_a_tiny_launch_says_what_would_limit_a_large_one(either_way):
    kernel = SLOW["banks"][0]()[0]
    found = profile(kernel, 1, (32, 8), zeros((32, 32)), zeros((32, 32)))
    assert found.limit == "launch overhead" and "it would be bank conflicts" in found.why


def test_a_sector_that_a_tiny_array_leaves_empty_is_not_taken_for_reuse(either_way):
    assert "again and again" not in profile(copy, 1, 4, zeros(4), zeros(4)).why


def test_shared_memory_caps_occupancy_and_the_last_wave_is_told(either_way):
    found = profile(*along(copy, zeros(N), zeros(N), grid=300), shared_bytes=100_000)
    occupancy = found.occupancy
    assert (occupancy.blocks_per_sm, occupancy.cap, occupancy.waves) == (2, "shared memory", 2)
    assert "capped by shared memory" in " ".join(
        repr(found).split()
    ) and occupancy.last_wave == pytest.approx(36 / 264)


def test_a_loop_over_a_tuple_costs_nothing_since_it_is_unrolled(either_way):
    @cuda.jit
    def warp_sum(out, a):
        total = a[cuda.grid(1)]
        for d in (16, 8, 4, 2, 1):  # here
            total += cuda.shfl_down_sync(0xFFFFFFFF, total, d)
        out[cuda.grid(1)] = total

    lines = profile(*along(warp_sum, zeros(N), zeros(N))).lines
    issued = {line.line: line.counts["instructions"] / (N / 32) for line in lines}
    (header,) = marked_lines(warp_sum)
    assert issued.get(header, 0) == 0 and issued[header + 1] == pytest.approx(10, abs=1)


@needs_compiler
def test_a_line_of_a_device_function_has_its_own_share():
    @cuda.jit(device=True)
    def fetch(a, i):
        return a[32 * i]  # here

    @cuda.jit
    def twice(out, a):
        i = cuda.grid(1)
        out[i] = fetch(a, i) + fetch(a, i + out.size) * float32(2)

    lines = profile(twice, 4096, 256, zeros(1 << 20), zeros(1 << 26)).lines
    costliest = max(lines, key=lambda line: line.share)
    assert (costliest.line,) == marked_lines(fetch) and costliest.counts["sectors"] == pytest.approx(2 << 20)


def test_the_loops_of_a_filter_that_is_unrolled_whole_count_once_each(either_way):
    @cuda.jit
    def blur(out, a):
        x, y = cuda.grid(2)
        if x < out.shape[1] and y < out.shape[0]:
            total = float32(0)
            for layer in range(2):
                for i in range(3):
                    for j in range(3):
                        total += a[layer, y + i, x + j]  # here
            out[y, x] = total

    found = profile(blur, (32, 128), (32, 8), zeros((1024, 1024)), zeros((2, 1026, 1026)))
    (line,) = (each for each in found.lines if (each.line,) == marked_lines(blur))
    assert line.counts["instructions"] >= 2 * 18 * 1024 * 1024 / 32  # a load and a sum for each tap


def test_atomics_on_sorted_keys_crowd_though_each_cell_gets_as_many(either_way):
    keys = scattered(1 << 16)
    spread, in_order = (
        profile(*along(histogram, zeros(1 << 16, np.int32), each)) for each in (keys, np.sort(keys))
    )
    assert in_order.demands["hottest cells"] > 10 * spread.demands["hottest cells"]


def test_a_key_that_a_loop_builds_up_is_not_taken_to_crowd(either_way):
    @cuda.jit
    def count_words(out, letters, length):
        key = 0
        for j in range(length):
            key = 4 * key + letters[cuda.grid(1) + j]
        cuda.atomic.add(out, key, 1)

    found = profile(*along(count_words, zeros(4**10, np.int32), scattered(4, N + 10), 10))
    assert found.limit != "contended atomics"


def test_each_cure_names_a_puzzle_of_the_course():
    assert [cure.puzzle for cure in CURES.values() if find(cure.puzzle.split()[0]).title != cure.puzzle] == []
