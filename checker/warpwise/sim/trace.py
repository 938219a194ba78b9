"""What happened during a run, in order. Pictures and rules are made from it."""

from dataclasses import dataclass, field

import numpy as np

from warpwise.sim.allocation import Allocation, Space
from warpwise.sim.ir import Access, AccessKind, Block, Collective, Issue, Subscript
from warpwise.staging.threads import Agent


@dataclass(eq=False, slots=True)
class Step:
    """Some threads ran one basic block. Like an event it is never changed, but freezing it would be slow."""

    block: Block
    threads: np.ndarray


@dataclass(eq=False, slots=True)
class AccessEvent:
    """Some threads did one access. Each array has an entry for each of them."""

    op: Access
    step: int
    allocation: Allocation
    threads: np.ndarray
    offsets: np.ndarray  # in bytes from the allocation's base
    values: tuple[np.ndarray, ...]  # for each element: what was loaded, or what the cells held afterwards
    phases: np.ndarray  # how many barriers the thread's block had passed
    poison: np.ndarray | None  # if any value was undefined: not zero for those, by thread and element
    blocks: np.ndarray | None = None  # whose shared memory an instruction reached, within a cluster


@dataclass(frozen=True, eq=False)
class WarpEvent:
    """Some threads did one warp instruction."""

    op: Collective
    step: int
    threads: np.ndarray
    sources: np.ndarray | None  # for a shuffle, the id of the thread that each value came from, or `NOBODY`
    values: np.ndarray | None  # what each thread put in


@dataclass(frozen=True, eq=False)
class IssueEvent:
    """Some threads did an instruction of `warpwise.ptx`. Its accesses are `AccessEvent`s."""

    op: Issue
    began: int
    step: int  # later than `began` if they had to wait
    threads: np.ndarray
    in_flight: frozenset[Agent]  # what any of them had started, and had not waited for, when it was done
    barrier: tuple[str, int] | None  # the barrier's name, and the phase that they took part in or saw end


@dataclass
class Trace:
    room: int  # how many more entries, counting each thread of each event, will be kept
    steps: list[Step] = field(default_factory=list)
    events: list[AccessEvent | WarpEvent] = field(default_factory=list)
    issued: list[IssueEvent] = field(default_factory=list)
    stray: tuple[Subscript, int] | None = None  # the first access that went out of bounds, and on which axis

    @property
    def complete(self) -> bool:
        return self.room > 0

    def accesses(self, space: Space | None = None, *kinds: AccessKind) -> list[AccessEvent]:
        accesses = (event for event in self.events if isinstance(event, AccessEvent))
        in_space = (event for event in accesses if space in (None, event.allocation.space))
        return [event for event in in_space if not kinds or event.op.kind in kinds]
