"""`simulate`, and the public `Run`: the simulator's, which can also draw and compile itself."""

import copy
import enum
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.diagnostics.errors import interruptible
from warpwise.diagnostics.terminal import emit
from warpwise.gpu.compiler import resources_of
from warpwise.gpu.resources import Resources
from warpwise.ptx.tma import TensorMap
from warpwise.sim import run as sim
from warpwise.sim.core.convergence import Split
from warpwise.sim.geometry import Geometry
from warpwise.sim.state.report import MAX_PRINTED
from warpwise.source.function import capture

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Run(sim.Run):
    @interruptible("drawing")
    def show(self, **options: Any) -> "Figure":
        """Draw the run. The options are those of `warpwise.show`."""
        from warpwise.viz.showing import show_run

        return show_run(self, **options)

    def resources(self) -> Resources | None:
        """Registers, spills and occupancy from the real compiler, or None where it is not installed."""
        return resources_of(self)


@interruptible("simulation")
def simulate(
    kernel: Any,
    grid: Any,
    block: Any,
    *args: Any,
    shared_bytes: int = 0,
    allow_negative_indices: bool = False,
) -> Run:
    """Run any `@cuda.jit` kernel on the CPU, changing the NumPy arrays among `args` in place.

    A faulty kernel gives `findings`, not an exception. An index written as a negative number, as in
    `a[-1 - r]`, counts from the end. One that drops below zero, as `a[i - 1]` may, is a finding unless
    `allow_negative_indices` is set.
    """
    function = capture(kernel)
    for name, argument in zip(function.parameters, args, strict=False):
        for leaf in _leaves(argument):
            _check_argument(name, leaf)
    if not isinstance(shared_bytes, int | np.integer) or shared_bytes < 0:
        raise ValueError(f"shared_bytes must be a whole number of bytes, not {shared_bytes!r}")
    nbytes = sum(getattr(leaf, "nbytes", 0) for leaf in _leaves(args))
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
    if run.printed:
        emit("\n".join(run.printed))
    if len(run.printed) == MAX_PRINTED:
        emit("(the rest is left out)")
    return run


def _leaves(argument: Any) -> list[Any]:
    """The arrays and numbers in it."""
    if isinstance(argument, tuple):
        return [leaf for item in argument for leaf in _leaves(item)]
    return [argument.array if isinstance(argument, TensorMap) else argument]


def _check_argument(name: str, argument: Any) -> None:
    if isinstance(argument, np.ndarray):
        dtype = argument.dtype
        is_small_float = (dtype.kind == "V" and not dtype.names) or dtype.name.startswith("float8")
        if is_small_float:
            bits = f"`{name}.view('uint{8 * dtype.itemsize}')`"
            raise TypeError(f"numba has no arrays of {dtype}: pass its bits, {bits}")
        if dtype.hasobject or dtype.kind in "SU":
            raise TypeError(f"`{name}` must be an array of numbers, not of {dtype}")
        if not (argument.flags.aligned and dtype.isnative):
            raise TypeError(f"`{name}` is misaligned or byte-swapped: pass `{name}.astype('{dtype.name}')`")
    elif hasattr(argument, "__cuda_array_interface__"):
        raise TypeError(f"`{name}` is on the GPU, but the simulator needs a NumPy array")
    elif argument is not None and not isinstance(argument, int | float | complex | np.generic | enum.Enum):
        raise TypeError(f"`{name}` must be a NumPy array or a number, not a {type(argument).__name__}")
