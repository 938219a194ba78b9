"""The process that marks one submission.

It announces each step in a journal before it takes it, and then writes the outcome. If it is killed or it
exits, the journal says which step was to blame, and a new process takes the steps that are left. Neither what
it prints nor its exit status is ever looked at.
"""

import contextlib
import faulthandler
import json
import math
import os
import sys
from dataclasses import asdict, dataclass, field
from pathlib import Path

from warpwise.course.catalog import Entry, find
from warpwise.diagnostics.site import SourceError
from warpwise.grading.submissions import Mark, Status, files_of, meant_for
from warpwise.judge.answer import taken_from
from warpwise.source import watchdog
from warpwise.source.files import KernelFile, Script, open_file
from warpwise.source.reading import UnreadableFile
from warpwise.workspace import progress

Step = tuple[str, int]  # a file and a puzzle's number
WHOLE_FILE = 0  # in place of a number: reading the file, and running it if it is a script
_ORPHAN_FACTOR = 20
"""Should the grader itself be killed, a step that hangs ends itself after so many times its limit."""


@dataclass
class Marker:
    submission: Path
    numbers: list[int]  # of the puzzles
    seconds: float  # for one step
    journal: Path  # in a scratch folder
    skipped: set[Step] = field(default_factory=set)

    def run(self) -> None:
        _detach(self.journal.with_name("work"))
        for path in files_of(self.submission):
            name = path.relative_to(self.submission.parent).as_posix()
            if (name, WHOLE_FILE) not in self.skipped:
                self._mark_file(path, name)
        self._write(finished=True)
        os._exit(0)  # without waiting for any threads that the submission has started

    def _mark_file(self, path: Path, name: str) -> None:
        puzzles = list(map(find, self.numbers))
        self._begin((name, WHOLE_FILE), meant_for(path, puzzles))
        try:
            alone = path == self.submission  # the files beside a lone one are other people's
            file = open_file(path, [entry.kernel_name for entry in puzzles], alone)
        except UnreadableFile as problem:
            self._write(mark=asdict(Mark("unreadable", str(problem), name)))
            return
        defined = [entry for entry in puzzles if file.definitions(entry.kernel_name)]
        if isinstance(file, Script) and file.syntax_error and not defined:
            self._write(mark=asdict(Mark("unreadable", str(file.syntax_error), name)))
        defined = [entry for entry in defined if (name, entry.number) not in self.skipped]
        if isinstance(file, Script) and defined:
            self._begin((name, WHOLE_FILE), defined)
            with contextlib.suppress(SourceError):  # each check reports it
                defined[0].answer_in(file)
        for entry in defined:
            self._begin((name, entry.number), [entry])
            self._write(mark=asdict(_check(entry, file, name)))

    def _begin(self, step: Step, puzzles: list[Entry]) -> None:
        faulthandler.dump_traceback_later(_ORPHAN_FACTOR * self.seconds, exit=True, file=2)
        self._write(step=step, puzzles=[entry.number for entry in puzzles])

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
    watchdog.SECONDS_IN_ALL = math.inf  # the supervisor keeps time, by the limit that the teacher chose
    sys.dont_write_bytecode = True
    nowhere = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):  # standard input, output and error
        os.dup2(nowhere, descriptor)


def _check(entry: Entry, file: KernelFile, name: str) -> Mark:
    answer = taken_from(entry, lambda: file, name)
    try:
        with contextlib.suppress(SourceError):
            if answer.is_stub():
                return Mark("unsolved", "the stub is unchanged", name)
        verdict = answer.check("compile")
    except MemoryError:
        return Mark("out-of-memory", "the system refused it more memory", name)
    except Exception as error:
        return Mark("checker-error", f"checking it raises {error!r}"[:500], name)
    if verdict.passed:
        return Mark("passed", "", name, verdict.as_json())
    status: Status = "unsolved" if verdict.unsolved else "failed"
    return Mark(status, verdict.findings[0].message, name, verdict.as_json())
