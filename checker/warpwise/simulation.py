"""`simulate`, and the public `Run`: the simulator's, which can also draw and compile itself."""

import copy
import weakref
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.diagnostics.errors import interruptible
from warpwise.diagnostics.findings import Finding
from warpwise.gpu.compiler import resources_of
from warpwise.gpu.resources import Resources
from warpwise.sim import run as sim
from warpwise.sim.arguments import leaves, map_leaves, named, simulated_form
from warpwise.sim.core.convergence import Split
from warpwise.sim.geometry import Geometry
from warpwise.sim.state.report import emit_printed
from warpwise.source.freezing import Frozen
from warpwise.source.function import Function, capture, is_jitted

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_first_runs: weakref.WeakKeyDictionary[Any, dict[object, Frozen]] = weakref.WeakKeyDictionary()


class Run(sim.Run):
    @interruptible("drawing")
    def show(self, **options: Any) -> "Figure":
        """Draw the run. The options are those of `warpwise.show`."""
        from warpwise.viz.showing import show_run

        return show_run(self, **options)

    def resources(self) -> Resources | None:
        """Registers, spills and occupancy from the real compiler, or None where it is not installed."""
        return resources_of(self)


class LaunchedRun(Run):
    """A launch as `device.runs` keeps it. It has no trace, since a program may launch a million times."""

    def show(self, **options: Any) -> "Figure":
        return Run(**vars(sim.traced_again(self))).show(**options)


@interruptible("simulation")
def simulate(
    kernel: Any,
    grid: Any,
    block: Any,
    *args: Any,
    shared_bytes: int = 0,
    allow_negative_indices: bool = False,
) -> Run:
    """Run any `@cuda.jit` kernel on the CPU, changing the arrays among `args` in place.

    A faulty kernel gives `findings`, not an exception. An index written as a negative number, as in
    `a[-1 - r]`, counts from the end. One that drops below zero, as `a[i - 1]` may, is a finding unless
    `allow_negative_indices` is set.
    """
    function = capture(kernel)
    args = checked_arguments(function, args, shared_bytes)
    nbytes = sum(getattr(leaf, "nbytes", 0) for leaf in leaves(args))
    before = copy.deepcopy(args) if nbytes <= sim.KEPT_BYTES else None
    geometry = Geometry.of(grid, block)

    def launch(arguments: Any, split: Split | None = None) -> sim.Run:
        given = function, geometry, arguments, int(shared_bytes)
        return sim.execute(*given, allow_negative_indices=allow_negative_indices, split=split)

    executed = launch(args)
    if before is not None and not executed.findings:
        failure = sim.failure_with_lanes_apart(executed, lambda split: launch(copy.deepcopy(before), split))
        executed = failure or executed
    run = Run(**vars(replace(executed, before=before)))
    if is_jitted(kernel) and (change := _change_since_first_run(kernel, args)):
        run.notes.append(change)
    emit_printed(run.printed)
    return run


def checked_arguments(kernel: Function, arguments: tuple[Any, ...], shared_bytes: Any) -> tuple[Any, ...]:
    """As the simulator takes them, on the same memory. Raises `TypeError` or `ValueError` if it cannot."""
    if not isinstance(shared_bytes, int | np.integer) or shared_bytes < 0:
        raise ValueError(f"shared_bytes must be a whole number of bytes, not {shared_bytes!r}")
    return tuple(map_leaves(partial(simulated_form, name), each) for name, each in named(kernel, arguments))


def _change_since_first_run(kernel: Any, arguments: tuple[Any, ...]) -> Finding | None:
    """`simulate` takes the values that outside names have now, and so has to say where a card would not."""
    types = tuple((type(leaf), getattr(leaf, "dtype", 0), np.ndim(leaf)) for leaf in leaves(arguments))
    first_runs = _first_runs.setdefault(kernel, {})
    if types not in first_runs:
        first_runs[types] = Frozen(kernel, weakref.WeakKeyDictionary())
    return first_runs[types].change()
