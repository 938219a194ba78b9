"""`simulated()`: what it gives, and that it leaves nothing behind."""

import pickle
import threading
import warnings

import numpy as np
import pytest
from numba import cuda, float32
from numba.cuda.cudadrv import driver

import warpwise
from tests.host.kernels import count, fill, kinds, racy_count
from tests.support import needs_card, needs_compiler, python, zeros
from warpwise.diagnostics.errors import CourseError
from warpwise.gpu import machine
from warpwise.host import device as device_module
from warpwise.host.errors import NotSimulated


def test_leaving_undoes_it_even_after_an_error():
    def state():
        return cuda.is_available(), cuda.pinned_array, driver.host_to_device, list(warnings.filters)

    fresh = cuda.jit(fill.py_func)
    with warpwise.simulated():  # the first time, it imports modules that add filters
        pass
    before = state()
    with pytest.raises(KeyError), warpwise.simulated():
        assert cuda.is_available()
        fresh[1, 4](zeros(4), 1)
        assert len(fresh.overloads) == 1
        raise KeyError
    assert state() == before
    assert not fresh.overloads


def test_an_array_outlasts_it_but_can_be_used_only_inside_another():
    with warpwise.simulated():
        d, stream = cuda.to_device(np.arange(3.0)), cuda.stream()
    with pytest.raises(Exception, match=r"(?i)driver|cuda"):
        d.copy_to_host()
    with warpwise.simulated():
        assert d.copy_to_host(stream=stream).tolist() == [0, 1, 2]


def test_findings_go_to_the_innermost(device):
    with warpwise.simulated() as inner:
        racy_count[1, 2](zeros(1))
    count[1, 2](zeros(1))
    assert (kinds(inner.findings), len(inner.runs)) == (["race"], 1)
    assert (device.findings, len(device.runs)) == ([], 1)


def test_each_launch_has_a_run_with_its_own_counts_and_findings(device):
    d = cuda.device_array(64, np.float32)
    fill[1, 32](d, 1)
    fill[2, 32](d, 2)
    for _ in range(2):
        racy_count[1, 2](d)
    assert [run.counts.global_store_sectors for run in device.runs] == [4, 8, 1, 1]
    assert [kinds(run.findings) for run in device.runs] == [[], [], ["race"], ["race"]]
    assert kinds(device.findings) == ["race"]


def test_counts_follow_the_data_when_a_translation_is_used_again(device):
    @cuda.jit
    def gather(out, a, step):
        out[cuda.grid(1)] = a[step * cuda.grid(1)]

    for step in (1, 8, 1, 2):
        gather[1, 32](zeros(32), zeros(256), step)
    assert [run.counts.global_load_sectors for run in device.runs] == [4, 32, 4, 8]


def test_a_run_is_drawn_from_the_values_that_it_began_with(device):
    d = cuda.to_device(zeros(4))
    fill[1, 4](d, 7)
    fill[1, 4](d, 9)
    texts = {
        text.get_text() for text in device.runs[0].show().findobj(lambda each: hasattr(each, "get_text"))
    }
    assert "7" in texts and "9" not in texts
    assert d.copy_to_host().tolist() == [9] * 4


def test_old_runs_give_up_their_arrays(device, monkeypatch):
    monkeypatch.setattr(device_module, "KEPT_BYTES", 1000)
    for _ in range(3):
        fill[1, 100](zeros(100), 1)
    assert [run.before is not None for run in device.runs] == [False, True, True]
    with pytest.raises(CourseError, match="no copy of its arrays was kept"):
        device.runs[0].show()


def test_memory_is_freed_with_its_last_array(device):
    free = cuda.current_context().get_memory_info().free
    d = cuda.device_array(1000, np.uint8)
    fill[1, 4](d, 1)
    part = d[10:]
    del d
    assert cuda.current_context().get_memory_info().free <= free - 1000
    del part
    assert cuda.current_context().get_memory_info().free >= free


