"""What is known so far, on one line, for someone who is waiting. The verdict then takes its place."""

import sys
import time

from warpwise.diagnostics.terminal import StatusLine
from warpwise.judge.verdict import Verdict

QUIET_SECONDS = 0.3  # Most simulations are over by then, and a line that only flickers is a nuisance.


class Interim:
    """It has no tick and no colour, since the answer may yet fail."""

    def __init__(self, is_shown: bool) -> None:
        self._line = StatusLine(sys.stdout) if is_shown else None
        self._began = time.monotonic()

    def simulating(self, verdict: Verdict, case: int, cases: int) -> None:
        if time.monotonic() - self._began >= QUIET_SECONDS:
            self._show(verdict, f"simulating case {case} of {cases}")

    def compiling(self, verdict: Verdict, case: int, cases: int) -> None:
        self._show(verdict, f"simulator: no fault · still compiling, case {case} of {cases}")

    def running_on_gpu(self, verdict: Verdict) -> None:
        self._show(verdict, "simulator: no fault · compiles · still running on the GPU")

    def close(self) -> None:
        if self._line:
            self._line.clear()

    def _show(self, verdict: Verdict, news: str) -> None:
        if self._line:
            self._line.show(f"… {verdict.title}      {news}")
