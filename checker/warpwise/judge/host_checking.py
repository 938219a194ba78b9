"""The stages for a host function: call it on the simulated card, compile its kernels, call it on a GPU."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding, Remark
from warpwise.diagnostics.wording import plural
from warpwise.gpu import machine
from warpwise.gpu.calls import CallJob
from warpwise.gpu.compiler import compile_run
from warpwise.gpu.launcher import CALL_SECONDS, WORKER
from warpwise.hardware import H100_CAPABILITY
from warpwise.judge.cases import record_failure, simulate_cases
from warpwise.judge.interim import Interim
from warpwise.judge.returned import wrong_return, wrong_values
from warpwise.judge.stages import excusing_the_card, has_card_for
from warpwise.judge.verdict import Stage, Verdict
from warpwise.puzzle.host_trial import HostTrial
from warpwise.source.function import GlobalArray


def simulate(verdict: Verdict, trials: list[HostTrial], interim: Interim) -> None:
    from warpwise.host.calls import afresh

    with afresh():
        simulate_cases(verdict, trials, interim, wrong_return, lambda *failure: record_failure(*failure[:3]))
    if verdict.passed:
        verdict.trial = trials[min(trials[0].puzzle.drawn_case, len(trials)) - 1]


def compile_kernels(verdict: Verdict, trials: list[HostTrial], interim: Interim) -> None:
    kernels, seen = set(), set()
    for count, trial in enumerate(trials, 1):
        interim.compiling(verdict, count, len(trials))
        for launch, run in zip(trial.journal.launches, trial.called.runs, strict=True):
            # numba's own kernels compile. One that takes a device array from outside needs a card to.
            bindings = (value for function in run.kernel.family() for value in function.bindings.values())
            key = run.program.blocks[0], run.geometry.block_threads
            if key in seen or run.kernel.library or any(isinstance(value, GlobalArray) for value in bindings):
                continue
            seen.add(key)
            kernels.add((run.kernel.file, run.kernel.first_line))
            try:
                resources = compile_run(run)
            except machine.NoGpu as problem:
                verdict.stages["compile"] = Stage(False, str(problem))
                return
            except Fault as fault:
                verdict.stages["compile"] = Stage(True, "does not compile")
                return record_failure(verdict, trial, [fault.finding])
            is_their_choice = launch not in trial.journal.with_any_block
            if resources.capability == H100_CAPABILITY and resources.shortage and is_their_choice:
                verdict.stages["compile"] = Stage(True, repr(resources))
                remarks = (Remark(launch.site, "use a smaller block"),)
                return record_failure(verdict, trial, [Finding("error", resources.shortage, "", remarks)])
    verdict.stages["compile"] = Stage(True, plural(len(kernels), "kernel"))


def run_on_gpu(verdict: Verdict, trials: list[HostTrial], rng: np.random.Generator, interim: Interim) -> None:
    if not has_card_for(verdict, (run for trial in trials for run in trial.called.runs)):
        return
    interim.running_on_gpu(verdict)
    puzzle, function = trials[0].puzzle, trials[0].kernel
    large = [HostTrial(puzzle, case, function) for case in puzzle.make_cases(puzzle.gpu_cases, rng)]
    with excusing_the_card(verdict):
        try:
            for trial, finding in _on_gpu([*trials, *large], verdict.timings, len(trials)):
                verdict.findings = [replace(finding, summary=f"on the GPU, {finding.summary}")]
                verdict.case = trial.case.describe()
                break
        except Fault as fault:
            verdict.findings = [fault.finding]


def _on_gpu(trials: list[HostTrial], timings: list[str], untimed: int) -> Iterator[tuple[HostTrial, Finding]]:
    """One job makes all the calls, so that each kernel is compiled once. Yields those that are wrong."""
    calls = [list(each.case.copied_inputs().values()) for each in trials]
    job = CallJob.of(trials[0].kernel, calls, untimed, [each.outputs() for each in trials])
    outcomes, _ = WORKER.run(job, CALL_SECONDS)
    for trial, (result, seconds) in zip(trials, outcomes, strict=True):
        if finding := wrong_values(trial, result):
            yield trial, finding
        elif seconds:
            extra = "the host's work" if trial.puzzle.on_device else "the copies"
            times = (
                f"GPU {1000 * seconds:.2f} ms with {extra} · NumPy {1000 * trial.reference_seconds:.0f} ms"
            )
            timings.append(f"{trial.case.describe()}: {times}")
