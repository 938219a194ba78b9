"""The machine: everything that operations act on, and the observers that are told what they do."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import Batch, Geometry
from warpwise.sim.ir import Access, Issue, Op, Program, Wait
from warpwise.sim.ordering.epochs import Clock
from warpwise.sim.ordering.happens_before import HappensBefore
from warpwise.sim.state.events import (
    Accessed,
    BatchStarted,
    Issued,
    PoisonUse,
    PoisonUsed,
    WarpMet,
)
from warpwise.sim.state.history import History
from warpwise.sim.state.memory import Memory, batch_memories
from warpwise.sim.state.patterns import Pattern
from warpwise.sim.state.poison import PoisonTracker
from warpwise.sim.state.registers import Registers
from warpwise.sim.state.report import Report
from warpwise.sim.state.split_barriers import SplitBarrier, Waiter
from warpwise.sim.values import Vector
from warpwise.staging.actions import Action

Event = TypeVar("Event")


@dataclass(eq=False)
class Machine:
    """It lasts for one launch. What `start` sets lasts for one batch."""

    program: Program
    geometry: Geometry
    report: Report
    memories: dict[Allocation, Memory]
    spoilt: str | None  # the name of an instruction that writes nonsense, to show what depends on it
    to_the_end: bool = False  # whether to go on after a fault, as a card does, for the sake of the results
    step: int = -1  # the number of the basic block that is running, counting every one that has run
    clock: Clock = field(default_factory=Clock)
    handlers: dict[type, list[Callable[[Any], object]]] = field(default_factory=lambda: defaultdict(list))
    history: History = field(default_factory=History)
    _checks: list[tuple[type, Callable[[Any], object]]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.on(Accessed, self.history.accessed)
        self.on(Issued, self.history.issued)
        self.on(WarpMet, self.history.warp_met)

    def start(self, batch: Batch) -> None:
        self.batch = batch
        self.registers = Registers(batch)
        self.poison = PoisonTracker(batch.size)
        self.ordering = HappensBefore(batch, self.clock, self.program)
        self.memories |= batch_memories(self.program, batch)
        self.ready = {0: batch.everyone}  # the groups that could run, by the number of their next block
        self.bypassed: dict[Wait, np.ndarray] = {}
        """For each wait, which threads went round it while others of their block or warp waited there."""
        self.stranded = batch.everyone[:0]  # those that took a view out of bounds, and now reach no memory
        self.patterns: dict[Access, Pattern] = {}
        self.kept_cells = 0  # in the places of all the patterns
        self.memory_version = 0  # rises whenever memory may have changed, so that spinners look again
        self.split_barriers: dict[tuple[int, int], SplitBarrier] = {}  # by block and address
        self.waiters: list[Waiter] = []
        self.passages: dict[SplitBarrier, deque[Waiter]] = defaultdict(lambda: deque(maxlen=16))
        self.deliveries: dict[int, tuple[SplitBarrier, int]] = {}
        """The barrier and the phase that count a TMA load, by the time of each access that it makes."""
        self.stale_waits: deque[Waiter] = deque(maxlen=256)
        """Waits for a phase that the thread had waited for before. They are legal, but often a slip."""
        self.emit(BatchStarted())

    def on(self, kind: type[Event], handler: Callable[[Event], object]) -> None:
        """Call `handler` with every event of that kind."""
        self.handlers[kind].append(handler)

    def attach_checks(self, checks: Iterable[Callable[["Machine"], None]]) -> None:
        known = {kind: len(handlers) for kind, handlers in self.handlers.items()}
        for watch in checks:
            watch(self)
        for kind, handlers in self.handlers.items():
            self._checks += [(kind, handler) for handler in handlers[known.get(kind, 0) :]]

    def detach_checks(self) -> None:
        """What they would find after a fault may only follow from it, and wording that takes time."""
        while self._checks:
            kind, handler = self._checks.pop()
            self.handlers[kind].remove(handler)

    def emit(self, event: object) -> None:
        for handler in self.handlers[type(event)]:
            handler(event)

    @property
    def threads(self) -> np.ndarray:
        """The running group."""
        return self.registers.threads

    def set_results(self, names: Sequence[str], values: list[Vector], poison: Vector | None = None) -> None:
        self.registers.changed.update(names)
        for name, value in zip(names, values, strict=True):
            self.registers[name] = value
            self.poison.mark(name, self.threads, poison)

    def last_passage(self, barrier: SplitBarrier, thread: int, after_phase: int) -> Waiter | None:
        later = (each for each in reversed(self.passages[barrier]) if each.phase > after_phase)
        return next((each for each in later if thread in each.threads), None)

    def latest_passage(self, thread: int, for_copies: bool = False) -> Waiter | None:
        """The thread's last wait on any mbarrier, or on any that copies may signal."""
        own = [each for passages in self.passages.values() for each in passages if thread in each.threads]
        own = [each for each in own if each.barrier.array]
        if for_copies:
            own = [each for each in own if self.instructions_on(each.barrier.array, Action.COPY)]
        return max(own, key=lambda each: each.since_step, default=None)

    def instructions_on(self, array: Allocation | None, action: Action) -> list[Issue]:
        """Those of the program that have this job, and may name a place in the array."""
        issues = (op for op in self.program.ops if isinstance(op, Issue) and op.instruction.action is action)
        return [op for op in issues if any(array in place.array.origins for place in op.places.values())]

    def use(self, op: Op, use: PoisonUse, registers: Iterable[str]) -> None:
        """The running group puts these registers to a use for which they must be defined."""
        poison = self.poison.of(registers, self.threads)
        if poison is not None:
            self.emit(PoisonUsed(op, use, poison))
