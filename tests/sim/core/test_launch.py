"""What `simulate` takes, what it refuses before any thread runs, and what it returns."""

import numba
import numpy as np
import pytest
from numba import cuda

from tests.sim.snippets import kernel_of, run_of
from tests.support import assert_finding, python, zeros
from warpwise import ptx, simulate
from warpwise.diagnostics.site import SourceError


@cuda.jit
def count_threads(count):
    cuda.atomic.add(count, 0, 1)


def test_every_thread_of_a_3d_launch_knows_its_place():
    @cuda.jit
    def kernel(out):
        x, y, z = cuda.grid(3)
        width, height, _ = cuda.gridsize(3)
        row = cuda.blockIdx.y * cuda.blockDim.y + cuda.threadIdx.y
        out[z, y, x] = (z * height + row) * width + x

    out = zeros((4 * 2, 3 * 7, 2 * 5), np.int32)
    assert simulate(kernel, (2, 3, 4), (5, 7, 2), out).findings == []
    assert out.ravel().tolist() == list(range(out.size))


@pytest.mark.parametrize(
    ("grid", "block", "threads"),
    [(1, 1024, 1024), ([2, 3], (1, 1, 64), 384), (np.int32(3), np.int64(5), 15), (1001, 33, 33_033)],
)
def test_each_thread_runs_once(grid, block, threads):
    count = zeros(1, np.int64)
    assert (simulate(count_threads, grid, block, count).findings, count[0]) == ([], threads)


@pytest.mark.parametrize(
    ("grid", "block", "shared_bytes", "kind", "says"),
    [
        (1, 1025, 0, "error", "1,024"),
        (1, (32, 33), 0, "error", "1,056"),
        (1, (1, 1, 65), 0, "error", "64"),
        ((1, 65_536), 1, 0, "error", "65,535"),
        (2**31, 1, 0, "error", "2,147,483,647"),
        (1, 1, 227 * 1024 + 1, "error", "232,448"),
        (2**14 + 1, 1024, 0, "unsupported", "16,777,216"),
        ((2**31 - 1, 65_535, 65_535), 1024, 0, "unsupported", "16,777,216"),
    ],
)
def test_a_launch_past_a_limit_is_refused_before_any_thread_runs(grid, block, shared_bytes, kind, says):
    count = zeros(1, np.int64)
    (finding,) = simulate(count_threads, grid, block, count, shared_bytes=shared_bytes).findings
    assert (finding.kind, count[0]) == (kind, 0)
    assert says in finding.message


def test_more_than_48_kb_of_shared_memory_must_be_dynamic():
    kernel = kernel_of("s = cuda.shared.array(12288, float32)\nmore = cuda.shared.array(1, uint8)  # here")
    assert_finding(run_of(kernel), "compile-error", kernel, says="shared_bytes")


@pytest.mark.parametrize(("kilobytes", "kinds"), [(227, []), (228, ["error"])])
def test_a_kernel_for_hopper_alone_may_declare_all_the_shared_memory(kilobytes, kinds):
    size = kilobytes * 256

    @cuda.jit
    def kernel():
        cuda.shared.array(size, np.float32)[0] = 1
        ptx.wgmma_fence()

    assert [finding.kind for finding in simulate(kernel, 1, 128).findings] == kinds


def test_static_and_dynamic_shared_memory_count_together():
    kernel = kernel_of("s = cuda.shared.array(12288, float32)\ns[0] = 1")
    assert run_of(kernel, shared_bytes=(227 - 48) * 1024).findings == []
    assert run_of(kernel, shared_bytes=(227 - 48) * 1024 + 1).findings[0].kind == "error"


def test_a_grid_that_synchronises_must_fit_on_the_card():
    kernel = kernel_of("cuda.cg.this_grid().sync()")
    assert run_of(kernel, 264, 1024).findings == []
    assert run_of(kernel, 265, 1024).findings[0].kind == "error"


@pytest.mark.parametrize(
    ("grid", "error"),
    [(0, ValueError), (-1, ValueError), ((), ValueError), ((1,) * 4, ValueError), (2.0, TypeError)],
)
def test_a_grid_or_block_that_is_no_shape_raises(grid, error):
    with pytest.raises(error, match="the grid"):
        simulate(count_threads, grid, 1, zeros(1))
    with pytest.raises(error, match="the block"):
        simulate(count_threads, 1, grid, zeros(1))


@pytest.mark.parametrize("shared_bytes", [-1, 1.5])
def test_shared_bytes_must_be_a_whole_number(shared_bytes):
    with pytest.raises(ValueError, match="shared_bytes"):
        simulate(count_threads, 1, 1, zeros(1), shared_bytes=shared_bytes)


class DeviceArray:
    __cuda_array_interface__ = None


@pytest.mark.parametrize(
    ("argument", "says"),
    [
        ([0], "not a list"),
        ("text", "not a str"),
        (np.array([None]), "array of numbers"),
        (np.zeros(1, np.dtype(np.float32).newbyteorder()), "byte-swapped"),
        (DeviceArray(), "on the GPU"),
    ],
)
def test_an_argument_that_no_kernel_can_take_raises_with_its_name(argument, says):
    with pytest.raises(TypeError, match=f"`count`.*{says}"):
        simulate(count_threads, 1, 1, argument)


def test_a_function_without_the_decorator_raises():
    with pytest.raises(Exception, match=r"put `@cuda\.jit`"):
        simulate(count_threads.py_func, 1, 1, zeros(1))


@pytest.mark.parametrize("given", [0, 2])
def test_the_wrong_number_of_arguments_names_the_parameters(given):
    (finding,) = simulate(count_threads, 1, 1, *[zeros(1)] * given).findings
    assert f"takes 1 argument (count), but it is given {given}" in finding.message


def test_a_read_only_array_is_not_written():
    count = zeros(1)
    count.flags.writeable = False
    (finding,) = simulate(count_threads, 1, 1, count).findings
    assert (finding.kind, count[0]) == ("error", 0)


def test_a_run_shows_its_launch_and_its_findings():
    assert (
        repr(simulate(count_threads, 2, 8, zeros(1))) == "count_threads on 2 blocks of 8 threads: no findings"
    )
    assert "count[0] is out of bounds" in repr(simulate(count_threads, 2, 8, zeros(0)))


def test_faults_of_the_first_kind_are_listed_once_a_line_and_their_consequences_are_not():
    run = run_of(
        kernel_of("for k in range(9):\n    x = a[64 + k]\n    y = a[k - 9]\n    out[0] += x + y"), 1, 4
    )
    assert [finding.kind for finding in run.findings] == ["out-of-bounds"] * 2
    assert run.findings[0].lines[0] + 1 == run.findings[1].lines[0]


def test_a_kernel_for_the_cpu_is_refused():
    @numba.njit
    def kernel(out):
        out[0] = 1

    with pytest.raises(SourceError, match=r"must be `@cuda\.jit`"):
        simulate(kernel, 1, 1, zeros(1))


@pytest.mark.filterwarnings("ignore:Grid size")
def test_a_configured_kernel_is_refused():
    with pytest.raises(SourceError, match=r"without `\[grid, block\]`"):
        simulate(kernel_of("pass")[1, 1], 1, 1)


def test_numbas_own_simulator_may_be_switched_on():
    result = python("-m", "warpwise", "check", 12, 20, "--solution", NUMBA_ENABLE_CUDASIM="1")
    assert result.returncode == 0, result.stdout + result.stderr
