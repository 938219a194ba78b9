"""What the simulator offers to an instruction's meaning.

A meaning runs once for all the threads that have reached the instruction, so every array here has a row for
each thread. If a warp or a warpgroup does the instruction together, the rows are whole teams, in order.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, Protocol, Self

import numpy as np

from warpwise.diagnostics.findings import Kind
from warpwise.hardware import CHUNK


class Agent(IntEnum):
    """Who makes an access: the thread itself, or an engine that it has started."""

    THREAD = 0
    CP_ASYNC = 1
    WGMMA = 2
    # A TMA store has two agents, since a thread can wait for its read of the tile alone.
    TMA_STORE_READ = 3
    TMA_STORE_WRITE = 4
    TMA_LOAD = 5


@dataclass(frozen=True)
class Span:
    """Pieces of memory, each `size` bytes long. An operand's span has one piece for each thread."""

    which: np.ndarray  # [thread]: the number of the allocation that its pieces are in
    offsets: np.ndarray  # [thread, piece]: bytes from the start of that allocation
    size: int
    used: np.ndarray  # [thread, piece]: whether it is accessed; the others read as zero, and are not written
    dtype: np.dtype | None = None
    rank: np.ndarray | None = None  # the block of the cluster that it is in, if not the thread's own

    def chunks(self, offsets: np.ndarray, used: Any = True) -> Self:
        """Pieces of `CHUNK` bytes, this far on from the start."""
        offsets = self.offsets[:, :1] + offsets
        return replace(self, offsets=offsets, size=CHUNK, used=np.broadcast_to(used, offsets.shape))

    def in_block(self, rank: np.ndarray) -> Self:
        """The same shared addresses in another block of the cluster, as PTX's `mapa` gives."""
        return replace(self, rank=rank)


@dataclass(frozen=True)
class Bytes:
    data: np.ndarray  # [thread, byte] of uint8, with a thread's pieces end to end
    poison: np.ndarray | None = None  # likewise: not zero where never initialised, or None if all were


class Threads(Protocol):
    """The threads that are running the instruction. Each call acts for all of them."""

    def read(self, span: Span, agent: Agent = Agent.THREAD) -> Bytes:
        """Load the span. That is traced, and checked for bounds and races, like any other access.

        An engine's access is made at once too, but counts as in flight until a wait covers it.
        """

    def write(self, span: Span, data: Bytes, agent: Agent = Agent.THREAD) -> None:
        """Store to the span, under the same checks. The data's poison is stored with it."""

    def compute(self, function: Callable[..., np.ndarray], *inputs: Bytes) -> Bytes:
        """Apply `function` to the inputs' `data`. It returns any array whose bytes are in thread order.

        An element of the result is poison if it depends on poison. To find out, `function` is called again
        with those bytes changed, so it must have no side effects.
        """

    def address(self, span: Span, alignment: int) -> np.ndarray:
        """Where each span starts in its block's shared memory. Its array must be declared so aligned."""

    def shared(self, addresses: np.ndarray, operand: str) -> Span:
        """The chunks of shared memory at `addresses[warp, piece]`, as accessed by each warp's first lane.

        `operand` names their descriptor, for the finding if they lie in no array.
        """

    def require(self, holds: np.ndarray, kind: Kind, summary: str, explanation: str = "") -> None:
        """End the run with a finding, which names the line and the threads, unless this holds for all."""

    def count(self, name: str, amount: int) -> None:
        """Add so much for each thread to one of the run's counts, which `sim.counts.NAMES` lists."""

    def cluster_rank(self) -> np.ndarray:
        """The number of each thread's block within its cluster."""

    # The rest are only for an instruction that is `asynchronous`, since they need vector clocks.
    # A call that waits returns at once, and the threads are held when the meaning is over.

    def commit(self, *agents: Agent) -> None:
        """Make one group of what each thread has had these agents start since its last commit."""

    def wait_for_groups(self, pending: int, *agents: Agent) -> None:
        """Order all but each thread's latest `pending` groups before what that thread does next."""

    def fence_proxy(self) -> None:
        """Let TMA and `wgmma` see the stores to shared memory that are ordered before this point."""

    def fence_registers(self) -> None:
        """Let `wgmma` use the threads' local arrays as they are now."""

    def init_barrier(self, barrier: Span, count: np.ndarray) -> None:
        """Make the span an mbarrier, in phase 0, of which each phase needs `count` arrivals."""

    def arrive(self, barrier: Span, expected: Any = 0, release: bool = True) -> None:
        """Arrive at an mbarrier without waiting, and have its phase expect so many more bytes.

        Without `release`, a waiter in another block learns nothing of the threads' own loads and stores.
        """

    def wait_for_phase(self, barrier: Span, parity: np.ndarray) -> None:
        """Wait until the mbarrier's latest finished phase has this parity."""

    def deliver(self, source: Span, target: Span, barrier: Span, ranks: np.ndarray | None) -> None:
        """Copy as TMA, and count the bytes on the mbarrier; in each block of the mask `ranks`, if given."""

    def meet(self, number: np.ndarray, count: np.ndarray, wait: bool) -> None:
        """Arrive at a named barrier that is for `count` threads and, with `wait`, stay until all have."""

    def meet_cluster(self) -> None:
        """Wait for every thread of the cluster."""

    def hold_registers(self, count: int, more: bool) -> None:
        """Change to `count` registers a thread. `more` says whether that is meant to be a rise."""
