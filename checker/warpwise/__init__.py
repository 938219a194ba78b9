"""GPU puzzles in Python, checked and drawn without a GPU."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from warpwise.course.answers import check_live as _check_live
from warpwise.course.catalog import find as _find
from warpwise.course.display import display_hints as _display_hints
from warpwise.course.display import display_verdict as _display_verdict
from warpwise.gpu.launcher import launch
from warpwise.sim.run import simulate

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from warpwise.course.verdict import Verdict

__all__ = ["check", "hint", "launch", "show", "simulate"]


def check(puzzle: int | str, kernel: Any) -> Verdict:
    """Check a kernel against a puzzle, given by number or name. Displays the verdict, and returns it."""
    verdict = _check_live(_find(puzzle), kernel)
    _display_verdict(verdict)
    return verdict


def show(puzzle: int | str, kernel: Any = None, **options: Any) -> Figure:
    """Draw what a kernel does in a puzzle; with no kernel, draw the goal. Returns a matplotlib figure.

    `view` is "flow", "lanes", "sectors" or "banks". `block` and `thread` choose whom to follow, by
    number or as `(x, y)`. `cell`, as in `cell="out[3, 4]"`, asks who wrote and read that cell.
    """
    from warpwise.draw.notebook import show_puzzle

    return show_puzzle(_find(puzzle), kernel, **options)


def hint(puzzle: int | str, n: int = 1) -> None:
    """Display a puzzle's first `n` hints."""
    _display_hints(_find(puzzle), n)
