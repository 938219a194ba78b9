"""Cuts a launch into batches of blocks, and runs them in turn."""

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.hardware import h100_resident_blocks, round_up
from warpwise.sim.core.convergence import Split
from warpwise.sim.core.scheduler import Scheduler
from warpwise.sim.geometry import Batch, Geometry
from warpwise.sim.ir import GridBarrier, Program, Repeat
from warpwise.sim.state.events import BatchEnded
from warpwise.sim.state.machine import Machine

BATCH_THREADS = 1 << 14
BATCH_BYTES = 1 << 24  # of shared and local memory
RESIDENT_BYTES = 1 << 26  # the same for blocks that have to run together, since they may wait for each other


def run_batches(machine: Machine, step_limit: int, split: Split | None = None) -> None:
    """A batch that has a finding is the last, unless the launch is to run to its end."""
    geometry = machine.geometry
    together = round_up(blocks_together(machine.program, geometry), machine.program.cluster)
    for first in range(0, geometry.blocks, together):
        machine.start(Batch(geometry, np.arange(first, min(first + together, geometry.blocks))))
        try:
            Scheduler(machine, step_limit, split).run()
        finally:
            machine.emit(BatchEnded())
        if machine.report.findings and not machine.to_the_end:
            return


def blocks_together(program: Program, geometry: Geometry) -> int:
    """Raises `Fault` if a card would refuse the launch."""
    resident = h100_resident_blocks(geometry.block_threads, program.shared_bytes)
    if any(isinstance(op, GridBarrier) for op in program.ops):
        if geometry.blocks > resident:
            why = "A grid that synchronises must fit on the card, "
            why += f"which holds {resident:,} such blocks at once."
            raise Fault(Finding("error", f"a launch of {geometry.blocks:,} blocks is too large", why))
        return geometry.blocks
    block_bytes = max(program.shared_bytes + program.local_bytes * geometry.block_threads, 1)
    usual = max(min(BATCH_THREADS // geometry.block_threads, BATCH_BYTES // block_bytes), 1)
    if not any(isinstance(op, Repeat) and op.loop.polls and not op.loop.counted for op in program.ops):
        return usual
    # A block may spin until another has run. That ends on a card only if both are resident at once.
    if geometry.blocks <= resident:
        usual = max(usual, RESIDENT_BYTES // block_bytes)
    return min(usual, resident)
