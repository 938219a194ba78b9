"""The process that marks one submission.

It announces each step in a journal before it takes it, and then writes the outcome. If it is killed or it
exits, the journal says which step was to blame, and a new process takes the steps that are left. Neither what
it prints nor its exit status is ever taken for a grade.
"""

import ast
import contextlib
import ctypes
import faulthandler
import json
import math
import os
import sys
import threading
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path, PurePosixPath

from warpwise.course.catalog import Entry, entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.site import SourceError
from warpwise.grading import ours
from warpwise.grading.submissions import HandedIn, Mark, Status
from warpwise.judge.answer import taken_from
from warpwise.judge.verdict import Verdict
from warpwise.source import watchdog
from warpwise.source.files import KernelFile, Script, open_file
from warpwise.source.reading import UnreadableFile
from warpwise.viz.painter.svg import svg_of
from warpwise.viz.showing import drawing_of
from warpwise.workspace import progress

Step = tuple[str, int]  # a file and a puzzle's number
WHOLE_FILE = 0  # in place of a number: reading the file, and running it if it is a script
MISNAMED = -1  # and a step that only gives a hint
_ORPHAN_SECONDS = 3600
"""Beyond a step's limit. If the grader is killed, this ends even a step that lets no other thread run."""


@dataclass
class Marker:
    files: list[HandedIn]
    numbers: list[int]  # of the puzzles
    seconds: float  # for one step
    most_bytes: int
    draws: bool
    journal: Path  # in a scratch folder
    asleep: ctypes.c_double  # the seconds that the supervisor has seen it sleep, in memory that they share
    skipped: set[Step] = field(default_factory=set)

    def run(self) -> None:
        puzzles = list(map(find, self.numbers))  # while it is still in the course's folder
        _detach(self.journal.with_name("work"))
        computed = (
            time.process_time if os.name == "nt" else time.thread_time
        )  # Windows asks from another thread.
        watchdog.clock = lambda: computed() + self.asleep.value
        watchdog.SECONDS_IN_ALL = math.inf  # the supervisor keeps time, by the limit that the teacher chose
        for file in self.files:
            if (file.name, WHOLE_FILE) not in self.skipped:
                self._mark_file(file, puzzles)
        self._write(finished=True)
        os._exit(0)  # without waiting for any threads that the submission has started

    def _mark_file(self, handed_in: HandedIn, puzzles: list[Entry]) -> None:
        name = handed_in.name
        self._begin((name, WHOLE_FILE), _meant_for(name, puzzles))
        try:
            if handed_in.problem:
                raise UnreadableFile(handed_in.problem)
            file = open_file(handed_in.path, [entry.kernel_name for entry in puzzles], handed_in.is_alone)
        except UnreadableFile as problem:
            return self._give(Mark("unreadable", str(problem), name), handed_in)
        defined = [entry for entry in puzzles if file.definitions(entry.kernel_name)]
        if isinstance(file, Script) and file.syntax_error and not defined:
            self._give(Mark("unreadable", f"{name} has a {file.syntax_error}", name), handed_in)
        if defined and ours.is_a_solution(file):
            if ours.has_its_own_name(handed_in.path):
                if not all(entry.is_public for entry in defined):
                    self._write(
                        note="has handed in one of your solutions, which does not count. Have they leaked?"
                    )
                self._begin((name, WHOLE_FILE), defined)
                return self._give(Mark("missing", f"{name} is the course's own solution", name), handed_in)
            self._write(note=f"{name} is graded, but looks like a copy of the course's solution")
        for entry in puzzles:
            if entry not in defined and (other := _misnamed(file, entry)):
                self._begin((name, MISNAMED), [entry])
                message = f"{name} does not define `{entry.kernel_name}` (it has `{other}`)"
                self._give(Mark("missing", message, name), handed_in)
        defined = [entry for entry in defined if (name, entry.number) not in self.skipped]
        if isinstance(file, Script) and defined:
            self._begin((name, WHOLE_FILE), defined)
            with contextlib.suppress(SourceError):  # each check reports it
                defined[0].answer_in(file)
            self._require_room()
        for entry in defined:
            self._begin((name, entry.number), [entry])
            mark, verdict = _check(entry, file, name)
            self._require_room()
            self._give(mark, handed_in)
            if self.draws and verdict is not None and mark.status == "failed":
                self._draw(verdict, (name, entry.number))

    def _draw(self, verdict: Verdict, step: Step) -> None:
        """It is a step that affects no puzzle, so whatever goes wrong in it costs only the picture."""
        self._begin(step, [])
        with contextlib.suppress(Exception):  # Above all, a kernel that does not run has none.
            drawing = drawing_of(verdict)
            self._write(picture=[svg_of(drawing), drawing.description])

    def _require_room(self) -> None:
        """The supervisor's looks may miss a short peak, and more often on an idle machine than a busy one."""
        if sys.platform == "linux":
            import resource

            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 > self.most_bytes:
                self._write(out_of_memory=True)
                os._exit(0)

    def _begin(self, step: Step, puzzles: list[Entry]) -> None:
        faulthandler.dump_traceback_later(_ORPHAN_SECONDS + 20 * self.seconds, exit=True, file=2)
        self._write(step=step, puzzles=[entry.number for entry in puzzles])

    def _give(self, mark: Mark, file: HandedIn) -> None:
        """Its messages name the file as it is in the download, and not where it lies now."""
        here, there = (json.dumps(str(each))[1:-1] for each in (file.path, file.name))
        self._write(mark=json.loads(json.dumps(asdict(mark)).replace(here, there)))

    def _write(self, **line: object) -> None:
        # Opened anew each time, so that no open file is there for the submission to close or write to.
        with self.journal.open("a", encoding="ascii") as journal:
            journal.write(json.dumps(line) + "\n")


