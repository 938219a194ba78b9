"""The first stage of a check, for a kernel or a host function: simulate each case, and measure the rules."""

from collections.abc import Callable
from typing import Any, TypeVar

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.wording import plural
from warpwise.judge.interim import Interim
from warpwise.judge.verdict import Stage, Verdict
from warpwise.puzzle.attempt import Attempt
from warpwise.puzzle.definition import Requirement, View
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.mistakes import blamed_on
from warpwise.puzzle.rules import HostRule, Reading, Rule
from warpwise.puzzle.trial import Trial

AnyTrial = TypeVar("AnyTrial", Trial, HostTrial)
_MOST_REMARKS = 4
_OF_POLISH = ("float64", "same-value")  # notes that would only distract from a fault


def simulate_cases(
    verdict: Verdict,
    trials: list[AnyTrial],
    interim: Interim,
    wrong_outcome: Callable[[AnyTrial], list[Finding]],
    fail: Callable[[Verdict, AnyTrial, list[Finding], View | None], None],
) -> None:
    """Faults and wrong results in any case come before rules."""
    puzzle = trials[0].puzzle
    history: dict[Any, list[Reading]] = {
        rule: [] for rule in puzzle.rules if isinstance(rule, Rule | HostRule)
    }
    broken: tuple[AnyTrial, list[Finding], View | None] | None = None
    for count, trial in enumerate(trials, 1):
        verdict.stages["simulate"] = Stage(True, plural(count, "case"))
        interim.simulating(verdict, count, len(trials))
        # An answer that breaks a rule is often slow for that very reason, so it gets less time, and no blame.
        findings = trial.simulate(trial.step_limit // 10 if broken else None) or wrong_outcome(trial)
        if findings and broken and findings[0].kind == "step-limit":
            break
        if findings:
            # A value that may be stale can cause any fault but one in the kernel's language.
            excused = trial.kernel.doubt if findings[0].kind not in ("compile-error", "unsupported") else None
            return fail(verdict, trial, [excused] if excused else findings, None)
        if not broken:
            for rule, readings in history.items():
                with blamed_on(f"rule {rule.text!r}", puzzle.place):
                    readings.append(rule.measure(trial))
                if not isinstance(readings[-1], Reading):
                    raise puzzle.mistake(f"the puzzle's rule {rule.text!r} must measure a `Reading`")
            if over := [rule for rule in history if history[rule][-1].broken]:
                view = over[0].view if isinstance(over[0], Rule) else None
                broken = trial, [violation(trial, rule, history[rule][-1]) for rule in over], view
    if broken:
        return fail(verdict, *broken)
    verdict.trial = trials[0]
    verdict.view = puzzle.view
    for readings in history.values():
        tightest = max(reversed(readings), key=lambda reading: reading.value / (reading.limit or 1))
        if tightest.label and str(tightest) not in verdict.measurements:
            verdict.measurements.append(str(tightest))
    # One note of each kind, from the smallest case that has it.
    verdict.notes = list({note.kind: note for trial in reversed(trials) for note in trial.notes}.values())


def record_failure(verdict: Verdict, trial: Trial | HostTrial, findings: list[Finding]) -> None:
    verdict.findings, verdict.trial = findings, trial
    if findings[0].kind not in ("compile-error", "unsupported"):
        verdict.case = trial.case.describe()
    verdict.notes = [note for note in trial.notes if note.kind not in _OF_POLISH]


def violation(trial: Attempt, rule: Requirement, reading: Reading) -> Finding:
    explanation = f"The result is right, but it breaks this rule: {rule.text}"
    if trial.printed and isinstance(trial, Trial):
        explanation += " Reads inside `print` count too."
    remarks = reading.remarks[:_MOST_REMARKS]
    return Finding("rule", reading.summary, explanation, remarks, reading.cell, reading.threads)
