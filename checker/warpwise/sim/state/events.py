"""All that the machine tells its observers. One subscribes with `machine.on(Accessed, handler)`.

An event is about many threads at once: its arrays have an entry for each. Where it names no threads, it is
about the running group, `machine.threads`. A handler may keep an array, but must not change it.
"""

from typing import Literal, NamedTuple

import numpy as np

from warpwise.diagnostics.findings import Cell
from warpwise.sim.allocation import Allocation
from warpwise.sim.ir import Access, Block, Collective, Issue, Op, Subscript, Wait
from warpwise.sim.state.memory import Memory

# The scheduler


class BatchStarted(NamedTuple):
    """`machine.batch` is new, and so are the registers and the shared and local memory."""


class BatchFinished(NamedTuple):
    """All of its threads have exited."""


class BatchEnded(NamedTuple):
    """It has finished, or a fault has stopped it."""


class BlockEntered(NamedTuple):
    """The running group is about to run a basic block."""

    block: Block


class OpStarted(NamedTuple):
    """Subscribing to this slows a run down. Without it, `OpEnded` is not emitted either."""

    op: Op


class OpEnded(NamedTuple):
    op: Op


class Woken(NamedTuple):
    """Waiting threads have been let go, and have done the instructions that they were waiting at."""


# Memory


class OutOfBounds(NamedTuple):
    """These threads go on without making the access."""

    op: Subscript
    axis: int
    outside: np.ndarray  # their positions in the running group


class Misaligned(NamedTuple):
    """These threads go on without making the access."""

    op: Access
    allocation: Allocation
    threads: np.ndarray
    offsets: np.ndarray
    cause: Literal["strides", "declaration", "address"]


class MemoryAccess(NamedTuple):
    """A load, store or atomic by the threads that reach one allocation. It is a part of two events."""

    op: Access
    allocation: Allocation
    memory: Memory
    time: int
    threads: np.ndarray
    offsets: np.ndarray  # in bytes from the start of the allocation
    addresses: np.ndarray  # in bytes from the start of the memory
    cells: np.ndarray  # the cells of `Memory` that it covers: `cells_each` in a row for each thread
    cells_each: int
    pattern: int  # Accesses that have the same number here differ only by one shift of all their addresses.

    def per_cell(self, per_thread: np.ndarray) -> np.ndarray:
        return per_thread if self.cells_each == 1 else per_thread.repeat(self.cells_each)

    def thread_at(self, position: int) -> int:
        """The thread that has this position in `cells`."""
        return int(self.threads[position // self.cells_each])

    def element_at(self, position: int) -> Cell:
        """The array's element that has this position in `cells`."""
        row, part = divmod(position, self.cells_each)
        return self.allocation.cell(self.offsets[row] + part * self.memory.cell_bytes)


class Accessing(NamedTuple):
    """An access is about to be made."""

    access: MemoryAccess
    bits: np.ndarray | None  # what a store will put in each cell


class Accessed(NamedTuple):
    access: MemoryAccess
    values: list[np.ndarray]  # what was stored or loaded, or what an atomic found: an array for each element
    poison: np.ndarray | None  # by thread and element, if there is any


PoisonUse = Literal["index", "store", "branch", "test", "vote", "operand"]


class PoisonUsed(NamedTuple):
    """A value that could be anything decides what happens, or leaves the kernel."""

    op: Op
    use: PoisonUse
    poison: np.ndarray


# Waiting


class BarrierPassed(NamedTuple):
    op: Wait


class WarpArrived(NamedTuple):
    """The running group reaches a warp instruction, where it may have to wait."""

    op: Collective


class WarpMet(NamedTuple):
    """The running group has done a warp instruction."""

    op: Collective
    arrived_step: int
    masks: np.ndarray
    values: np.ndarray | None  # what each thread put in
    sources: np.ndarray | None  # for a shuffle, the id of the thread that each value came from, or `NOBODY`
    partners: list[tuple[Collective, np.ndarray]]  # those that met it from other places in the program


# The instructions of `warpwise.ptx`


class Issued(NamedTuple):
    """Some threads have done an instruction. Each access that it made had its own events."""

    op: Issue
    threads: np.ndarray
    arrived_step: int
    barrier: tuple[str, int] | None  # the barrier's name, and the phase that it took part in or saw end


class Counted(NamedTuple):
    """An instruction adds to one of the run's counts."""

    op: Issue
    name: str
    amount: int


class RegistersFenced(NamedTuple):
    """The running group hands its registers to the tensor core."""


class RegistersRequested(NamedTuple):
    """Each running thread asks to have this many registers."""

    op: Issue
    registers: int
    more: bool


class RemoteAccess(NamedTuple):
    """Some threads reach into the shared memory of another block of their cluster."""

    op: Issue
    threads: np.ndarray
    block: int
    time: int
