"""The three stages of a check: simulate, compile, and run on the GPU."""

import ast
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import Any, Literal

import numpy as np

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.findings import Fault, Finding, Kind, Remark
from warpwise.diagnostics.site import SourceError
from warpwise.diagnostics.wording import plural
from warpwise.gpu import ahead, machine
from warpwise.gpu.compiler import compile_run
from warpwise.gpu.fit import fitted
from warpwise.gpu.job import Job, Outcome
from warpwise.gpu.launcher import CHECK_SECONDS, WORKER
from warpwise.gpu.resources import Resources
from warpwise.hardware import H100_CAPABILITY, max_registers
from warpwise.judge import causes, host_checking
from warpwise.judge.cases import record_failure, simulate_cases, violation
from warpwise.judge.comparison import wrong_result
from warpwise.judge.interim import Interim
from warpwise.judge.stages import excusing_the_card, has_card_for
from warpwise.judge.verdict import Stage, Verdict
from warpwise.judge.views import view_for
from warpwise.puzzle.definition import Puzzle, View
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.mistakes import PuzzleError, blamed_on
from warpwise.puzzle.rules import CompilerRule, Rule
from warpwise.puzzle.trial import Trial
from warpwise.sim.collector import collecting_seldom
from warpwise.source.function import Function

Through = Literal["simulate", "compile", "gpu"]  # the last stage to try


def check_answer(
    subject: Entry | Puzzle,
    load: Callable[[], Function],
    through: Through = "gpu",
    seed: int | None = None,
    *,
    shows_progress: bool = False,
    compiles_ahead: bool = False,
) -> Verdict:
    """Check the answer that `load` gives. With no `seed`, each case but the first has new inputs.

    The last two are for someone who is waiting. One shows what is known so far, and the other lets a second
    process compile during the simulation. Neither changes the verdict.
    """
    with collecting_seldom(), closing(Interim(shows_progress)) as interim:
        verdict = _check(subject, load, through, seed, interim, compiles_ahead)
    has_failed = not (verdict.passed or verdict.unsolved)
    if has_failed and isinstance(subject, Entry) and subject.is_unproven and subject.has_solution:
        _require_the_solution_to_pass(subject, load, verdict)
    return verdict


def _require_the_solution_to_pass(entry: Entry, load: Callable[[], Function], verdict: Verdict) -> None:
    """If it fails the very case that an answer has failed, the fault may well be the harness's."""
    try:
        if load().file == str(entry.solution_path):
            return
    except SourceError:  # The harness has had no part in that.
        return
    on_that_case = entry.with_only(verdict.trial.case) if verdict.trial else entry
    theirs = _check(on_that_case, lambda: stubs.solution(entry), "simulate", None, Interim(is_shown=False))
    if not theirs.passed:
        raise solution_fails(entry, theirs)


def solution_fails(entry: Entry, verdict: Verdict) -> PuzzleError:
    """Nothing tells whether the harness is wrong or the solution, so it names both."""
    problem = (
        f"even the solution fails this case ({verdict.case})" if verdict.case else "even the solution fails"
    )
    problem += (
        f", so either that is wrong, or the case, the reference or a rule. In {entry.solution_path.name}"
    )
    place = verdict.trial.case.declared_at if verdict.trial else None
    return entry.puzzle.mistake(f"{problem}: {verdict.findings[0].message}", place)


def _check(
    subject: Entry | Puzzle,
    load: Callable[[], Function],
    through: Through,
    seed: int | None,
    interim: Interim,
    compiles_ahead: bool = False,
) -> Verdict:
    entry, puzzle = (subject, subject.puzzle) if isinstance(subject, Entry) else (None, subject)
    verdict = Verdict(entry)
    try:
        kernel = load()
    except SourceError as error:
        kind: Kind = "compile-error" if str(error).startswith("syntax error") else "error"
        finding = Finding(kind, str(error), remarks=(Remark(error.site),) if error.site else ())
        verdict.findings = [causes.of_loading(finding, _stub(entry))]
        return verdict
    verdict.kernel_name = kernel.name
    rng = np.random.default_rng(seed)
    cases = list(puzzle.make_cases(puzzle.cases, rng))
    cases[:1] = [puzzle.first_case()]  # the same case, but with the values that the goal shows
    trials: list[Any]
    try:
        trials = [(HostTrial if puzzle.host_function else Trial)(puzzle, case, kernel) for case in cases]
    except Fault as fault:  # a case's constants cannot be put into the kernel
        verdict.findings = [fault.finding]
        return verdict
    simulate, compile_kernels, run_on_gpu = _HOST_STAGES if puzzle.host_function else _KERNEL_STAGES
    verdict.findings = _objections(entry, kernel, trials[0].names)
    if not verdict.passed:
        return verdict
    is_early = compiles_ahead and through != "simulate" and not puzzle.host_function
    with _compiling_ahead(trials) if is_early else nullcontext():
        simulate(verdict, trials, interim)
        if verdict.passed:
            verdict.stages["compile"] = verdict.stages["gpu"] = Stage(False, "skipped")
            if through != "simulate":
                compile_kernels(verdict, trials, interim)
    if verdict.passed and through == "gpu":
        run_on_gpu(verdict, trials, rng, interim)
    return verdict


