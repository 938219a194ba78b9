"""Dynamic shared arrays all start at one address. A kernel that takes two for separate arrays gets a note.

Using the same bytes first as one array and later as another is fine. It is a slip when what was stored
through one array is replaced through another, and then loaded through the first.
"""

import numpy as np

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.sim.explain.threads import thread_name
from warpwise.sim.state.events import Accessed, BatchStarted, MemoryAccess
from warpwise.sim.state.machine import Machine

_NOBODY = -1


def watch(machine: Machine) -> None:
    # A device function may declare the kernel's array again, so arrays of one name count as one.
    names = list(dict.fromkeys(each.name for each in machine.program.allocations if each.dynamic))
    if len(names) > 1:
        check = OverlapCheck(machine, names)
        machine.on(BatchStarted, check.batch_started)
        machine.on(Accessed, check.accessed)


class OverlapCheck:
    def __init__(self, machine: Machine, names: list[str]) -> None:
        self.machine = machine
        self.names = names

    def batch_started(self, event: BatchStarted) -> None:
        cells = next(memory.cells for each, memory in self.machine.memories.items() if each.dynamic)
        self.last_written_as = np.full(cells, _NOBODY, np.int16)
        self.ever_written_as = np.zeros((len(self.names), cells), bool)

    def accessed(self, event: Accessed) -> None:
        access = event.access
        if not access.allocation.dynamic:
            return
        array = self.names.index(access.allocation.name)
        if access.op.kind != "store":
            last = self.last_written_as[access.cells]
            replaced = np.flatnonzero(self.ever_written_as[array, access.cells] & (last != array))
            if len(replaced):
                self._note(access, int(replaced[0]), self.names[last[replaced[0]]])
        if access.op.kind != "load":
            self.last_written_as[access.cells] = array
            self.ever_written_as[array, access.cells] = True

    def _note(self, access: MemoryAccess, position: int, other: str) -> None:
        cell, thread = access.element_at(position), thread_name(self.machine, access.thread_at(position))
        summary = f"`{cell.array}` and `{other}` overlap"
        remark = Remark(access.op.site, f"{thread} reads {cell}, which a store to `{other}` has replaced")
        why = "Every `cuda.shared.array(0, …)` starts at the same byte. Slice them apart: `[:n]` and `[n:]`."
        self.machine.report.note(Finding("shared-overlap", summary, why, (remark,), cell))
