"""Collects what a run finds, and decides which findings are causes and which are mere consequences."""

from dataclasses import dataclass, field

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.terminal import emit

MAX_FINDINGS = 8
MAX_PRINTED = 10_000
_HARMLESS_RACE = "same-value"  # beside a fault this note is dropped: the values may agree only because of it


def emit_printed(lines: list[str]) -> None:
    """What the threads of a run have printed."""
    if lines:
        emit("\n".join(lines))
    if len(lines) == MAX_PRINTED:
        emit("(the rest is left out)")


@dataclass
class Report:
    """Collects what a run finds, and decides which findings are causes and which are mere consequences."""

    findings: list[Finding] = field(default_factory=list)
    notes: dict[str, Finding] = field(default_factory=dict)
    printed: list[str] = field(default_factory=list)
    bypass_came_first: bool = False  # threads went past a wait before any fault, so that may be the cause
    is_for_a_program: bool = False  # whose author wants both of two faults that seldom cause each other

    def add(self, finding: Finding) -> None:
        """Keep the first fault, and others of its kind on other lines. Any other may follow from it."""
        if self.findings and self._is_the_cause(finding, self.findings[0]):
            self.findings.clear()
        self.notes.pop(_HARMLESS_RACE, None)
        is_new = all(self._is_apart(finding, old) for old in self.findings)
        if is_new and len(self.findings) < MAX_FINDINGS:
            self.findings.append(finding)

    def note(self, note: Finding) -> None:
        """A remark that fails nothing. The first of each kind is kept."""
        if not (self.findings and note.kind == _HARMLESS_RACE):
            self.notes.setdefault(note.kind, note)

    def _is_apart(self, finding: Finding, old: Finding) -> bool:
        if finding.kind == old.kind:
            return finding.lines != old.lines
        return self.is_for_a_program and {finding.kind, old.kind} == {"out-of-bounds", "race"}

    def _is_the_cause(self, finding: Finding, first: Finding) -> bool:
        if finding.kind in ("race", "async-hazard") and first.kind == "uninitialized-read":
            # A cell that another thread writes later was not forgotten: the read came too early.
            return any(remark.site == first.remarks[0].site for remark in finding.remarks)
        skipped_a_wait = finding.kind in ("barrier-divergence", "warp-mask") and self.bypass_came_first
        return skipped_a_wait and first.kind in ("race", "uninitialized-read", "async-hazard")