def test_threads_take_turns(device):
    total = cuda.to_device(zeros(1))
    threads = [threading.Thread(target=lambda: [count[1, 8](total) for _ in range(20)]) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (total[0], device.findings) == (640, [])


def test_the_checker_does_not_take_the_simulated_card_for_a_real_one():
    real = machine.card()
    machine.card.cache_clear()
    with warpwise.simulated():
        assert machine.card() == real


@pytest.mark.parametrize(
    ("use", "named"),
    [
        (lambda: cuda.to_device(zeros(1)).get_ipc_handle(), "get_ipc_handle"),
        (lambda: driver.driver.cuMemAlloc(8), "cuMemAlloc"),
        (lambda: cuda.jit(link=["other.cu"])(fill.py_func)[1, 1](zeros(1), 1), "link"),
        (lambda: cuda.jit("void(float32[:])")(count.py_func).inspect_sass(), "inspect_sass"),
    ],
)
def test_what_is_left_out_is_named(device, use, named):
    with pytest.raises(NotSimulated, match=f"Warpwise does not simulate .*`{named}`"):
        use()


@pytest.mark.parametrize("kind", ["pinned", "mapped", "managed"])
def test_host_memory_can_be_pickled(device, kind):
    a = getattr(cuda, f"{kind}_array")(2)
    a[:] = 3
    assert pickle.loads(pickle.dumps(a)).tolist() == [3, 3]


def test_what_kernels_allocate_is_not_counted(device, monkeypatch):
    rtsys = pytest.importorskip("numba.cuda.memory_management").rtsys

    @cuda.jit
    def total(out):
        out[0] = np.ones(3).sum()

    monkeypatch.setattr("numba.core.config.CUDA_ENABLE_NRT", True)
    rtsys.memsys_enable_stats()
    fill[1, 1](zeros(1), 1)
    assert rtsys.get_allocation_stats().alloc == 0
    total[1, 1](zeros(1))
    with pytest.raises(NotSimulated, match="counts of what kernels have allocated"):
        rtsys.get_allocation_stats()


def test_detect_describes_an_h100(device, capsys):
    assert cuda.detect()
    assert "H100" in capsys.readouterr().out
    with cuda.gpus[0], cuda.defer_cleanup(), cuda.profiling():
        gpu = cuda.get_current_device()
        assert (gpu.MULTIPROCESSOR_COUNT, gpu.WARP_SIZE, gpu.MAX_SHARED_MEMORY_PER_BLOCK) == (132, 32, 49152)
    cuda.close()


def declared_pair():
    @cuda.jit("float32(float32)", device=True)
    def halve(x):
        return x / 2

    @cuda.jit("void(float32[:])")
    def kernel(a):
        a[0] = halve(a[0])

    return kernel


@needs_compiler
def test_the_real_compiler_still_works_inside(device):
    kernel = declared_pair()
    assert ".entry" in cuda.compile_ptx(kernel.py_func, (float32[:],), cc=(9, 0))[0]
    assert ".entry" in kernel.inspect_asm(kernel.signatures[0])
    kernel[1, 1](a := np.full(1, 3, np.float32))
    assert a[0] == 1.5
    assert kernel.get_regs_per_thread() == device.runs[0].resources().registers > 0


@needs_card
def test_what_was_declared_inside_runs_on_a_real_card_afterwards():
    cuda.to_device(zeros(1))
    with warpwise.simulated() as device:
        kernel = declared_pair()
        kernel[1, 1](a := np.full(1, 12, np.float32))
        fill[1, 1](b := zeros(1), 1)
    kernel[1, 1](a)
    fill[1, 1](b, 2)
    assert (a[0], b[0], len(device.runs)) == (3, 2, 2)


def test_it_is_refused_once_numbas_own_simulator_is_imported():
    result = python("-c", "import warpwise; warpwise.simulated()", NUMBA_ENABLE_CUDASIM="1")
    assert "NUMBA_ENABLE_CUDASIM set. Unset it" in result.stderr
