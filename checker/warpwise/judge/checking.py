"""The three stages of a check: simulate, compile, and run on the GPU."""

import ast
from collections.abc import Callable
from typing import Literal

import numpy as np

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.findings import Fault, Finding, Kind, Remark
from warpwise.diagnostics.site import SourceError
from warpwise.diagnostics.wording import plural
from warpwise.gpu import machine
from warpwise.gpu.compiler import compile_run
from warpwise.gpu.fit import fitted
from warpwise.gpu.job import Job, Outcome
from warpwise.gpu.launcher import CHECK_SECONDS, WORKER
from warpwise.judge import causes
from warpwise.judge.comparison import wrong_result
from warpwise.judge.verdict import Stage, Verdict
from warpwise.judge.views import view_for
from warpwise.puzzle.definition import Puzzle, PuzzleError, Requirement, View, blamed_on
from warpwise.puzzle.rules import CompilerRule, Reading, Rule
from warpwise.puzzle.trial import Trial
from warpwise.source.function import Function

Through = Literal["simulate", "compile", "gpu"]  # the last stage to try
_MOST_REMARKS = 4


def check_answer(
    subject: Entry | Puzzle, load: Callable[[], Function], through: Through = "gpu", seed: int | None = None
) -> Verdict:
    """Check the kernel that `load` gives. With no `seed`, each case but the first has new inputs."""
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
    try:
        trials = [Trial(puzzle, case, kernel) for case in cases]
    except Fault as fault:  # a case's constants cannot be put into the kernel
        verdict.findings = [fault.finding]
        return verdict
    verdict.findings = _objections(entry, kernel, trials[0].names)
    if verdict.passed:
        _simulate(verdict, trials)
    if verdict.passed:
        verdict.stages["compile"] = verdict.stages["gpu"] = Stage(False, "skipped")
        if through != "simulate":
            _compile(verdict, trials)
    if verdict.passed and through == "gpu":
        _run_on_gpu(verdict, trials, rng)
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
    verdict.findings = [causes.of_run(findings[0], trial, _stub(verdict.entry)), *findings[1:]]
    verdict.trial = trial
    verdict.view = view or view_for(findings, trial.run, trial.puzzle.view)
    if findings[0].kind not in ("compile-error", "unsupported"):
        verdict.case = trial.case.describe()
    # The other notes are about polish, and would only distract from a fault.
    verdict.notes = [note for note in trial.run.notes if note.kind not in ("float64", "same-value")]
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


def _violation(trial: Trial, rule: Requirement, reading: Reading) -> Finding:
    explanation = f"The result is right, but it breaks this rule: {rule.text}"
    if trial.run.printed:
        explanation += " Reads inside `print` count too."
    remarks = reading.remarks[:_MOST_REMARKS]
    return Finding("rule", reading.summary, explanation, remarks, reading.cell, reading.threads)


def _simulate(verdict: Verdict, trials: list[Trial]) -> None:
    """Faults and wrong results in any case come before rules."""
    puzzle = trials[0].puzzle
    history: dict[Rule, list[Reading]] = {rule: [] for rule in puzzle.rules if isinstance(rule, Rule)}
    broken: tuple[Trial, list[Finding], View] | None = None
    for count, trial in enumerate(trials, 1):
        verdict.stages["simulate"] = Stage(True, plural(count, "case"))
        # A kernel that breaks a rule is often slow for that very reason, so it gets less time, and no blame.
        findings = trial.simulate(trial.step_limit // 10 if broken else None) or _wrong_outcome(trial)
        if findings and broken and findings[0].kind == "step-limit":
            break
        if findings:
            # A value that may be stale can cause any fault but one in the kernel's language.
            excused = trial.kernel.doubt if findings[0].kind not in ("compile-error", "unsupported") else None
            return _fail(verdict, trial, [excused] if excused else findings)
        if not broken:
            for rule, readings in history.items():
                with blamed_on(f"rule {rule.text!r}"):
                    readings.append(rule.measure(trial))
                if not isinstance(readings[-1], Reading):
                    raise PuzzleError(f"the puzzle's rule {rule.text!r} must measure a `Reading`")
            if over := [rule for rule in history if history[rule][-1].broken]:
                broken = trial, [_violation(trial, rule, history[rule][-1]) for rule in over], over[0].view
    if broken:
        return _fail(verdict, *broken)
    verdict.trial = trials[0]
    verdict.view = puzzle.view
    for readings in history.values():
        tightest = max(reversed(readings), key=lambda reading: reading.value / (reading.limit or 1))
        if tightest.label:
            verdict.measurements.append(str(tightest))
    # One note of each kind, from the smallest case that has it.
    verdict.notes = list({note.kind: note for trial in reversed(trials) for note in trial.run.notes}.values())


def _wrong_outcome(trial: Trial) -> list[Finding]:
    """For a run with no fault. A course's cases are so small that a right kernel's trace is complete."""
    if not trial.run.trace.complete and trial.puzzle.in_course:
        summary = "the kernel does far more work than the puzzle needs"
        why = "Each thread should do only its own share of the work."
        return [Finding("step-limit", summary, why, (trial.at_kernel,))]
    if finding := wrong_result(trial, trial.results):
        return [finding]
    if not trial.run.trace.complete and any(isinstance(rule, Rule) for rule in trial.puzzle.rules):
        raise PuzzleError(f"this case is too large to measure the puzzle's rules on: {trial.case.describe()}")
    return []


def _compile(verdict: Verdict, trials: list[Trial]) -> None:
    rules = [rule for rule in trials[0].puzzle.rules if isinstance(rule, CompilerRule)]
    for trial in trials:
        try:
            resources = compile_run(trial.run)
        except machine.NoGpu as problem:
            verdict.stages["compile"] = Stage(False, str(problem))
            return
        except Fault as fault:
            verdict.stages["compile"] = Stage(True, "does not compile")
            return _fail(verdict, trial, [fault.finding])
        verdict.stages["compile"] = Stage(True, repr(resources))
        for rule in rules:
            reading = rule.measure(trial, resources)
            if reading.broken:
                return _fail(verdict, trial, [_violation(trial, rule, reading)])
    if rules:
        verdict.measurements.append(repr(resources))


def _run_on_gpu(verdict: Verdict, trials: list[Trial], rng: np.random.Generator) -> None:
    card, first = machine.card(), trials[0]
    if card is None or not verdict.stages["compile"].ran:
        verdict.stages["gpu"] = Stage(False, f"{card.name} needs the compiler" if card else "none found")
        return
    needs = {name: need for trial in trials for name, need in trial.run.needs.items()}
    if reason := machine.lacking(needs, card.capability):
        verdict.stages["gpu"] = Stage(False, f"not run on the {card.name}: {reason}")
        return
    verdict.stages["gpu"] = Stage(True, card.name)
    try:
        for trial in trials:
            _launch(trial, timed=False)
        for case in first.puzzle.make_cases(first.puzzle.gpu_cases, rng):
            trial = Trial(first.puzzle, case, first.kernel)
            outcome = _launch(trial, timed=True)
            verdict.timings.append(_timing(trial, outcome, not first.run.counts.tensor_multiply_adds))
    except machine.DoesNotFit as problem:
        verdict.stages["gpu"] = Stage(False, f"not run on the {card.name}: {problem}")
    except (machine.NoGpu, MemoryError) as problem:
        verdict.stages["gpu"] = Stage(False, f"{card.name} could not be used: {problem}")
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
