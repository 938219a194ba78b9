"""Times a process by what it does itself, so that a busy machine costs nobody a mark.

Its time is what it computes, and what it spends asleep. Waiting for a core or for the disk does not count.
"""

import contextlib
import sys
import time
from collections.abc import Iterator

import psutil

_ASLEEP = (psutil.STATUS_SLEEPING, psutil.STATUS_STOPPED, psutil.STATUS_ZOMBIE)
_LONGEST_NAP = 0.25  # that one look can vouch for. The stopwatch may have had to wait for a core too.


class Stopwatch:
    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._looked_at = time.monotonic()
        self._computed: dict[int, float] = {}  # by each process of its family, at the last look

    def look(self) -> tuple[float, float]:
        """The seconds since the last look that it has computed, and those that it has slept."""
        now = time.monotonic()
        elapsed, self._looked_at = now - self._looked_at, now
        computed, is_asleep = 0.0, True
        for process in self._family():
            with contextlib.suppress(psutil.Error):  # It has just ended.
                seconds = sum(process.cpu_times()[:2])
                more = max(seconds - self._computed.get(process.pid, 0), 0)
                self._computed[process.pid] = seconds
                computed += more
                is_asleep &= _is_asleep(process, more)
        computed = min(computed, elapsed)
        return computed, max(min(elapsed, _LONGEST_NAP) - computed, 0) if is_asleep else 0

    def _family(self) -> Iterator[psutil.Process]:
        """If it sleeps, it may be waiting for a process that it has started."""
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._pid)
            yield process
            if sys.platform != "linux" or process.status() in _ASLEEP:
                yield from process.children(recursive=True)


def _is_asleep(process: psutil.Process, computed: float) -> bool:
    if sys.platform != "linux":  # Only Linux tells a thread that sleeps from one that waits for a core.
        return not computed
    return all(psutil.Process(thread.id).status() in _ASLEEP for thread in process.threads())
