"""Whatever happens to one launch, the next one works. No card is needed: the process is a mock."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.support import ROOT
from warpwise.diagnostics.findings import Fault
from warpwise.gpu import launcher
from warpwise.gpu.job import Job
from warpwise.gpu.machine import DoesNotFit, NoGpu
from warpwise.gpu.worker import _failure
from warpwise.sim.geometry import Geometry
from warpwise.source.function import Function

PATH = {"PYTHONPATH": str(ROOT / "checker")}
KERNEL = Function("kernel", "answer.py", 7, ("def kernel(out): pass\n",), {})


@pytest.fixture
def worker():
    worker = launcher.Worker([sys.executable, str(Path(__file__).with_name("mock_worker.py"))])
    yield worker
    worker.stop()


def run(worker, behaviour="work", seconds=30):
    """The id of the process that did the job."""
    outcome, printed = worker.run(Job(KERNEL, Geometry.of(1, 1), [behaviour]), seconds)
    assert printed == "printed"
    return outcome


def test_one_process_serves_many_launches(worker):
    assert run(worker) == run(worker)


@pytest.mark.parametrize(
    ("behaviour", "seconds", "kind", "cause"),
    [("hang", 0.2, "step-limit", "did not finish on the GPU"), ("fault", 30, "error", "not its own")],
)
def test_a_hang_or_a_fault_is_the_kernels(worker, behaviour, seconds, kind, cause):
    first = run(worker)
    with pytest.raises(Fault, match=cause) as caught:
        run(worker, behaviour, seconds)
    assert (caught.value.finding.kind, caught.value.finding.lines) == (kind, (7,))
    assert run(worker) != first


@pytest.mark.parametrize(
    ("behaviour", "cause"), [("death", "stopped"), ("no driver", "too old"), ("silence", "did not answer")]
)
def test_any_other_failure_is_the_machines(worker, monkeypatch, behaviour, cause):
    first = run(worker)
    with monkeypatch.context() as patch, pytest.raises(NoGpu, match=cause):
        patch.setattr(launcher, "COMPILE_SECONDS", 0.2 if behaviour == "silence" else 30)
        run(worker, behaviour)
    assert run(worker) != first


def test_a_launch_that_does_not_fit_is_told_from_a_broken_machine(worker):
    with pytest.raises(DoesNotFit, match="too little free memory"):
        run(worker, "too large")


@pytest.mark.parametrize(
    ("error", "answer"),
    [
        (DoesNotFit("the card holds 2 blocks"), "does not fit"),
        (RuntimeError("CUDA_ERROR_OUT_OF_MEMORY: no more"), "does not fit"),
        (RuntimeError("CUDA_ERROR_ILLEGAL_ADDRESS: not yours"), "fault"),
        (RuntimeError("CUDA_ERROR_NO_DEVICE: none"), "broken"),
    ],
)
def test_the_real_process_says_who_is_to_blame(error, answer):
    assert _failure(error)[0] == answer


@pytest.mark.parametrize("reaped", [True, False])
def test_the_real_process_ends_with_the_one_that_it_serves_though_its_parent_lives(reaped):
    """That is how Windows shows it. Its input stays open, as if a kernel hung and it never read again."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as served:
        command = [*launcher.WORKER._command, str(served.pid)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=ROOT, env=os.environ | PATH) as process:
            time.sleep(1.5)
            assert process.poll() is None
            served.kill()
            if reaped:
                served.wait()
            assert process.wait(timeout=60) == 1


def test_a_process_that_cannot_start_is_the_machines_failure():
    with pytest.raises(NoGpu, match="stopped"):
        run(launcher.Worker([sys.executable, "-c", "raise ImportError"]))