def _objections(entry: Entry | None, kernel: Function, names: list[str]) -> list[Finding]:
    """What can be said without running it."""
    where, count = (Remark(kernel.site()),), len(kernel.parameters)
    if not (count - len(kernel.defaults) <= len(names) <= count or kernel.tree.args.vararg):
        summary = f"`{kernel.name}` takes {plural(count, 'parameter')}, but the puzzle passes {len(names)}"
        advice = f"Those are the puzzle's `outputs` and the case's inputs: {', '.join(names)}."
        if entry:
            advice = f"Its signature is `def {entry.kernel_name}({', '.join(names)})`."
        return [Finding("error", summary, advice, where)]
    if entry and stubs.is_unsolved(entry, kernel):
        advice = "Write your code where the comment says, then check again."
        return [Finding("unsolved", "unsolved", advice, where)]
    return []


def _fail(verdict: Verdict, trial: Trial, findings: list[Finding], view: View | None = None) -> None:
    record_failure(verdict, trial, [causes.of_run(findings[0], trial, _stub(verdict.entry)), *findings[1:]])
    verdict.view = view or view_for(findings, trial.run, trial.puzzle.view)
    verdict.notes += _leftovers(trial.kernel)
    renamed = [name for name in trial.puzzle.outputs if trial.parameter(name) != name]
    if renamed and not trial.puzzle.in_course:
        summary = (
            f"no parameter is called `{renamed[0]}`, so `{trial.parameter(renamed[0])}` gets that output"
        )
        why = "If another is the output, name that one in the puzzle's `outputs`."
        verdict.notes.append(Finding("unnamed-output", summary, why, (trial.at_kernel,)))


def _stub(entry: Entry | None) -> Function | None:
    """What the student was given, and may trust. A repair puzzle's starter has a fault of its own."""
    return stubs.stub(entry) if entry and not entry.puzzle.starter_finding else None


def _leftovers(kernel: Function) -> list[Finding]:
    """In a notebook, a variable that the kernel forgets to assign may happen to exist outside it."""
    for name in (node for node in ast.walk(kernel.tree) if isinstance(node, ast.Name)):
        if name.id.islower() and isinstance(kernel.bindings.get(name.id), int | float | np.ndarray):
            summary = f"`{name.id}` is neither a parameter nor assigned in the kernel"
            why = "It is taken from outside, where some other code has left it."
            return [Finding("outside-name", summary, why, (Remark(kernel.site(name.lineno)),))]
    return []


def _compiling_ahead(trials: list[Trial]) -> AbstractContextManager[None]:
    if not ahead.is_worthwhile({trial.kernel for trial in trials}):
        return nullcontext()
    card = machine.target()
    launches = (
        (each.kernel, each.case.geometry, each.fresh_arguments(), each.case.shared_bytes) for each in trials
    )
    return ahead.offering([ahead.CompileJob(*launch, card) for launch in launches])


def _simulate(verdict: Verdict, trials: list[Trial], interim: Interim) -> None:
    simulate_cases(verdict, trials, interim, _wrong_outcome, _fail)


