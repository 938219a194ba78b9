"""For those who write the course: regenerating its files, and proving that it hangs together."""

import contextlib
import json
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from warpwise.course import book, stubs
from warpwise.course.catalog import Entry, entries
from warpwise.puzzle.mistakes import PuzzleError
from warpwise.tools import soundness
from warpwise.workspace import answers
from warpwise.workspace.folder import back_up, digest, digest_of, write_whole

MANIFEST = "book/text/generated.json"  # each file's last digest, which tells a stale file from an edited one
HINTS = 3


@dataclass(frozen=True)
class Change:
    path: Path
    text: str | None  # None if it is no longer generated, and is to go
    edited: bool  # since it was generated


def pending(root: Path) -> list[Change]:
    """The files that differ from what would be generated now. The manifest comes last."""
    try:
        recorded = dict(json.loads((root / MANIFEST).read_bytes()))
    except (OSError, ValueError, TypeError):  # then every file that differs counts as edited
        recorded = {}
    for entry in entries(root):
        require_a_stub(entry)
    changes, digests = [], {}
    for name, text in book.generated(root).items():
        path = root / name
        digests[name] = digest(name, text.encode())
        present = digest_of(path)
        if present != digests[name]:
            changes.append(Change(path, text, edited=present not in (None, recorded.get(name))))
    for name in sorted(recorded.keys() - digests.keys()):
        if digest_of(root / name) == recorded[name]:  # One that has been edited stays.
            changes.append(Change(root / name, None, edited=False))
    if digests != recorded:
        manifest = json.dumps(digests, indent=1, sort_keys=True) + "\n"
        changes.append(Change(root / MANIFEST, manifest, edited=False))
    return changes


def require_a_stub(entry: Entry) -> None:
    """Without its gaps, a solution would be handed out as the stub."""
    if line := stubs.stray_marker(entry):
        problem = "this marks no gap, which takes a line `# gap` and a line `# end gap`, indented with spaces"
        raise PuzzleError(problem, (str(entry.solution_path), line))
    if stubs.stub_code(entry) == stubs.solution_code(entry):
        problem = "the solution marks no gap, so students would get all of it"
        raise PuzzleError(
            f"{problem}. Put `# gap` and `# end gap` around their part", (str(entry.solution_path), 1)
        )


def write(change: Change) -> Path | None:
    """Returns the backup, which is made if the file was edited."""
    if change.text is None:
        change.path.unlink()
        with contextlib.suppress(OSError):  # The folder has other files.
            change.path.parent.rmdir()
        return None
    backup = back_up(change.path) if change.edited else None
    write_whole(change.path, change.text.encode())
    return backup


def problems(entry: Entry, exhaustive: bool = False, seed: int = 0) -> Iterator[str]:
    for other in entries(entry.root):
        if other != entry and (other.number == entry.number or other.name == entry.name):
            yield f"it shares its number or its name with {other.title}"
    if not entry.has_solution:
        yield "it has no solution"
        return
    try:
        is_broken = False
        for fault in _faults(entry):
            is_broken = True
            yield fault
        if not is_broken:  # or its mutants would tell nothing
            yield from soundness.problems(entry, exhaustive, seed)
    except PuzzleError as error:  # One broken harness should not hide the state of the others.
        yield error.problem + (
            f" ({Path(error.place[0]).name}, line {error.place[1]})" if error.place else ""
        )
    except Exception as error:
        where = traceback.extract_tb(error.__traceback__)[-1]
        yield f"checking it raises {error!r} ({Path(where.filename).name}, line {where.lineno})"


def _faults(entry: Entry) -> Iterator[str]:
    puzzle = entry.puzzle
    if not stubs.explanation(entry):
        yield "its solution does not say why it works"
    require_a_stub(entry)
    verdict = answers.reference(entry).check("compile")
    if not verdict.passed:
        yield f"its solution fails: {verdict.findings[0].message}"
    elif verdict.trial and verdict.trial.names != verdict.trial.kernel.parameters:
        yield f"its solution's parameters are not ({', '.join(verdict.trial.names)})"
    for note in verdict.notes:
        yield f"its solution earns a note, as a student's would: {note.message}"
    findings = answers.untouched(entry).check("simulate").findings
    found = findings[0].kind if findings else "a pass"
    declared = puzzle.starter_finding or "unsolved"
    if found != declared:
        yield f"its stub should give {declared}, but gives {found}"
    if not puzzle.task:
        yield "it has no task"
    if len([hint for hint in puzzle.hints if hint.strip()]) != HINTS:
        yield f"it needs {HINTS} hints"
    if entry.chapter is None:
        yield "no lesson places it"
