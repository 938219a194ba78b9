"""What a program's run has found so far, each finding printed once."""

import sys
from collections import deque
from dataclasses import replace
from typing import TextIO

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.terminal import emit
from warpwise.diagnostics.text import details
from warpwise.hardware import H100_MULTIPROCESSORS
from warpwise.host.journal import Journal
from warpwise.host.places import place_of
from warpwise.host.profiles import Profiles
from warpwise.sim.run import Run

KEPT_BYTES = 1 << 28  # of arguments, for drawing the latest runs
_ONLY_IN_A_RUN = ("float64",)  # notes about speed, which most programs would get


class Device:
    """What `simulated()` gives: `findings`, `notes`, and `runs` with one for each launch."""

    def __init__(
        self,
        allow_negative_indices: bool = False,
        keep_runs: bool = True,
        stream: TextIO | None = None,
        run_type: type[Run] = Run,
    ) -> None:
        self.findings: list[Finding] = []
        self.notes: list[Finding] = []
        self.runs: list[Run] = []
        self.allow_negative_indices = allow_negative_indices
        self.keep_runs = keep_runs
        self.profiles: Profiles | None = None  # with `warpwise run --profile`
        self.journal: Journal | None = None  # in the check of a host function
        self.multiprocessors = H100_MULTIPROCESSORS  # as it tells a program that asks
        self._run_type = run_type
        self.reported: set[object] = set()  # the findings that count against the program
        self.latest: dict[object, str] = {}  # the text of those since `start_afresh`, new or not
        self._stream = stream
        self._known: set[object] = set()
        self._printed: set[object] = set()
        self._kept: deque[tuple[int, int]] = deque()  # the runs that have their arguments, and the bytes
        self._kept_bytes = 0

    @property
    def stream(self) -> TextIO:
        return self._stream or sys.stderr

    def report(self, finding: Finding, launch: Site | None = None, raised: bool = False) -> None:
        """One that is `raised` as a card raises it is not printed: the program may expect it."""
        if self._is_new(finding):
            self.findings.append(finding)
        if not raised and _identity(finding) not in self.latest:
            self.reported.add(_identity(finding))
            self.latest[_identity(finding)] = text = describe(finding, launch)
            self._print(finding, text)

    def note(self, note: Finding, launch: Site | None = None) -> None:
        if note.kind not in _ONLY_IN_A_RUN:
            if self._is_new(note):
                self.notes.append(note)
            if _identity(note) not in self._printed:
                self._print(note, describe(note, launch, "note: "))

    def note_once(self, note: Finding) -> None:
        """Wherever else it comes up."""
        if all(note.kind != each.kind for each in self.notes):
            self.note(note)

    def start_afresh(self, print_again: bool = False) -> None:
        """For the next test, or the next cell of a notebook."""
        self.latest = {}
        if print_again:
            self._printed.clear()

    def add_run(self, run: Run, nbytes: int) -> None:
        """Older runs give up their copies of the arguments, so that memory does not fill up."""
        self._kept.append((len(self.runs), nbytes))
        self._kept_bytes += nbytes
        self.runs.append(self._run_type(**vars(run)))
        while self._kept_bytes > KEPT_BYTES:
            position, nbytes = self._kept.popleft()
            self.runs[position] = replace(self.runs[position], before=None)
            self._kept_bytes -= nbytes

    def _is_new(self, finding: Finding) -> bool:
        is_new = _identity(finding) not in self._known
        self._known.add(_identity(finding))
        return is_new

    def _print(self, finding: Finding, text: str) -> None:
        if _identity(finding) not in self._printed:
            self._printed.add(_identity(finding))
            sys.stdout.flush()  # so that it stands after what the program has printed
            emit(f"{text}\n", stream=self.stream)
            self.stream.flush()

    def __repr__(self) -> str:
        return f"<simulated H100: {len(self.runs)} runs, {len(self.findings)} findings>"


def _identity(finding: Finding) -> object:
    """The same slip shows in other threads and cells from launch to launch, but on the same lines."""
    return finding.kind, frozenset(remark.site for remark in finding.remarks)


def heading(finding: Finding, label: str = "") -> str:
    return f"{place_of(finding.remarks[0].site)}: {label}{finding.kind}: {finding.summary}"


def describe(finding: Finding, launch: Site | None = None, label: str = "") -> str:
    parts = [heading(finding, label), *details(finding)]
    if launch and all(launch != remark.site for remark in finding.remarks):
        parts.append(f"  The launch is at {place_of(launch)}.")
    return "\n\n".join(parts)
