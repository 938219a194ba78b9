"""The outcome of a check, as an object, as text and as JSON."""

import os
import sys
from dataclasses import asdict, dataclass, field
from typing import Any

from warpwise.course.catalog import Entry, following
from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.terminal import cell_number, emit
from warpwise.diagnostics.text import WIDTH, details, listing, paragraph
from warpwise.puzzle.definition import View
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.trial import Trial

STAGES = ("simulate", "compile", "gpu")
PRINTED_LINES = 20
_BOLD_GREEN, _BOLD_RED = "1;32", "1;31"


@dataclass(frozen=True)
class Stage:
    ran: bool
    detail: str  # what it did, or why it did not run


_NOT_REACHED = Stage(False, "the answer failed before this stage")


@dataclass(repr=False)
class Verdict:
    entry: Entry | None  # the puzzle's place in the course, if it has one
    kernel_name: str = "your kernel"
    findings: list[Finding] = field(default_factory=list)
    notes: list[Finding] = field(default_factory=list)
    stages: dict[str, Stage] = field(default_factory=lambda: dict.fromkeys(STAGES, _NOT_REACHED))
    measurements: list[str] = field(default_factory=list)
    timings: list[str] = field(default_factory=list)
    trial: Trial | HostTrial | None = None  # what `show` draws: the case that failed, or else the first
    view: View = "flow"  # the picture that shows best what happened in it
    case: str | None = None  # the case that failed, in words
    source: str | None = None  # the file that the answer came from
    shown_in: int | None = None  # the number of the notebook cell that has already displayed this

    @property
    def title(self) -> str:
        return self.entry.title if self.entry else self.kernel_name

    @property
    def passed(self) -> bool:
        return not self.findings

    @property
    def unsolved(self) -> bool:
        return any(finding.kind == "unsolved" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return self.text()

    def text(self, with_next: bool = True) -> str:
        paragraphs = self._passed(with_next) if self.passed else self._failed()
        for note in self.notes:
            heading = paragraph(f"Note: {note.summary}. {note.explanation}")
            paragraphs.append(f"{heading}\n{listing(note.remarks)}")
        if self.trial and (printed := self.trial.printed):
            who = "function" if isinstance(self.trial, HostTrial) else "kernel"
            lines = [f"  The {who} printed:", *printed[:PRINTED_LINES]]
            if len(printed) > PRINTED_LINES:
                lines.append(f"… and {len(printed) - PRINTED_LINES:,} more lines")
            paragraphs.append("\n    ".join(lines))
        return "\n\n".join(paragraphs)

    def _passed(self, with_next: bool) -> list[str]:
        simulator, compiler, gpu = (self.stages[name] for name in STAGES)
        compiled = "compiles" if compiler.ran else f"not compiled: {compiler.detail}"
        lines = [f"✓ {self.title}      simulator: {simulator.detail} · {compiled} · GPU: {gpu.detail}"]
        lines += [f"  {line}" for line in (self.source, *_packed(self.measurements), *self.timings) if line]
        if with_next and self.entry and (upcoming := following(self.entry)):
            lines.append(f"  Next: {upcoming.title}")
        return ["\n".join(lines)]

    def _failed(self) -> list[str]:
        finding = self.findings[0]
        if self.unsolved:
            return [f"○ {self.title}: {finding.summary}. {finding.explanation}"]
        heading = f"✗ {self.title}: {finding.summary}"
        if self.case:
            beside = f"{heading}      ({self.case})"
            heading = beside if len(beside) <= WIDTH else f"{heading}\n  ({self.case})"
        if self.source:
            heading += f"\n  {self.source}"
            file = finding.remarks[0].site.file if finding.remarks else ""
            if ", cell " in file:  # in a notebook
                heading += file[file.rindex(", cell ") :]
        return [heading, *details(finding)]

    def as_json(self) -> dict[str, Any]:
        return {
            "puzzle": self.entry.number if self.entry else None,
            "name": self.entry.name if self.entry else self.kernel_name,
            "passed": self.passed,
            "source": self.source,
            "case": self.case,
            "findings": list(map(_finding_json, self.findings)),
            "notes": list(map(_finding_json, self.notes)),
            "stages": {name: asdict(stage) for name, stage in self.stages.items()},
        }

    def display(self, with_next: bool = True) -> None:
        self.shown_in = cell_number()
        has_colour = (self.shown_in is not None or sys.stdout.isatty()) and not os.environ.get("NO_COLOR")
        style = _BOLD_GREEN if self.passed else _BOLD_RED
        emit(self.text(with_next), style if has_colour and not self.unsolved else "")

    def _ipython_display_(self) -> None:
        if self.shown_in != cell_number():
            self.display()


def _finding_json(finding: Finding) -> dict[str, Any]:
    return {"kind": finding.kind, "lines": list(finding.lines), "message": finding.message}


def _packed(parts: list[str]) -> list[str]:
    """As few lines as the parts fit on."""
    lines: list[str] = []
    for part in parts:
        if lines and len(f"  {lines[-1]} · {part}") <= WIDTH:
            lines[-1] += f" · {part}"
        else:
            lines.append(part)
    return lines
