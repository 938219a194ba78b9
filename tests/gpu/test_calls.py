"""A host function's later stages. In most of these tests, the simulated card stands in for a real one."""

import pickle

import numpy as np
import pytest
from numba import cloudpickle

from tests.puzzles.answers import edited, verdict_on
from tests.puzzles.test_host_functions import SOUND
from tests.support import needs_card, needs_compiler
from warpwise import simulated
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.gpu import machine
from warpwise.gpu.calls import CallJob, on_the_card, sendable
from warpwise.gpu.launcher import WORKER
from warpwise.gpu.replay import Replay

RIGHT = stubs.solution_code(find(56))


@pytest.fixture
def card(monkeypatch):
    """It gets the job as the worker process would, and `spoil` may change what it answers."""
    monkeypatch.setattr(machine, "card", lambda: machine.Card("Mock", (9, 0)))

    def with_results(spoil):
        def run(job, seconds):
            job = pickle.loads(cloudpickle.dumps(job))
            with simulated():
                outcomes = CallJob(job.kernel, job.pickled, job.calls[: job.untimed], job.untimed).perform()
            large = [
                (find(56).puzzle.reference(*call).astype(np.float32), 1e-3)
                for call in job.calls[job.untimed :]
            ]
            return [(spoil(result), seconds) for result, seconds in outcomes + large], ""

        monkeypatch.setattr(WORKER, "run", run)

    return with_results


@needs_compiler
def test_each_kernel_is_compiled_and_the_function_is_called_on_the_card(card):
    card(lambda result: result)
    verdict = verdict_on(56, RIGHT, "gpu")
    assert verdict.passed and [stage.detail for stage in verdict.stages.values()] == [
        "6 cases",
        "1 kernel",
        "Mock",
    ]
    assert "GPU 1.00 ms with the copies" in verdict.text()


def test_a_function_on_device_arrays_travels_with_its_cached_kernels_and_fills_its_output():
    a = np.arange(64, dtype=np.float16).reshape(8, 8) % 3
    job = CallJob.of(stubs.solution(find(63)), [[a, a]], 1, [[np.empty((8, 8), np.float16)]])
    with simulated():
        ((result, _),) = pickle.loads(cloudpickle.dumps(job)).perform()
    np.testing.assert_array_equal(result, a @ a.T)


def test_on_the_card_an_output_starts_as_nan():
    with simulated():
        out, a, number = on_the_card([np.zeros((2, 3), np.float16)], [np.ones(2), 5])
        assert np.isnan(out.copy_to_host()).all() and a.copy_to_host().tolist() == [1, 1] and number == 5


@needs_compiler
def test_a_result_that_is_wrong_only_on_the_card_fails(card):
    card(lambda result: result + np.float32(1))
    assert verdict_on(56, RIGHT, "gpu").findings[0].summary.startswith("on the GPU, result[0] is")


@needs_compiler
def test_a_function_that_cannot_be_sent_to_the_card_is_not_wrong(card):
    card(lambda result: result)
    source = "import threading\nLOCK = threading.Lock()\n" + edited(
        56, "return out", "LOCK.locked()\n    return out"
    )
    verdict = verdict_on(56, source, "gpu")
    assert verdict.passed and "cannot be sent" in verdict.stages["gpu"].detail


@needs_compiler
def test_a_block_with_too_many_registers_fails_at_its_launch(monkeypatch):
    monkeypatch.setattr("warpwise.gpu.compiler.compile_kernel", lambda *given: "Used 200 registers")
    (finding,) = verdict_on(56, edited(56, "WARPS = 4", "WARPS = 32"), "compile").findings
    assert "too few registers" in finding.summary and "row_per_warp[" in finding.remarks[0].site.text


@needs_compiler
def test_but_not_if_forall_chooses_the_block(monkeypatch):
    monkeypatch.setattr("warpwise.gpu.compiler.compile_kernel", lambda *given: "Used 200 registers")
    assert verdict_on(51, SOUND["forall, in place on the device"], "compile").passed


def test_results_in_a_buffer_that_each_call_reuses_are_kept_apart():
    source = "import numpy as np\nKEPT = np.zeros(1)\ndef overlap(a):\n    KEPT[:] = a\n    return KEPT\n"
    job = CallJob.of(stubs.load(find(55), source, "answer.py"), [[1], [2]], untimed=2)
    with simulated():
        assert [result[0] for result, _ in job.perform()] == [1, 2]


def test_a_replay_launches_again_from_the_same_inputs():
    scan, a = pickle.loads(sendable(stubs.solution(find(52)))), np.ones(2000, np.int32)
    with simulated() as device:
        replay = Replay(scan, [a])
        replay.restore()
        replay()
    first, again = device.runs[:3], device.runs[3:]
    assert replay.result[-1] == 2000 and not device.findings
    assert [run.geometry for run in again] == [run.geometry for run in first]
    np.testing.assert_array_equal(again[-1].before[0], a)  # although the first call scanned it in place


@needs_card
@pytest.mark.parametrize("design", SOUND)
def test_on_a_card_every_sound_design_runs(design):
    verdict = verdict_on(51, SOUND[design], "gpu")
    assert verdict.passed and verdict.stages["gpu"].ran, verdict
