"""What only a card can show. These are skipped without one."""

from dataclasses import replace

import numpy as np
import pytest
from numba import cuda, float32, uint64

from tests.support import counting, needs_card, python, zeros
from warpwise import check, launch, ptx, simulate
from warpwise.course import stubs
from warpwise.course.catalog import find, kernel_entries
from warpwise.diagnostics.findings import Fault
from warpwise.gpu import machine
from warpwise.gpu.compiler import resources_of
from warpwise.gpu.job import Job
from warpwise.gpu.launcher import WORKER
from warpwise.hardware import MULTIPROCESSORS
from warpwise.ptx import ld_global_v4, st_global_v4
from warpwise.puzzle.trial import Trial
from warpwise.sim.geometry import Geometry
from warpwise.source.function import capture

pytestmark = needs_card


@cuda.jit
def far_store(out):
    out[1 << 40] = 1


@cuda.jit
def misaligned_load(out):
    st_global_v4(out, 0, ld_global_v4(out, 1))


@cuda.jit
def spin(flag):
    while cuda.atomic.add(flag, 0, 0) == 0:
        pass


@cuda.jit
def swap_pairs(out, a):
    i = 4 * cuda.grid(1)
    w, x, y, z = ld_global_v4(a, i)
    st_global_v4(out, i, (x, w, z, y))


def assert_next_check_runs_on_the_card():
    verdict = check(12, stubs.solution(find(12)))
    assert verdict.passed and verdict.stages["gpu"].ran


@pytest.mark.parametrize(("kernel", "cause"), [(far_store, "not its own"), (misaligned_load, "misaligned")])
def test_a_fault_leaves_the_next_check_working(kernel, cause):
    assert_next_check_runs_on_the_card()
    with pytest.raises(RuntimeError, match=cause):
        launch(kernel, 1, 1, zeros(8))
    assert_next_check_runs_on_the_card()


def test_a_hang_leaves_the_next_check_working():
    with pytest.raises(Fault, match="did not finish"):
        WORKER.run(Job(capture(spin), Geometry.of(1, 1), [zeros(1, np.int32)]), seconds=2)
    assert_next_check_runs_on_the_card()


def test_launch_changes_arrays_in_place_and_prints(capsys):
    @cuda.jit
    def scale(a, factor):
        col, row = cuda.grid(2)
        a[row, col] *= factor
        if row == col == 0:
            print("factor", factor)

    whole = counting((4, 8))
    launch(scale, 1, (4, 4), whole[:, ::2], 3)
    np.testing.assert_array_equal(whole, counting((4, 8)) * [3, 1, 3, 1, 3, 1, 3, 1])
    assert capsys.readouterr().out == "factor 3\n"


def test_launch_gives_more_than_48_kb_of_shared_memory():
    @cuda.jit
    def reverse(out, a):
        pool = cuda.shared.array(0, float32)
        for i in range(cuda.threadIdx.x, a.size, cuda.blockDim.x):
            pool[i] = a[i]
        cuda.syncthreads()
        for i in range(cuda.threadIdx.x, a.size, cuda.blockDim.x):
            out[i] = pool[a.size - 1 - i]

    out, a = zeros(15_000), counting(15_000)
    launch(reverse, 1, 256, out, a, shared_bytes=a.nbytes)
    np.testing.assert_array_equal(out, a[::-1])


@pytest.mark.filterwarnings("ignore:Grid size")
@pytest.mark.parametrize("start", [lambda *a: launch(swap_pairs, 1, 8, *a), lambda *a: swap_pairs[1, 8](*a)])
def test_instructions_work_on_device_arrays_in_this_process(start):
    out = cuda.to_device(zeros(32))
    start(out, cuda.to_device(counting(32)))
    np.testing.assert_array_equal(out.copy_to_host(), counting((16, 2))[:, ::-1].ravel())


@cuda.jit
def first_row(out, matrix):
    tile, full = cuda.shared.array(8, float32, alignment=128), cuda.shared.array(1, uint64)
    ptx.mbarrier_init(full, 0, 1)
    ptx.mbarrier_arrive_expect_tx(full, 0, 32)
    ptx.tma_load(tile, 0, matrix, (0, 0), full, 0)
    ptx.mbarrier_wait(full, 0, 0)
    for i in range(8):
        out[i] = tile[i]


