"""What else a sample does to global memory: it undoes its writes, and stands in for other blocks."""

import numpy as np

from warpwise.sim import ir
from warpwise.sim.state.events import Accessed, Accessing
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import Memory


class Undo:
    """Keeps what each write to an argument replaces. A copy of the arguments could be far too large."""

    def __init__(self, machine: Machine) -> None:
        self._log: list[tuple[Memory, np.ndarray, np.ndarray]] = []
        machine.on(Accessing, self._accessing)

    def _accessing(self, event: Accessing) -> None:
        access = event.access
        if access.op.kind != "load" and access.memory.space == "global":
            cells = access.cells.astype(np.min_scalar_type(access.memory.cells))
            self._log.append((access.memory, cells, access.memory.bits[access.cells]))

    def restore(self) -> None:
        for memory, cells, bits in reversed(self._log):
            memory.bits[cells] = bits


def share_tickets(machine: Machine, stands_for: float) -> None:
    """Threads that loop until a shared counter runs out would do all the work, if no others took tickets."""

    def take_more(event: Accessed) -> None:
        access = event.access
        if _takes_ticket(access.op) and len(access.threads) == len(machine.threads):
            data = access.memory.typed(access.op.array.dtype)
            counters, of_thread = np.unique(access.addresses // data.itemsize, return_inverse=True)
            taken = np.bincount(of_thread, machine.registers.per_thread(access.op.operands[0]))
            data[counters] = np.minimum(
                data[counters] + taken * (stands_for - 1), np.iinfo(data.dtype).max // 2
            )

    if any(map(_takes_ticket, machine.program.accesses)):
        machine.on(Accessed, take_more)


def _takes_ticket(op: ir.Access) -> bool:
    is_count = op.update is np.add and op.space == "global" and op.array.dtype.kind in "iu"
    return is_count and bool(op.results) and any(not loop.counted for loop in op.loops)
