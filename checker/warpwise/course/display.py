"""Tells a notebook from a terminal without importing Jupyter, and shows hints and warnings in either."""

import sys

from warpwise.course.catalog import CourseError, Entry
from warpwise.sim.text import emit, paragraph, printable


def cell_number() -> int | None:
    """Which execution of a notebook cell this is, or None outside a notebook."""
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell.execution_count if shell else None


def display_hints(entry: Entry, count: int) -> None:
    hints = entry.puzzle.hints
    if not isinstance(count, int) or count < 0:
        raise CourseError(f"the number of hints must be a whole number up to {len(hints)}, not {count!r}")
    for number, text in enumerate(hints[:count], 1):
        emit(f"Hint {number} of {len(hints)}\n{paragraph(text)}")


def warn(text: str) -> None:
    print(printable(f"warpwise: {text}"), file=sys.stderr)