@pytest.mark.filterwarnings("ignore:Grid size")
def test_numbas_own_launch_acquires_a_map_that_has_been_replaced():
    if machine.card().capability < (9, 0):
        pytest.skip("the card lacks TMA")
    matrices = [counting((2, 8)) * factor for factor in (1, 2)]
    used, other = (ptx.TensorMap(cuda.to_device(each), (1, 8)) for each in matrices)
    out = cuda.to_device(zeros(8))
    for matrix in matrices:
        first_row[1, 1](out, used)
        np.testing.assert_array_equal(out.copy_to_host(), matrix[0])
        used._encoded.copy_to_device(other._encoded.copy_to_host())
    del cuda.current_context().extras["warpwise.gpu.tensor_maps"]  # It holds the overwritten map.
    (code,) = first_row.inspect_llvm().values()
    assert code.count("fence.proxy.tensormap") == 1


def test_a_map_is_encoded_once_for_each_place_and_box():
    if machine.card().capability < (9, 0):
        pytest.skip("the card lacks TMA")
    matrix, other = (cuda.to_device(counting((2, 8))) for _ in range(2))
    first, again, *others = (
        ptx.TensorMap(*given)._encoded
        for given in [(matrix, (1, 8)), (matrix, (1, 8)), (matrix, (2, 8)), (other, (1, 8))]
    )
    assert first is again and not any(each is first for each in others)


@cuda.jit
def meets_the_grid(out):
    cuda.cg.this_grid().sync()
    out[0] = 1


@pytest.mark.parametrize(
    ("blocks", "shared_bytes", "cause"), [(1, 1 << 18, "cannot give a block"), (10**5, 0, "the card holds")]
)
def test_a_launch_that_the_driver_would_refuse_does_not_fit(blocks, shared_bytes, cause):
    with pytest.raises(machine.DoesNotFit, match=cause):
        launch(meets_the_grid, blocks, 32, zeros(1), shared_bytes=shared_bytes)
    assert_next_check_runs_on_the_card()


class TakesAllMemory:
    kernel, arguments = capture(spin), ()

    def perform(self, compiled):
        cuda.device_array(1 << 40, np.uint8)


def test_running_out_of_memory_does_not_fit():
    with pytest.raises(machine.DoesNotFit, match="too little free memory"):
        WORKER.run(TakesAllMemory(), seconds=10)


def test_the_listed_limits_are_the_drivers():
    device, sm = cuda.get_current_device(), MULTIPROCESSORS.get(machine.card().capability)
    if sm is None:
        pytest.skip("the card is not listed")
    assert sm.max_block_shared == device.MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
    assert 32 * sm.warps == device.MAX_THREADS_PER_MULTIPROCESSOR


def test_a_cap_on_registers_reaches_the_card():
    trial = Trial(find(27).puzzle, find(27).puzzle.first_case(), stubs.solution(find(27)))
    capped = replace(trial.kernel, options={"max_registers": 32})
    geometry = Geometry.of(1, 256)
    outcomes = [
        WORKER.run(Job(each, geometry, trial.fresh_arguments()), 10)[0] for each in (trial.kernel, capped)
    ]
    assert outcomes[0].blocks_per_sm < outcomes[1].blocks_per_sm or machine.card().capability == (7, 5)
    np.testing.assert_array_equal(outcomes[1].arrays[0], trial.expected["out"])


def test_a_hidden_card_is_not_found():
    result = python("-c", "from warpwise.gpu import machine; machine.hide_cards(); print(machine.card())")
    assert result.stdout == "None\n"


def test_the_simulator_refuses_device_arrays():
    with pytest.raises(TypeError, match="on the GPU"):
        simulate(swap_pairs, 1, 1, cuda.to_device(zeros(4)), zeros(4))


@pytest.mark.parametrize("entry", kernel_entries(), ids=lambda entry: entry.slug)
def test_occupancy_equals_the_drivers(entry):
    *_, case = entry.puzzle.cases(np.random.default_rng(0))
    trial = Trial(entry.puzzle, case, stubs.solution(entry))
    trial.simulate()
    job = Job(trial.kernel, case.geometry, trial.fresh_arguments(), case.shared_bytes)
    outcome, _ = WORKER.run(job, seconds=10)
    assert resources_of(trial.run).blocks_per_sm in (outcome.blocks_per_sm, None)
