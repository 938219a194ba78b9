"""Checks, draws and profiles the text of an editor, as the commands do a file."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.site import SourceError
from warpwise.diagnostics.terminal import printable
from warpwise.judge.checking import check_answer
from warpwise.judge.verdict import Verdict
from warpwise.profiling import show_for_answer
from warpwise.puzzle.trial import Trial
from warpwise.site.tasks import FILE, StepTask, task_named
from warpwise.site.worker import outputs
from warpwise.source.function import Function
from warpwise.viz.cases import Cases
from warpwise.workspace import progress

_MOST_KEPT = 4
_checked: dict[tuple[str, str], Cases] = {}  # so that a picture shows the very run that was judged


def check(name: str, text: str, seed: int | None = None) -> None:
    _checked.pop((name, text), None)
    cases = _cases(name, text, seed)
    verdict = cases.verdict
    assert verdict is not None
    status = "solved" if verdict.passed else "started"
    if verdict.unsolved or (verdict.entry and not progress.is_attempt(verdict.entry, verdict)):
        status = "unsolved"
    outputs.send(
        {
            "kind": "verdict",
            "text": printable(verdict.text()),
            "status": status,
            "marks": list(_marks(verdict.findings[0])) if verdict.findings and not verdict.unsolved else [],
            "hasRun": _has_run(verdict),
        }
    )


def draw(name: str, text: str, view: str = "", case: int = 0, **fields: str) -> None:
    """`fields` are `cell`, `thread`, `block` and `launch`, as typed. An empty option keeps its default."""
    from warpwise.viz.showing import show_answer
    from warpwise.viz.views.runs.scene import parse_place

    cases = _cases(name, text)
    outputs.send({"kind": "cases", "cases": [each.describe() for each in cases.listed]})
    options = {key: value if key == "cell" else parse_place(value) for key, value in fields.items() if value}
    show_answer(cases, view or None, case or None, **options)


def profile(name: str, text: str) -> None:
    cases = _cases(name, text)
    assert cases.verdict is not None and cases.load
    show_for_answer(cases.verdict, cases.load)


def _cases(name: str, text: str, seed: int | None = None) -> Cases:
    if (name, text) not in _checked:
        task = task_named(name)
        load = functools.cache(lambda: task.load(text))
        verdict = None
        if isinstance(task, StepTask):
            with contextlib.suppress(SourceError):  # which the check reports
                verdict = _unsolved(task, load())
        verdict = check_answer(task.subject, load, seed=seed) if verdict is None else verdict
        _checked[name, text] = Cases(task.subject, verdict, load)
        if len(_checked) > _MOST_KEPT:
            del _checked[next(iter(_checked))]
    return _checked[name, text]


def _unsolved(task: StepTask, kernel: Function) -> Verdict | None:
    if not task.step.is_untouched(task.title, kernel):
        return None
    return Verdict(
        None, task.title, [Finding("unsolved", "unsolved", "Write your code where the comment says.")]
    )


def _has_run(verdict: Verdict) -> bool:
    """A kernel that does not compile has a trial, but nothing to draw."""
    trial = verdict.trial
    return bool(trial.run.allocations) if isinstance(trial, Trial) else trial is not None


def _marks(finding: Finding) -> Iterator[dict[str, Any]]:
    """The lines that the message cites, if they are the student's."""
    for remarks, is_suspect in (finding.remarks, False), (finding.suspects, True):
        for remark in remarks:
            if remark.site.file == FILE:
                words = remark.text or ("this leads to the fault" if is_suspect else finding.summary)
                yield {"line": remark.site.line, "text": words, "isSuspect": is_suspect}
