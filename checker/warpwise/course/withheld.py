"""What a handout has in place of a puzzle's solution: the stub, and the picture of the goal."""

import functools
import json
from dataclasses import asdict, dataclass
from typing import Any

from warpwise.course.catalog import Entry
from warpwise.course.files import read_text
from warpwise.diagnostics.errors import CourseError, NewerFormat

FILE = "given.json"
VERSION = 1


@dataclass(frozen=True)
class Given:
    stub: str
    goal: dict[str, Any]  # a drawing, as `viz/painter/stored.py` keeps it

    def as_json(self) -> str:
        return json.dumps({"version": VERSION, **asdict(self)}, separators=(",", ":")) + "\n"


@functools.cache
def given(entry: Entry) -> Given | None:
    path = entry.folder / FILE
    if not path.exists():
        return None
    try:
        document = json.loads(read_text(path))
    except ValueError:
        document = None
    match document:
        case {"version": int(version)} if version > VERSION:
            raise NewerFormat(f"{path} comes from a newer Warpwise: upgrade to go on using it")
        case {"stub": str(stub), "goal": dict(goal)}:
            return Given(stub, goal)
    raise CourseError(f"{path} is damaged: take it from the handout again")


def no_solution(entry: Entry) -> CourseError:
    if given(entry):
        return CourseError(f"the solution of {entry.title} is not in this copy of the course")
    return CourseError(f"{entry.title} has no solution: it belongs in {entry.solution_path}")
