"""`profile`, and the public `Profile` and `Speeds`: reports that can print and draw themselves."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from warpwise.diagnostics.errors import CannotProfile, interruptible
from warpwise.diagnostics.findings import Fault
from warpwise.diagnostics.terminal import cell_number, emit, printable
from warpwise.diagnostics.text import describe_finding, paragraph
from warpwise.judge.verdict import Verdict
from warpwise.profiler.report import Report
from warpwise.profiler.text import describe
from warpwise.sim.arguments import map_leaves
from warpwise.sim.geometry import Geometry
from warpwise.sim.run import placed
from warpwise.simulation import checked_arguments
from warpwise.source.function import Function, capture

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Profile(Report):
    _shown_in: int | None = None  # the number of the notebook cell that has already displayed this

    def __repr__(self) -> str:
        return printable(describe(self))

    @interruptible("drawing")
    def show(self) -> "Figure":
        """Print the profile, and draw its charts. Returns them as a matplotlib figure."""
        from warpwise.viz.notebook import displayed
        from warpwise.viz.views.profile import draw_profile

        self._shown_in = cell_number()
        emit(describe(self, with_charts=self._shown_in is None))
        return displayed(draw_profile(self))

    def _ipython_display_(self) -> None:
        if self._shown_in != cell_number():
            self.show()


class Speeds:
    """What `compare_speed` found. `profiles` has one for each launch, in the order of the picture."""

    def __init__(self, name: str, kernel: Any = None) -> None:
        from warpwise.tools.speed import race_of

        self._race, reports = race_of(name, kernel)
        self.profiles = [Profile(**vars(report)) for report in reports]
        self._shown_in: int | None = None

    def __repr__(self) -> str:
        return printable(self._race.text())

    @interruptible("drawing")
    def show(self) -> "Figure":
        """Draw the bars, and return them as a matplotlib figure. Outside a notebook, print their figures."""
        from warpwise.viz.notebook import displayed
        from warpwise.viz.views.speed import draw_race

        self._shown_in = cell_number()
        if self._shown_in is None:
            emit(self._race.text())
        return displayed(draw_race(self._race))

    def _ipython_display_(self) -> None:
        if self._shown_in != cell_number():
            self.show()


@interruptible("profile")
def profile(kernel: Any, grid: Any, block: Any, *args: Any, shared_bytes: int = 0) -> Profile:
    """Why a kernel is slow, on which lines, and an estimate of its time on an H100. It needs no GPU.

    Give it the launch at full size: only a sample is simulated, and the arguments are left as they were.
    It does not check that the kernel is right, which `simulate` does.
    """
    from warpwise.profiler.profiling import report_on  # which a check does not wait for

    function = capture(kernel)
    args = checked_arguments(function, map_leaves(_on_host, args), shared_bytes)
    try:
        return Profile(**vars(report_on(function, Geometry.of(grid, block), args, int(shared_bytes))))
    except Fault as fault:
        finding = describe_finding(placed(fault.finding, function))
        raise CannotProfile(
            f"`{function.name}` cannot be profiled, since it cannot run.\n\n{finding}"
        ) from None


def show_for_answer(verdict: Verdict, load: Callable[[], Function]) -> None:
    from warpwise.tools.estimates import estimate_for

    if estimate := estimate_for(verdict, load):
        emit(f"\n{estimate.program.text()}\n" if estimate.program else "")
        Profile(**vars(estimate.report)).show()
        emit(paragraph(estimate.comparison()))


def _on_host(argument: Any) -> Any:
    return argument.copy_to_host() if hasattr(argument, "copy_to_host") else argument
