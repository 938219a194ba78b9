"""A sample's counts, extrapolated, are those of the whole launch."""

import numpy as np
import pytest
from numba import cuda, float32

from tests.support import zeros
from warpwise import simulate
from warpwise.profiler.launch import Launch
from warpwise.sim.geometry import Geometry
from warpwise.sim.run import translated
from warpwise.sim.sampling.sample import Sampler
from warpwise.source.function import capture


def sampled(kernel, grid, block, *arguments):
    geometry = Geometry.of(grid, block)
    sampler = Sampler(translated(capture(kernel), geometry, arguments, 0, {}), geometry)
    sampler.take()
    return Launch(sampler)


def total(launch, name, kind="load"):
    return sum(costs[name] for op, costs in launch.costs.items() if getattr(op, "kind", "") == kind)


def was_shortened(launch):
    return any(each.skipped for each in launch.sampler.rounds)


@cuda.jit
def counted(out, a):
    for i in range(cuda.grid(1), a.size, cuda.gridsize(1)):
        out[cuda.grid(1)] += a[i]


@cuda.jit
def by_while(out, a):
    i, total = cuda.grid(1), float32(0)
    while i < a.size:
        total += a[i]
        i += cuda.gridsize(1)
    out[cuda.grid(1)] = total


@cuda.jit
def backwards(out, a):
    i, total = a.size - 1 - cuda.grid(1), float32(0)
    while i >= 0:
        total += a[i]
        i -= 64
    out[cuda.grid(1)] = total


@cuda.jit
def with_break(out, a):
    i, total = cuda.grid(1), float32(0)
    while True:
        if i >= a.size:
            break
        total += a[i]
        i = i + 60 + 4
    out[cuda.grid(1)] = total


@cuda.jit
def with_two_conditions(out, a):
    i, total = cuda.grid(1), float32(0)
    while total >= 0 and i < a.size:
        total += a[i]
        i += 64
    out[cuda.grid(1)] = total


@cuda.jit
def to_a_loaded_bound(out, a):
    i, total = cuda.grid(1), float32(0)
    while i < a[0] * 640_000:
        total += a[i]
        i += 64
    out[cuda.grid(1)] = total


@cuda.jit
def by_a_float(out, a):
    time, total = 0.0, float32(0)
    while time < 2500:
        total += a[cuda.grid(1)]
        time += 0.25
    out[cuda.grid(1)] = total


@cuda.jit
def triangular(out, a):
    total = float32(0)
    for i in range(200):
        for j in range(i):
            total += a[64 * j + cuda.grid(1)]
    out[cuda.grid(1)] = total


@cuda.jit
def longer_for_later_threads(out, a):
    total = float32(0)
    for j in range(100 * cuda.grid(1)):
        total += a[j]
    out[cuda.grid(1)] = total


@pytest.mark.parametrize(
    "kernel",
    [
        counted,
        by_while,
        backwards,
        with_break,
        with_two_conditions,
        to_a_loaded_bound,
        by_a_float,
        triangular,
        longer_for_later_threads,
    ],
    ids=lambda kernel: kernel.__name__,
)
def test_a_long_loop_is_shortened_and_still_counted(kernel):
    arguments = zeros(64), np.ones(640_000, np.float32)
    launch = sampled(kernel, 1, 64, *arguments)
    counts = simulate(kernel, 1, 64, *arguments).counts
    assert was_shortened(launch)
    assert total(launch, "requests") == pytest.approx(counts.global_load_requests, rel=0.05)
    assert total(launch, "bytes") == pytest.approx(counts.global_load_bytes, rel=0.05)


def test_a_short_loop_is_run_whole():
    launch = sampled(counted, 1, 64, zeros(64), zeros(64 * 100))
    assert not was_shortened(launch) and total(launch, "requests") == 2 * 2 * 100


def test_a_trillion_iterations_are_counted():
    @cuda.jit
    def long(out, rounds):
        for _ in range(rounds):
            for _ in range(rounds):
                out[0] += 1

    assert total(sampled(long, 1, 1, zeros(1), 10**6), "requests") == pytest.approx(1e12, rel=0.01)


def test_the_first_and_last_block_stand_for_no_others():
    @cuda.jit
    def ends(out, a):
        out[cuda.grid(1)] = 1
        if cuda.blockIdx.x == 0 or cuda.blockIdx.x == cuda.gridDim.x - 1:
            out[cuda.grid(1)] = a[cuda.threadIdx.x]

    launch = sampled(ends, 20_000, 32, zeros(640_000), zeros(32))
    assert len(launch.sampled) < 2000
    assert total(launch, "requests") == 2 and total(launch, "requests", "store") == pytest.approx(20_002)


def test_the_sample_is_not_in_step_with_a_grids_rows():
    @cuda.jit
    def lower_half(out):
        x, y = cuda.grid(2)
        if x < y:
            out[y, x] = 1

    launch = sampled(lower_half, (128, 128), (16, 16), zeros((2048, 2048)))
    assert total(launch, "lanes", "store") == pytest.approx(2048 * 2047 / 2, rel=0.03)


def test_threads_that_take_tickets_share_the_work_with_the_blocks_left_out():
    @cuda.jit
    def queue(out, counter):
        while True:
            i = cuda.atomic.add(counter, 0, 1)
            if i >= out.size:
                break
            out[i] = 1

    launch = sampled(queue, 1000, 256, zeros(1 << 23), zeros(1, np.int32))
    assert total(launch, "lanes", "store") == pytest.approx(1 << 23, rel=0.15)


def test_blocks_that_wait_for_the_one_before_are_taken_from_the_start():
    @cuda.jit
    def chained(out, turn):
        if cuda.threadIdx.x == 0:
            while cuda.atomic.add(turn, 0, 0) != cuda.blockIdx.x:
                pass
            out[cuda.blockIdx.x] = 1
            cuda.atomic.add(turn, 0, 1)

    launch = sampled(chained, 5000, 1024, zeros(5000), zeros(1, np.int32))
    assert list(launch.sampled) == list(range(16)) and total(launch, "lanes", "store") == pytest.approx(5000)


def test_overlapping_writes_of_every_kind_are_undone():
    @cuda.jit
    def scribble(a, same, bytes_of_it):
        for k in range(500):
            i = (cuda.grid(1) * 7 + k) % a.size
            a[i] += 1
            cuda.atomic.add(same, i // 2, 3)
            bytes_of_it[3 * i] = k

    a = np.arange(1000, dtype=np.float32)
    sampled(scribble, 300, 64, a, a, a.view(np.uint8))
    assert np.array_equal(a, np.arange(1000))
