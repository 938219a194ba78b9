"""GPU puzzles in Python, checked and drawn without a GPU."""

from contextlib import AbstractContextManager as _ContextManager
from typing import TYPE_CHECKING, Any

from warpwise.course import stubs as _stubs
from warpwise.course.catalog import find as _find
from warpwise.course.subjects import subject as _subject
from warpwise.diagnostics.errors import CourseError as _CourseError
from warpwise.diagnostics.errors import interruptible as _interruptible
from warpwise.diagnostics.terminal import emit as _emit
from warpwise.diagnostics.terminal import is_watched as _is_watched
from warpwise.diagnostics.terminal import notebook_shell as _notebook_shell
from warpwise.diagnostics.text import paragraph as _paragraph
from warpwise.gpu.launcher import launch
from warpwise.judge.answer import capture_answer as _capture_answer
from warpwise.judge.answer import check_live as _check_live
from warpwise.judge.answer import is_of_the_right_kind as _is_of_the_right_kind
from warpwise.judge.verdict import Verdict as _Verdict
from warpwise.layout.display import Drawn as _Drawn
from warpwise.profiling import profile
from warpwise.profiling import show_for_answer as _show_profile
from warpwise.ptx.fragments import Product as _Product
from warpwise.ptx.tiles import TileFormat as _TileFormat
from warpwise.puzzle import Puzzle as _Puzzle
from warpwise.simulation import LaunchedRun as _LaunchedRun
from warpwise.simulation import simulate
from warpwise.workspace import progress as _progress
from warpwise.workspace.guidance import explain_name_errors as _explain_name_errors
from warpwise.workspace.open_notebooks import running_notebook as _running_notebook

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from warpwise.host.device import Device

__all__ = ["check", "hint", "launch", "profile", "reset", "show", "simulate", "simulated", "solution"]
_Shape = _Drawn | _Product | _TileFormat

_explain_name_errors()


@_interruptible("check")
def check(
    puzzle: int | str | _Puzzle, kernel: Any, *, record: bool = True, profile: bool = False
) -> _Verdict:
    """Check a kernel, or the host function that a puzzle asks for. Displays the verdict, and returns it.

    `puzzle` is the number or the name of one in the course, or your own `warpwise.puzzle.Puzzle`.
    With `record=False`, the check does not count towards your progress.
    With `profile=True`, it also says what limits the kernel's speed, as `warpwise.profile` does.
    """
    subject = _subject(puzzle)
    verdict = _check_live(subject, kernel, shows_progress=_is_watched(), compiles_ahead=True)
    if record and _is_of_the_right_kind(subject, kernel):
        _progress.record(verdict, _running_notebook())
    verdict.display()
    if profile:
        _show_profile(verdict, lambda: _capture_answer(subject, kernel))
    return verdict


@_interruptible("drawing")
def show(puzzle: int | str | _Puzzle | _Shape, kernel: Any = None, **options: Any) -> "Figure":
    """Draw what a kernel does in a puzzle; with no kernel, draw the goal. Returns a matplotlib figure.

    `view` is "flow", "lanes", "sectors", "banks", "reuse", "turn", "owners", "fragments", "tiles" or
    "timeline". `block` and `thread` choose whom to follow, by number or as `(x, y)`.
    `cell`, as in `cell="out[3, 4]"`, asks who wrote and read that cell.
    `case=3` draws the puzzle's third case. The default is the case that fails, or else the first.

    `view="steps"` goes through the run a line at a time, with controls in a notebook. It also takes `step`,
    `warp` and `colour`, and its figure can be saved as an animated GIF.

    For a host function it draws the copies and launches in order, and `launch=2` opens the second launch.

    `show(layout)` draws a layout, a swizzle, a copy atom or a tiled copy. `view` is "offsets", "tiles",
    "banks", "owners", "sides" or "threads". `tiler=(4, 32)` reads a layout as (thread, value) on that tile,
    `over=(8, 128)` repeats the tile over a tensor, and `cell=(3, 4)` or `thread=5` asks about one.
    `gives="index"`, "thread" or "owner" says what a layout's numbers are, if they are not offsets.
    `show(tiled_copy, view="playground")` lets you change the copy, and shows its sectors and bank conflicts.

    `show(Mma(…))` and `show(Wgmma(…))` draw who holds each element, and `show(TileFormat(…))` where it lies.
    """
    from warpwise.viz import showing

    if not isinstance(puzzle, _Shape):
        return showing.show_puzzle(_subject(puzzle), kernel, **options)
    if kernel is not None:
        raise TypeError("show(layout) takes its options by name, as in show(layout, tiler=(4, 32))")
    return showing.show_shape(puzzle, **options)


def simulated(*, allow_negative_indices: bool = False) -> "_ContextManager[Device]":
    """Inside `with simulated() as device:`, numba-cuda finds an H100, and every launch is simulated.

    Findings go to standard error and to `device.findings`, each once.
    `device.runs` has a `Run` for each launch.
    """
    from warpwise.host.device import Device
    from warpwise.host.takeover import simulating

    return simulating(Device(allow_negative_indices, run_type=_LaunchedRun))


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext warpwise` does for a notebook what `simulated()` does."""
    from warpwise.host import notebook

    notebook.load(shell)


def unload_ipython_extension(shell: Any) -> None:
    from warpwise.host import notebook

    notebook.unload()


def hint(puzzle: int | str | _Puzzle, n: int = 1) -> None:
    """Display a puzzle's first `n` hints."""
    subject = _subject(puzzle)
    hints = subject.hints if isinstance(subject, _Puzzle) else subject.puzzle.hints
    if not hints:
        raise _CourseError("this puzzle has no hints")
    if not isinstance(n, int) or n < 0:
        raise _CourseError(f"the number of hints must be a whole number up to {len(hints)}, not {n!r}")
    for number, text in enumerate(hints[:n], 1):
        _emit(f"Hint {number} of {len(hints)}\n{_paragraph(text)}")
    if n >= len(hints) and not isinstance(subject, _Puzzle) and subject.has_solution:
        in_a_cell = f"import warpwise; warpwise.solution({subject.number})"
        command = in_a_cell if _notebook_shell() else f"warpwise solution {subject.number}"
        _emit(f"\nStill stuck? This shows the solution, and why it works: {command}")


def solution(puzzle: int | str) -> None:
    """Display a puzzle's solution, and why it works."""
    entry = _find(puzzle)
    _emit(f"{_stubs.solution_code(entry)}\n{_stubs.explanation(entry)}")


def reset(puzzle: int | str) -> None:
    """In a notebook, add a cell with the puzzle's stub, and clear its progress. Your answer stays too."""
    from warpwise.workspace.resetting import reset_in_notebook

    reset_in_notebook(_find(puzzle))