def _wrong_outcome(trial: Trial) -> list[Finding]:
    """For a run with no fault. A course's cases are so small that a right kernel's trace is complete."""
    if not trial.run.trace.complete and trial.puzzle.in_course:
        summary = "the kernel does far more work than the puzzle needs"
        why = "Each thread should do only its own share of the work."
        return [Finding("step-limit", summary, why, (trial.at_kernel,))]
    if finding := wrong_result(trial, trial.results):
        return [finding]
    if not trial.run.trace.complete and any(isinstance(rule, Rule) for rule in trial.puzzle.rules):
        problem = f"this case is too large to measure the puzzle's rules on: {trial.case.describe()}"
        raise trial.puzzle.mistake(problem, trial.case.declared_at)
    return []


def _compile(verdict: Verdict, trials: list[Trial], interim: Interim) -> None:
    rules = [rule for rule in trials[0].puzzle.rules if isinstance(rule, CompilerRule)]
    for count, trial in enumerate(trials, 1):
        interim.compiling(verdict, count, len(trials))
        ahead.collect(trial.run)
        try:
            resources = compile_run(trial.run)
        except machine.NoGpu as problem:
            verdict.stages["compile"] = Stage(False, str(problem))
            return
        except Fault as fault:
            verdict.stages["compile"] = Stage(True, "does not compile")
            return _fail(verdict, trial, [fault.finding])
        verdict.stages["compile"] = Stage(True, repr(resources))
        _note_shortage(verdict, trial, resources)
        for rule in rules:
            with blamed_on(f"rule {rule.text!r}", trial.puzzle.place):
                reading = rule.measure(trial, resources)
            if reading.broken:
                return _fail(verdict, trial, [violation(trial, rule, reading)])
    if rules:
        verdict.measurements.append(repr(resources))


def _note_shortage(verdict: Verdict, trial: Trial, resources: Resources) -> None:
    """It is no fault, since another version of the compiler may need fewer registers."""
    is_noted = any(note.kind == "registers" for note in verdict.notes)
    if resources.capability == H100_CAPABILITY and resources.shortage and not is_noted:
        summary = f"an H100 would refuse one case: {resources.shortage}"
        most = max_registers(resources.block_threads)
        advice = f"Keep fewer values at once, or cap the kernel with `@cuda.jit(max_registers={most})`."
        verdict.notes.append(Finding("registers", summary, advice, (trial.at_kernel,)))


def _run_on_gpu(verdict: Verdict, trials: list[Trial], rng: np.random.Generator, interim: Interim) -> None:
    first = trials[0]
    if not has_card_for(verdict, (trial.run for trial in trials)):
        return
    interim.running_on_gpu(verdict)
    with excusing_the_card(verdict):
        try:
            for trial in trials:
                _launch(trial, timed=False)
            for case in first.puzzle.make_cases(first.puzzle.gpu_cases, rng):
                trial = Trial(first.puzzle, case, first.kernel)
                outcome = _launch(trial, timed=True)
                verdict.timings.append(_timing(trial, outcome, not first.run.counts.tensor_multiply_adds))
        except Fault as fault:
            verdict.findings = [fault.finding]
            verdict.case = trial.case.describe()
            verdict.view = view_for(verdict.findings, first.run, first.puzzle.view)


def _launch(trial: Trial, timed: bool) -> Outcome:
    case, arguments = trial.case, trial.fresh_arguments()
    kernel = fitted(trial.kernel, arguments, case.geometry, case.shared_bytes)
    job = Job(kernel, case.geometry, arguments, case.shared_bytes, case.fills_card, timed)
    outcome, _ = WORKER.run(job, CHECK_SECONDS)
    if finding := wrong_result(trial, trial.by_name(outcome.arrays), on_gpu=True):
        raise Fault(finding)
    return outcome


def _timing(trial: Trial, outcome: Outcome, memory_bound: bool) -> str:
    assert outcome.seconds
    gpu = f"GPU {1000 * outcome.seconds:.2f} ms"
    if memory_bound:
        moved = sum(array.nbytes for array in outcome.arrays.values())
        gpu += f" ({moved / outcome.seconds / 1e9:,.0f} GB/s)"
    return f"{trial.case.describe(outcome.geometry)}: {gpu} · NumPy {1000 * trial.reference_seconds:.0f} ms"


_Stages = tuple[Callable[..., None], Callable[..., None], Callable[..., None]]
_KERNEL_STAGES: _Stages = _simulate, _compile, _run_on_gpu
_HOST_STAGES: _Stages = host_checking.simulate, host_checking.compile_kernels, host_checking.run_on_gpu
