"""For `warpwise watch`: which answers a save has changed, and which puzzle comes next."""

import contextlib
from pathlib import Path

from warpwise.course.catalog import Entry, entries
from warpwise.diagnostics.site import SourceError
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.text import WIDTH, paragraph
from warpwise.judge.answer import Answer, taken_from
from warpwise.judge.checking import Through
from warpwise.source.files import open_file
from warpwise.source.function import fingerprint
from warpwise.source.reading import UnreadableFile
from warpwise.workspace import answers, progress
from warpwise.workspace.folder import workspace


class Watched:
    """The files of a copy of the course, or else the one `file`, and their kernels as they were last seen."""

    def __init__(self, file: Path | None) -> None:
        self.puzzles: dict[Path, list[Entry]] = {}
        for entry in entries():
            for path in [file] if file else answers.places(entry):
                self.puzzles.setdefault(path, []).append(entry)
        self._paths = {path.resolve(): path for path in self.puzzles}
        # Many editors save by replacing the file, so it is the folder that has to be watched.
        self.folders = {path.parent for path in self._paths if path.parent.is_dir()}
        self._seen: dict[tuple[Path, Entry], object] = {}
        for path in self.puzzles:
            if len(self.puzzles[path]) > 1:
                with contextlib.suppress(UnreadableFile):  # it is reported when it is checked
                    self.changed(path)

    def known_as(self, path: str) -> Path | None:
        return self._paths.get(Path(path).resolve())

    def changed(self, path: Path) -> list[Answer]:
        """Jupyter saves every two minutes by itself, so a kernel counts only if its code has changed."""
        if len(self.puzzles[path]) == 1 and path.suffix == ".py":
            return answers.in_file(self.puzzles[path], path)
        file = open_file(path, [entry.kernel_name for entry in self.puzzles[path]])
        found, errors = [], []
        for entry in [entry for entry in self.puzzles[path] if file.definitions(entry.kernel_name)]:
            answer = taken_from(entry, lambda: file, str(path))
            try:
                state: object = fingerprint(answer.load()), len(answer.rivals())
            except SourceError as error:
                state = f"{error} {error.site and error.site.text}"
            if self._seen.get((path, entry)) != state and state not in errors:
                found.append(answer)
                if isinstance(state, str):  # an error that stops several kernels is said once
                    errors.append(state)
            self._seen[path, entry] = state
        return found


class Guide:
    """Shows verdicts, and leads from each puzzle that passes to the next that is unsolved."""

    def __init__(self, file: Path | None, through: Through) -> None:
        self.file = file
        self.through = through
        self.statuses = progress.read(workspace())

    def judge(self, saved: list[Answer]) -> None:
        if saved:
            emit("\n" + "-" * WIDTH)
        passed = [self._passes(answer) for answer in saved]
        if passed and all(passed):
            self.move_to(self._after(saved[-1].entry))

    def move_to(self, entry: Entry | None) -> None:
        """Goes past the puzzles that turn out to have a right answer already."""
        while entry:
            emit(f"\nPuzzle {entry.title}\n{paragraph(entry.puzzle.task)}")
            for rule in entry.puzzle.rules:
                emit(paragraph(f"- {rule.text}"))
            passed = []
            try:
                for answer in self._attempts(entry):
                    passed.append(self._passes(answer))
            except UnreadableFile as problem:
                warn(str(problem))
            if not any(passed):
                where = self.file or " or ".join(map(str, answers.places(entry)))
                emit(f"\nWatching: write `{entry.kernel_name}` in {where}, and save. Ctrl-C stops.")
                return
            entry = self._after(entry)
        emit("\nEvery puzzle is solved. Watching for further saves. Ctrl-C stops.")

    def _attempts(self, entry: Entry) -> list[Answer]:
        if not self.file:
            return answers.attempts(entry)
        defined = open_file(self.file, []).definitions(entry.kernel_name)
        return answers.in_file([entry], self.file) if defined else []

    def _passes(self, answer: Answer) -> bool:
        verdict = answers.check_and_record(answer, self.through)
        emit("")
        verdict.display(with_next=False)
        if verdict.passed:
            self.statuses[answer.entry.name] = "solved"
        return verdict.passed

    def _after(self, entry: Entry) -> Entry | None:
        stored = progress.read(workspace())  # a notebook may have added to it
        self.statuses |= {name: status for name, status in stored.items() if status == "solved"}
        return progress.next_unsolved(self.statuses, entry.number)
