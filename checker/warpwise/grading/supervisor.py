"""Runs the submissions' markers side by side, and holds each to its limits."""

import contextlib
import ctypes
import gc
import json
import multiprocessing.connection
import os
import signal
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import psutil

from warpwise.course import stubs
from warpwise.course.catalog import Entry, entries, shipped_root
from warpwise.diagnostics.errors import CourseError
from warpwise.gpu.machine import hide_cards
from warpwise.grading.feedback import Picture, Pictures
from warpwise.grading.marker import Marker, Step
from warpwise.grading.stopwatch import Stopwatch
from warpwise.grading.submissions import Mark, Submission
from warpwise.workspace import answers

POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Orders:
    puzzles: Sequence[Entry]
    seconds: float  # for one step
    megabytes: int  # beyond what the checker itself takes
    draws: bool = False


def rehearse(puzzles: Sequence[Entry]) -> str | None:
    """Loads what every process will need, and proves the set-up. Returns why nothing is compiled, if so."""
    hide_cards()  # a grade must not depend on which card there is
    first = entries(shipped_root())[0]
    verdict = answers.reference(first).check("compile")
    if not verdict.passed:
        why = f"even the solution of {first.title} fails here: {verdict.findings[0].summary}"
        raise CourseError(f"nothing was graded, since {why}. Run `warpwise doctor`")
    for entry in puzzles:
        stubs.stub(entry)
        if entry.has_solution and (entry.is_unproven or entry == puzzles[0]):
            answers.prove(entry, "compile")
        elif entry.is_unproven:
            list(entry.puzzle.make_cases(entry.puzzle.cases, np.random.default_rng()))
    gc.freeze()  # or each process's collector would walk through, and so copy, all that it inherits
    return None if verdict.stages["compile"].ran else verdict.stages["compile"].detail


def grade_all(
    submissions: Sequence[Submission], orders: Orders, jobs: int
) -> Iterator[tuple[Submission, Pictures]]:
    """Yields each submission once it is marked."""
    waiting = list(reversed(submissions))
    running: list[_Supervised] = []
    # Measured once, so that the last submission has the same room as the first.
    most_bytes = psutil.Process().memory_info().rss + orders.megabytes * 2**20
    try:
        while waiting or running:
            while waiting and len(running) < jobs:
                running.append(_Supervised(waiting.pop(), orders, most_bytes))
            multiprocessing.connection.wait([each.process.sentinel for each in running], POLL_SECONDS)
            for each in [each for each in running if each.poll()]:
                running.remove(each)
                each.close()
                for entry in orders.puzzles:
                    each.submission.note_replacements(entry)
                each.submission.notes += each.submission.unreadable()
                yield each.submission, each.pictures
    finally:
        for each in running:
            each.close()


class _Supervised:
    """One submission's process. If a step brings it down, another is started for the steps that are left."""

    def __init__(self, submission: Submission, orders: Orders, most_bytes: int) -> None:
        self.submission, self.orders = submission, orders
        self.pictures: Pictures = {}
        self._scratch = tempfile.TemporaryDirectory(prefix="warpwise-", ignore_cleanup_errors=True)
        numbers = [entry.number for entry in orders.puzzles]
        journal, asleep = Path(self._scratch.name, "journal"), multiprocessing.RawValue(ctypes.c_double)
        self.marker = Marker(
            submission.files, numbers, orders.seconds, most_bytes, orders.draws, journal, asleep
        )
        self._start()

    def _start(self) -> None:
        self.marker.journal.parent.mkdir(exist_ok=True)
        self.marker.journal.write_bytes(b"")
        # A fork inherits the imports and the warm compiler, but is safe only on Linux.
        context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing
        self.process = context.Process(target=self.marker.run)
        self.process.start()
        assert self.process.pid
        self._stopwatch = Stopwatch(self.process.pid)
        self._step: Step | None = None
        self._affected = self.marker.numbers
        self._journal_offset = 0
        self._has_marked = self._finished = self._has_peaked = False
        self._step_seconds = 0.0

    def poll(self) -> bool:
        """Whether the submission is finished."""
        alive = self.process.is_alive()
        # It is looked at first, so that the time of a step that has ended is never put down to the next.
        computed, slept = self._stopwatch.look() if alive else (0, 0)
        self._step_seconds += computed + slept
        self.marker.asleep.value += slept
        self._read_journal()
        if self._finished:
            return True
        trouble = self._excess() if alive or self._has_peaked else self._crash()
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
            case {"picture": [str(svg), str(description)]} if self._step:
                self.pictures[self._step] = Picture(svg, description)
            case {"note": str(note)} if note not in self.submission.notes:
                self.submission.notes.append(note)
            case {"out_of_memory": True}:
                self._has_peaked = True
            case {"finished": True}:
                self._finished = True

    def _excess(self) -> Mark | None:
        """The limit that the process has passed, if any."""
        with contextlib.suppress(psutil.Error):  # it has just ended
            if (
                self._has_peaked
                or psutil.Process(self.process.pid).memory_info().rss > self.marker.most_bytes
            ):
                return Mark("out-of-memory", f"it used more than {self.orders.megabytes:,} MB")
        if self._step_seconds > self.orders.seconds:
            return Mark("timeout", f"it was still running after {self.orders.seconds:g} seconds")
        return None

    def _crash(self) -> Mark:
        if os.name != "nt" and self.process.exitcode == -signal.SIGKILL:
            advice = "If the machine was short of memory, grade again with fewer --jobs"
            self.submission.notes.append(f"its check was killed, perhaps by the system. {advice}")
        return Mark("crashed", "it ended the process that was checking it")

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
