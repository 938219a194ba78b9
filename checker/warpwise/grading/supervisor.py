"""Runs the submissions' markers side by side, and holds each to its limits."""

import contextlib
import gc
import json
import multiprocessing
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import psutil

from warpwise.course import stubs
from warpwise.course.catalog import Entry
from warpwise.diagnostics.errors import CourseError
from warpwise.gpu.machine import hide_cards
from warpwise.grading.marker import Marker, Step
from warpwise.grading.submissions import Mark, Submission
from warpwise.workspace import answers

POLL_SECONDS = 0.1


def rehearse(puzzles: Sequence[Entry]) -> str | None:
    """Loads what every process will need, and proves the set-up. Returns why nothing is compiled, if so."""
    hide_cards()  # a grade must not depend on which card there is
    for entry in puzzles:
        stubs.stub(entry)
    verdict = answers.reference(puzzles[0]).check("compile")
    if not verdict.passed:
        why = f"even the solution of {puzzles[0].title} fails here: {verdict.findings[0].summary}"
        raise CourseError(f"nothing was graded, since {why}. Run `warpwise doctor`")
    gc.freeze()  # or each process's collector would walk through, and so copy, all that it inherits
    return None if verdict.stages["compile"].ran else verdict.stages["compile"].detail


def grade_all(
    submissions: Sequence[Submission], puzzles: Sequence[Entry], seconds: float, megabytes: int, jobs: int
) -> Iterator[Submission]:
    """Yields each submission once it is marked. `megabytes` is beyond what the checker itself takes."""
    numbers = [entry.number for entry in puzzles]
    waiting = list(reversed(submissions))
    running: list[_Supervised] = []
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                running.append(_Supervised(waiting.pop(), numbers, seconds, megabytes))
            time.sleep(POLL_SECONDS)
            for each in [each for each in running if each.poll()]:
                running.remove(each)
                each.close()
                yield each.submission
    finally:
        for each in running:
            each.close()


class _Supervised:
    """One submission's process. If a step brings it down, another is started for the steps that are left."""

    def __init__(self, submission: Submission, numbers: list[int], seconds: float, megabytes: int) -> None:
        self.submission = submission
        self.megabytes = megabytes
        self._most_bytes = psutil.Process().memory_info().rss + megabytes * 2**20
        self._scratch = tempfile.TemporaryDirectory(prefix="warpwise-", ignore_cleanup_errors=True)
        self.marker = Marker(submission.path, numbers, seconds, Path(self._scratch.name, "journal"))
        self._start()

    def _start(self) -> None:
        self.marker.journal.parent.mkdir(exist_ok=True)
        self.marker.journal.write_bytes(b"")
        # A fork inherits the imports and the warm compiler, but is safe only on Linux.
        context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing
        self.process = context.Process(target=self.marker.run)
        self.process.start()
        self._step: Step | None = None
        self._affected = self.marker.numbers
        self._journal_offset = 0
        self._has_marked = self._finished = False
        self._step_seconds = self._cpu_seconds = 0.0
        self._polled_at = time.monotonic()

    def poll(self) -> bool:
        """Whether the submission is finished."""
        alive = self.process.is_alive()
        self._read_journal()
        if self._finished:
            return True
        trouble = self._excess() if alive else Mark("crashed", "it ended the process that was checking it")
        if not trouble:
            return False
        self._kill()
        # The memory may be left over from an earlier answer, so this one gets a process to itself.
        if not (trouble.status == "out-of-memory" and self._has_marked):
            self._settle(replace(trouble, file=self._step[0] if self._step else None))
        if self._step is None:
            return True
        self._start()
        return False

    def _settle(self, mark: Mark) -> None:
        for puzzle in self._affected:
            self.submission.add(puzzle, mark)
        if self._step:
            self.marker.skipped.add(self._step)

    def close(self) -> None:
        self._kill()
        self._scratch.cleanup()

    def _read_journal(self) -> None:
        with contextlib.suppress(OSError), self.marker.journal.open("rb") as journal:
            journal.seek(self._journal_offset)
            while (line := journal.readline()).endswith(b"\n"):
                self._journal_offset += len(line)
                with contextlib.suppress(ValueError, TypeError):  # the submission has scribbled on it
                    self._note(json.loads(line))

    def _note(self, line: object) -> None:
        match line:
            case {"step": [str(file), int(number)], "puzzles": list(puzzles)}:
                self._step = file, number
                self._affected = puzzles
                self._step_seconds = 0.0
            case {"mark": dict(mark)} if self._step:
                self._settle(Mark(**mark))
                self._has_marked = True
            case {"finished": True}:
                self._finished = True

    def _excess(self) -> Mark | None:
        """The limit that the process has passed, if any."""
        try:
            process = psutil.Process(self.process.pid)
            memory, times = process.memory_info().rss, process.cpu_times()
        except psutil.Error:  # it has just ended
            return None
        # Time spent asleep counts. Waiting for a core does not, or a busy machine would cost marks.
        now, cpu_seconds = time.monotonic(), times.user + times.system
        elapsed, computed = now - self._polled_at, cpu_seconds - self._cpu_seconds
        self._step_seconds += min(computed, elapsed) if computed else elapsed
        self._polled_at, self._cpu_seconds = now, cpu_seconds
        if memory > self._most_bytes:
            return Mark("out-of-memory", f"it used more than {self.megabytes:,} MB")
        if self._step_seconds > self.marker.seconds:
            return Mark("timeout", f"it was still running after {self.marker.seconds:g} seconds")
        return None

    def _kill(self) -> None:
        """With all that it has started. Windows has no process group to kill, so the tree is walked too."""
        for descendant in self._descendants():
            with contextlib.suppress(psutil.Error):
                descendant.kill()
        if os.name != "nt" and self.process.pid:
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()
        self.process.join()

    def _descendants(self) -> list[psutil.Process]:
        with contextlib.suppress(psutil.Error):
            if self.process.is_alive():  # or its id may be another's by now
                return psutil.Process(self.process.pid).children(recursive=True)
        return []
