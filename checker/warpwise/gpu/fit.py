"""Whether a launch fits this machine's card. The course's limits are an H100's, and many cards have less."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from warpwise.diagnostics.findings import Fault
from warpwise.gpu import machine
from warpwise.gpu.compiler import compile_launch
from warpwise.hardware import (
    H100_CAPABILITY,
    H100_MULTIPROCESSORS,
    MAX_STATIC_SHARED,
    MULTIPROCESSORS,
    max_registers,
)
from warpwise.sim.geometry import Geometry
from warpwise.source.function import Function


def card_has_room(shared_bytes: int) -> bool:
    """Whether a block is sure to get so much shared memory. Any card gives 48 KB."""
    card = machine.card()
    sm = MULTIPROCESSORS.get(card.capability) if card else None
    return shared_bytes <= (sm.max_block_shared if sm else MAX_STATIC_SHARED)


def multiprocessors() -> int:
    """How many the card has. Without one, as many as the H100 that estimates are for."""
    if machine.card() is None:
        return H100_MULTIPROCESSORS
    from numba.cuda.cudadrv.driver import driver

    return int(driver.get_device(0).MULTIPROCESSOR_COUNT)


def fitted(kernel: Function, arguments: Sequence[Any], geometry: Geometry, shared_bytes: int) -> Function:
    """The kernel to launch on this card, in place of one that an H100 would take. Or raises `DoesNotFit`."""
    capability = machine.target()
    if capability == H100_CAPABILITY:
        return kernel
    launch = arguments, geometry.block_threads, shared_bytes
    try:
        resources = compile_launch(kernel, *launch, capability)
    except Fault as fault:
        compile_launch(kernel, *launch, H100_CAPABILITY)  # which raises again if the kernel is to blame
        raise machine.DoesNotFit(f"it does not compile for this card: {fault.finding.summary}") from None
    if not resources.shortage or compile_launch(kernel, *launch, H100_CAPABILITY).shortage:
        return kernel
    # The compiler does not know the block's size, and for some cards it unrolls until few threads fit.
    allowed = max_registers(geometry.block_threads)
    if resources.registers > allowed:
        kernel = replace(kernel, options={**kernel.options, "max_registers": allowed})
    if shortage := compile_launch(kernel, *launch, capability).shortage:
        raise machine.DoesNotFit(shortage)
    return kernel
