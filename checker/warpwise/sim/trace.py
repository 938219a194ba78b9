"""What happened during a run, in order. Pictures and rules are made from it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from warpwise.sim.allocation import Allocation, Space
from warpwise.sim.program import Access, AccessKind, Assign, Block, Collective, Issue, Op
from warpwise.staging.threads import Agent


@dataclass(frozen=True, eq=False)
class Step:
    """Some threads ran one basic block."""

    block: Block
    threads: np.ndarray


@dataclass(frozen=True, eq=False)
class Touch:
    """Some threads did one access. Each array has an entry for each of them."""

    op: Access
    step: int
    allocation: Allocation
    threads: np.ndarray
    offsets: np.ndarray
    """In bytes from the allocation's base."""
    values: tuple[np.ndarray, ...]
    """What was loaded, or what the cells held afterwards: one array for each element of the access."""
    phases: np.ndarray
    """How many barriers the thread's block had passed."""
    undefined: np.ndarray | None
    """If any value was undefined: not zero for those, by thread and element."""
    blocks: np.ndarray | None = None
    """Whose shared memory an instruction reached, since in a cluster it may be another block's."""

    def elements(self, chosen: slice = slice(None)) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The row-major number and the value of each thread's first element, then its second, and so on."""
        for position, values in enumerate(self.values):
            index = self.allocation.index(self.offsets[chosen] + position * self.op.array.dtype.itemsize)
            yield np.ravel_multi_index(index, self.allocation.shape, mode="clip"), values[chosen]


@dataclass(frozen=True, eq=False)
class Exchange:
    """Some threads did one warp instruction."""

    op: Collective
    step: int
    threads: np.ndarray
    sources: np.ndarray | None
    """For a shuffle, the thread that each value came from, or -1 if that lane was absent."""
    values: np.ndarray | None
    """What each thread put in."""


@dataclass(frozen=True, eq=False)
class Issued:
    """Some threads did an instruction of `warpwise.ptx`. Its accesses are `Touch`es."""

    op: Issue
    began: int
    step: int
    """Later than `began` if they had to wait."""
    threads: np.ndarray
    in_flight: frozenset[Agent]
    """What any of them had started, and had not waited for, when it was done."""
    barrier: tuple[str, int] | None
    """The barrier's name, and the phase that they took part in or saw the end of."""


@dataclass
class Trace:
    room: int
    """How many more entries, counting each thread of each event, will be kept."""
    steps: list[Step] = field(default_factory=list)
    events: list[Touch | Exchange] = field(default_factory=list)
    issued: list[Issued] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return self.room > 0

    def touches(self, space: Space | None = None, *kinds: AccessKind) -> list[Touch]:
        return [
            event
            for event in self.events
            if isinstance(event, Touch)
            and space in (None, event.allocation.space)
            and (not kinds or event.op.kind in kinds)
        ]


Read = tuple[Touch, int]
"""A load, and the position of a thread in it."""


def provenance(trace: Trace, threads: set[int]) -> dict[Read, frozenset[Read]]:
    """For each store by these threads, the loads that its value was computed from.

    To follow values through shuffles, pass whole warps.
    """
    happened: dict[tuple[int, Op], list[Touch | Exchange]] = defaultdict(list)
    for event in trace.events:
        happened[event.step, getattr(event.op, "issue", None) or event.op].append(event)
    wanted = np.array(sorted(threads))
    origins: dict[tuple[int, str], frozenset[Read]] = defaultdict(frozenset)
    stores: dict[Read, frozenset[Read]] = {}
    gathered: dict[int, set[Read]] = defaultdict(set)

    def behind(thread: int, registers: frozenset[str]) -> frozenset[Read]:
        return frozenset().union(*(origins[thread, name] for name in registers))

    def among(ids: np.ndarray) -> list[tuple[int, int]]:
        return [(int(position), int(ids[position])) for position in np.flatnonzero(np.isin(ids, wanted))]

    def follow(touch: Touch, position: int, thread: int) -> None:
        op, loaded = touch.op, frozenset([(touch, position)])
        # An atomic's index is often the data, as in a histogram.
        stored = behind(thread, op.reads if op.kind == "atomic" else op.value_reads)
        if op.issue:  # what an instruction writes comes from all that it reads
            stored = frozenset(gathered[thread]) if op.kind == "store" else stored
        if touch.allocation.space == "local":  # as good as registers
            first = touch.allocation.base + touch.offsets[position]
            cells = [(thread, f"&{first + k * op.array.dtype.itemsize}") for k in range(op.count)]
            if op.kind == "store":
                origins.update(dict.fromkeys(cells, stored))
            loaded = frozenset().union(*(origins[cell] for cell in cells))
        elif op.kind != "load":
            stores[touch, position] = stored
        if op.issue and op.kind == "load":
            gathered[thread] |= loaded
        origins.update({(thread, name): loaded for name in (op.issue or op).results})

    for number, step in enumerate(trace.steps):
        running = among(step.threads)
        for op in (*step.block.ops, step.block.end) if running else ():
            if isinstance(op, Assign):
                moves = list(zip(op.results, op.operands, strict=True))
                origins.update(
                    {(t, name): behind(t, value.reads) for _, t in running for name, value in moves}
                )
            gathered.clear()
            for event in happened[number, op]:
                for position, thread in among(event.threads):
                    if isinstance(event, Touch):
                        follow(event, position, thread)
                    elif event.sources is not None:
                        origins[thread, op.results[0]] = behind(
                            int(event.sources[position]), op.operands[1].reads
                        )
    return stores