def _detach(folder: Path) -> None:
    if os.name != "nt":
        os.setsid()  # so that whatever it starts can be ended with it
    folder.mkdir(exist_ok=True)
    os.chdir(folder)
    os.environ[progress.OFF] = "1"
    sys.dont_write_bytecode = True
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):  # standard input, output and error
        os.dup2(nowhere, descriptor)
    threading.Thread(target=_end_with_the_grader, args=[os.getppid()], daemon=True).start()


def _end_with_the_grader(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(5)
    os._exit(0)


def _meant_for(file: str, puzzles: Sequence[Entry]) -> list[Entry]:
    """Which puzzles a file that cannot be read should have answered, going by its name."""
    ending = "/".join(PurePosixPath(file).parts[-2:])
    named = [entry for entry in entries() if entry.slug in ending or (entry.chapter or "\0") in ending]
    return [entry for entry in puzzles if entry in named or not named]


def _misnamed(file: KernelFile, entry: Entry) -> str | None:
    """A function that has the puzzle's name, but not as the answer spells it."""
    functions = {each.node.name for each in file.statements if isinstance(each.node, ast.FunctionDef)}
    return next((name for name in sorted(functions) if _letters(name) == _letters(entry.name)), None)


def _letters(name: str) -> str:
    return name.lower().replace("kernel", "").replace("_", "")


def _check(entry: Entry, file: KernelFile, name: str) -> tuple[Mark, Verdict | None]:
    answer = taken_from(entry, lambda: file, name)
    try:
        with contextlib.suppress(SourceError):
            if answer.is_stub():
                return Mark("unsolved", "the stub is unchanged", name), None
        verdict = answer.check("compile")
    except MemoryError:
        return Mark("out-of-memory", "the system refused it more memory", name), None
    except CourseError as error:  # such as a mistake in the harness, which names its line
        return Mark("checker-error", str(error), name), None
    except Exception as error:
        return Mark("checker-error", f"checking it raises {error!r}"[:500], name), None
    return _mark_for(verdict, entry, name), verdict


def _mark_for(verdict: Verdict, entry: Entry, name: str) -> Mark:
    told = verdict.as_json(), verdict.text(with_next=False)
    if verdict.passed:
        return Mark("passed", "", name, *told)
    finding = verdict.findings[0]
    status: Status = "unsolved" if verdict.unsolved else "failed"
    rules = [rule.text for rule in entry.puzzle.rules if rule.text in finding.explanation]
    broken_rule = max(rules, key=len, default=finding.summary) if finding.kind == "rule" else None
    is_hidden = verdict.trial is not None and verdict.trial.case.is_hidden
    return Mark(status, finding.message, name, *told, broken_rule, is_hidden)
