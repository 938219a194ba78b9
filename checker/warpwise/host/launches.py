"""One launch by a program: `kernel[grid, block, stream, shared_bytes](*arguments)`."""

import contextlib
import inspect
from collections.abc import Sequence
from typing import Any

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.diagnostics.wording import plural
from warpwise.gpu import overloads
from warpwise.hardware import MAX_STATIC_SHARED
from warpwise.host import kernels, signatures
from warpwise.host.arguments import Arguments
from warpwise.host.card import CARD
from warpwise.host.execution import Execution
from warpwise.host.failures import fail
from warpwise.host.kernels import Kernel
from warpwise.host.ordering import LEGACY
from warpwise.host.streams import number_of
from warpwise.sim import run as sim
from warpwise.sim.arguments import leaves, named
from warpwise.sim.core.batching import blocks_together
from warpwise.sim.geometry import Geometry


def launch(
    dispatcher: Any,
    grid: Any,
    block: Any,
    stream: Any,
    shared_bytes: int,
    given: Sequence[Any],
    any_block: bool,
) -> None:
    """With `any_block`, as in `forall`, a card would choose a size of block that fits the kernel."""
    journal = CARD.device.journal
    with CARD.lock, journal.limits.launching() if journal else contextlib.nullcontext():
        geometry, shared_bytes = Geometry.of(grid, block), int(shared_bytes)
        if shared_bytes < 0:
            raise ValueError(f"a launch cannot have {shared_bytes} bytes of shared memory")
        given = journal.arguments(given) if journal else given
        arguments = Arguments(dispatcher, given, stream if number_of(stream) != LEGACY else 0)
        kernel, values = _choose(dispatcher, arguments.values)
        try:
            translation = kernel.translation(
                geometry, values, shared_bytes, CARD.device.allow_negative_indices
            )
            if shared_bytes:  # What the kernel declares is settled when it is compiled.
                _require_shared_memory(translation.program.shared_bytes)
            blocks_together(translation.program, geometry)  # a grid that synchronises has to fit
        except Fault as fault:
            if fault.finding.kind == "compile-error":
                kernels.forget(dispatcher, kernel)
            fail(sim.placed(fault.finding, kernel.function), started=False)
        if any(leaf is None for leaf in leaves(tuple(values))):
            raise NotImplementedError("numba-cuda cannot pass None to a kernel")
        work = CARD.ordering.queue(number_of(stream), f"the launch of `{kernel.name}`")
        if CARD.device.profiles is not None:
            CARD.device.profiles.add(kernel.function, geometry, values, shared_bytes)
        translation.bind(values)
        try:
            Execution(kernel, translation, work).perform(geometry, values, shared_bytes)
        finally:
            translation.release()
        if journal and any_block:
            journal.with_any_block.add(journal.launches[-1])
        arguments.copy_back()


def _choose(dispatcher: Any, values: list[Any]) -> tuple[Kernel, list[Any]]:
    given = tuple(overloads.type_of(dispatcher, value) for value in values)
    if not overloads.is_declared(dispatcher):
        code = dispatcher.py_func.__code__
        if len(values) != code.co_argcount and not code.co_flags & inspect.CO_VARARGS:
            raise TypeError(
                f"`{code.co_name}` takes {plural(code.co_argcount, 'argument')}, not {len(values)}"
            )
        return kernels.kernel_for(dispatcher, given), values
    kernel = kernels.kernel_for(dispatcher, declared := overloads.declared_types(dispatcher, given))
    if len(values) != len(declared):
        raise TypeError(
            f"`{kernel.function.name}` takes {plural(len(declared), 'argument')}, not {len(values)}"
        )
    try:
        pairs = zip(named(kernel.function, values), declared, strict=True)
        return kernel, [signatures.as_declared(name, value, wanted) for (name, value), wanted in pairs]
    except Fault as fault:
        fail(sim.placed(fault.finding, kernel.function))


def _require_shared_memory(nbytes: int) -> None:
    if nbytes > MAX_STATIC_SHARED:
        summary = f"a block with {nbytes:,} bytes of shared memory cannot be launched"
        why = (
            f"Past {MAX_STATIC_SHARED:,}, a kernel has to ask the driver first, which numba-cuda does not do."
        )
        raise Fault(Finding("error", summary, why))
