"""One block's run as a pipeline: who did what in turn, and what was in flight meanwhile."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from warpwise.analysis.accesses import among, covers
from warpwise.analysis.focus import Focus, aligned
from warpwise.diagnostics.findings import Cell, Finding
from warpwise.diagnostics.wording import noun_for, span
from warpwise.hardware import BANK_BYTES, WARP, WARPGROUP
from warpwise.sim.geometry import thread_of
from warpwise.sim.ir import Barrier, Issue, Op, Wait
from warpwise.sim.trace import AccessEvent
from warpwise.staging.actions import CP_ASYNC, MATRIX_MOVES, TENSOR_CORES, TMA_LOADS, WAITS, Action, Engine
from warpwise.staging.threads import Agent

_WORK = MATRIX_MOVES | {Action.PRODUCT, Action.REMOTE_ACCESS, Action.COPY}  # as opposed to ordering data
_NO_STAGE = -1

Phase = tuple[str, int]  # a barrier's name, and one of its phases
_Parts = dict[tuple[int, Issue], list[AccessEvent]]  # the accesses of each instruction, in each step


@dataclass(eq=False)
class Event:
    """Something that a role does, or several such things in a row, of which `op` is the first."""

    op: Op
    time: tuple[int, int]  # the step, and the order within it
    began: int  # an earlier step, if it had to wait
    threads: np.ndarray  # within the block: those that take part, and later those that stand for its role
    names: tuple[str, ...]
    accesses: list[AccessEvent] = field(default_factory=list)
    barrier: Phase | None = None
    stage: int | None = None
    is_stuck: bool = False
    at_fault: bool = False

    def __post_init__(self) -> None:
        op = self.op
        self.instruction = op.name if isinstance(op, Wait) else ""
        self.action = op.instruction.action if isinstance(op, Issue) else None
        self.engine = op.instruction.engine if isinstance(op, Issue) else None
        self.is_wait = isinstance(op, Barrier) or self.action in WAITS
        # In *work*, the threads move or compute data themselves, and it is over at once.
        self.is_work = not self.instruction or (self.action in _WORK and not (self.engine or self.is_stuck))

    @property
    def label(self) -> str:
        first, *others = dict.fromkeys(self.names)
        if others:
            return f"{first}, …, {others[-1]}" if len(others) > 1 else f"{first}, {others[0]}"
        return f"{first} ×{len(self.names)}" if len(self.names) > 1 and self.action in _WORK else first

    def reaches(self, cell: Cell, by: Sequence[int] = ()) -> bool:
        """In one of its own threads, or else `by` one of those, which do it at the same step."""
        accesses = (each for each in self.accesses if each.allocation.name == cell.array)
        threads = by or self.threads
        return any(np.isin(thread_of(each.threads[covers(each, cell)]), threads).any() for each in accesses)


@dataclass(eq=False)
class Role:
    """Warps that do the same things. The events are those of one of them."""

    name: str
    count: int  # of warps, or of warpgroups
    events: list[Event]


@dataclass(eq=False)
class Flight:
    """An asynchronous operation, from its start to the wait that covers it."""

    start: Event
    end: Event | None = None


class Schedule:
    def __init__(self, focus: Focus) -> None:
        happened = sorted((each for each in _events(focus) if len(each.threads)), key=lambda each: each.time)
        stages = _Stages(happened)
        roles = [Role(name, n, _done_by(team, happened, stages)) for name, n, team in _roles(focus, happened)]
        barriers = [[event for event in role.events if isinstance(event.op, Barrier)] for role in roles]
        for together in itertools.zip_longest(*barriers):  # Everyone leaves a barrier when the last arrives.
            time = max(event.time for event in together if event)
            for event in filter(None, together):
                event.time = time
        self.clash = _blame(focus.finding, roles) if focus.finding else None
        """The two events that race, the earlier first."""
        for role in roles:
            role.events = _merged(role.events)
        self.roles = roles
        self.flights = _flights(roles)
        self.stages = stages.count

    @property
    def is_over_unheard(self) -> bool:
        """Whether the first of the clash was waited for before the second came, though by another thread."""
        if not self.clash:
            return False
        first, second = self.clash
        return any(each.start is first and each.end and each.end.time < second.time for each in self.flights)

    def flights_of(self, role: Role) -> list[Flight]:
        """Those that it starts."""
        events = set(role.events)
        return [flight for flight in self.flights if flight.start in events]


def _events(focus: Focus) -> Iterator[Event]:
    """Within a step, the accesses come first, then a barrier, and then the instructions."""
    trace = focus.run.trace
    parts: _Parts = defaultdict(list)
    sums = {each.allocation for each in trace.accesses("local", "store") if each.op.agent is Agent.WGMMA}
    for order, access in enumerate(trace.accesses(), -len(trace.events)):
        op, array, step = access.op, access.allocation, access.step
        if op.issue:
            parts[step, op.issue].append(access)
        elif array.space != "local" or (array in sums and op.kind == "store") or focus.is_at_fault(op):
            name = f"{'read' if op.kind == 'load' else 'write'} {array.name}"
            yield Event(op, (step, order), step, focus.within(access.threads), (name,), [access])
    for number, each_step in enumerate(trace.steps):
        if isinstance(end := each_step.block.end, Barrier):
            yield Event(end, (number, 0), number, focus.within(each_step.threads), (end.name,))
    for order, each in enumerate(trace.issued, 1):
        if not each.op.instruction.pure:
            threads, names = focus.within(each.threads), (_label(each.op, each.barrier),)
            accesses = parts[each.step, each.op]
            yield Event(each.op, (each.step, order), each.began, threads, names, accesses, each.barrier)
    if focus.finding and trace.complete:
        yield from _stuck(focus, focus.finding, parts)


def _label(op: Issue, barrier: Phase | None) -> str:
    if barrier is None or op.instruction.action in (Action.COPY, Action.CLUSTER_SYNC):
        return op.instruction.label
    name, phase = barrier
    return f"{op.instruction.label} {name} " + (f"#{phase}" if phase >= 0 else "(new)")


def _stuck(focus: Focus, finding: Finding, parts: _Parts) -> Iterator[Event]:
    """The instructions that threads reached and never finished."""
    trace = focus.run.trace
    last_step = np.full(focus.run.geometry.block_threads, -1)
    for number, step in enumerate(trace.steps):
        last_step[focus.within(step.threads)] = number
    is_left = last_step >= 0
    for each in trace.issued:
        threads = focus.within(each.threads)
        is_left[threads[last_step[threads] <= each.step]] = False
    for number in np.unique(last_step[is_left]).tolist():
        if isinstance(op := trace.steps[number].block.end, Issue):
            # The trace does not say which phase a stuck thread waits for, but the finding does.
            said = " ".join(remark.text for remark in finding.remarks if remark.site == op.site)
            match = re.search(r"phase (\d+) of (.+)", said)
            names = (_label(op, (match[2], int(match[1])) if match else None),)
            threads = np.flatnonzero(is_left & (last_step == number))
            event = Event(op, (len(trace.steps), 0), number, threads, names, parts[number, op])
            yield replace(event, is_stuck=True, at_fault=finding.kind == "deadlock")


def _merged(events: list[Event]) -> list[Event]:
    """Joins runs of work, and runs of one instruction, within a stage."""
    merged = events[:1]
    for event in events[1:]:
        last = merged[-1]
        stands_alone = last.at_fault or event.at_fault or event.is_wait
        same_stage = last.stage == event.stage or None in (last.stage, event.stage)
        is_repeat = last.names[-1] == event.names[0] and last.barrier == event.barrier
        if not stands_alone and same_stage and (is_repeat or (last.is_work and event.is_work)):
            last.names += event.names
            last.accesses = last.accesses + event.accesses
            last.stage = event.stage if last.stage is None else last.stage
        else:
            merged.append(event)
    return merged


def _flights(roles: list[Role]) -> list[Flight]:
    flights, waits = [], [event for event in _in_order(roles) if event.action is Action.WAIT_FOR_PHASE]
    for role in roles:
        # For each engine, the groups that are in flight, and last the one that is not yet committed.
        groups: dict[Engine, list[list[Flight]]] = defaultdict(lambda: [[]])
        for event in role.events:
            if event.is_stuck or not event.engine or not isinstance(event.op, Issue):
                continue
            mine = groups[event.engine]
            if event.op.instruction.starts_engine:
                flights.append(Flight(event))
                mine[-1].append(flights[-1])
                if not event.engine.commit:  # It signals an mbarrier instead.
                    flights[-1].end = next((wait for wait in waits if wait.barrier == event.barrier), None)
            elif event.action is Action.COMMIT:
                mine.append([])
            elif event.action is Action.WAIT_FOR_GROUPS:
                while len(mine) - 1 > event.op.instruction.pending:
                    for flight in mine.pop(0):
                        flight.end = event
    return sorted(flights, key=lambda flight: flight.start.time)


def _in_order(roles: list[Role]) -> list[Event]:
    return sorted((event for role in roles for event in role.events), key=lambda event: event.time)


def _roles(focus: Focus, happened: list[Event]) -> Iterator[tuple[str, int, range]]:
    """The name and the count of each role, and the threads of the warp or warpgroup that stands for it."""
    done: dict[int, set[Op]] = defaultdict(set)
    for event in happened:
        if event.action is not Action.BARRIER_INIT:  # One thread does that for everyone.
            for warp in np.unique(event.threads // WARP).tolist():
                done[warp].add(event.op)
    roles: dict[tuple[int, frozenset[Op]], list[int]] = defaultdict(list)
    first = 0
    while first < focus.run.geometry.block_threads:
        teams = {op.instruction.team for op in done[first // WARP] if isinstance(op, Issue)}
        size = WARPGROUP if WARPGROUP in teams and first % WARPGROUP == 0 else WARP
        ops = frozenset().union(*(done[thread // WARP] for thread in range(first, first + size, WARP)))
        roles[size, ops].append(first // size)
        first += size
    for (size, _), members in roles.items():
        noun, team = noun_for(len(members), "warp" if size == WARP else "warpgroup"), focus.team(size)
        if team.start // size not in members:
            team = aligned(members[0] * size, size)
        listed = ", ".join(map(str, members[:2])) + (", …" if len(members) > 2 else "")
        if members[-1] - members[0] == len(members) - 1:
            listed = span(members[0], members[-1])
        yield f"{noun} {listed}", len(members), team


def _done_by(team: range, happened: list[Event], stages: "_Stages") -> list[Event]:
    """A team may come to an operation in parts. Its first thread to do so stands for it."""
    events, leaders = [], dict[Op, int]()
    for event in happened:
        mine = event.threads[among(event.threads, team)]
        if len(mine) and leaders.setdefault(event.op, int(mine[0])) in mine:
            events.append(replace(event, threads=np.array(team)))
            events[-1].stage = stages.of(events[-1])
    return events


class _Stages:
    """A stage is the shared memory that one group of copies, or the copies of one barrier's phase, fill."""

    def __init__(self, happened: list[Event]) -> None:
        fills: dict[Phase | int, list[np.ndarray]] = defaultdict(list)
        commits: Counter[int] = Counter()
        last_commit = max((each.time for each in happened if each.action is Action.COMMIT), default=(0, 0))
        for event in happened:
            # Copies that are never committed would all be one fill, so there a wait parts them.
            is_parting_wait = event.action is Action.WAIT_FOR_GROUPS and event.time > last_commit
            if event.engine is CP_ASYNC and (event.action is Action.COMMIT or is_parting_wait):
                commits.update(event.threads.tolist())
            elif event.action is Action.COPY and event.engine in (CP_ASYNC, TMA_LOADS):
                fills[event.barrier or commits[int(event.threads[0])]].append(_words(event))
        last = max((int(words.max(initial=0)) for each in fills.values() for words in each), default=0)
        self.count = 0
        self._of_word = np.full(last + 2, _NO_STAGE)  # The extra entry is for all the words beyond.
        self._of_barrier: dict[str, int] = {}
        for fill in sorted(fills, key=_rank):
            words = np.concatenate(fills[fill])
            if (stage := self._commonest(words)) is None:
                stage = self.count
                self.count += 1
            self._of_word[words[self._of_word[words] == _NO_STAGE]] = stage
            if isinstance(fill, tuple):
                self._of_barrier.setdefault(fill[0], stage)

    def of(self, event: Event) -> int | None:
        if event.barrier and not event.accesses:
            return self._of_barrier.get(event.barrier[0])
        return self._commonest(_words(event))

    def _commonest(self, words: np.ndarray) -> int | None:
        stages = self._of_word.take(words, mode="clip")
        stages = stages[stages != _NO_STAGE]
        return int(np.bincount(stages).argmax()) if len(stages) else None


def _rank(fill: Phase | int) -> list[int]:
    """Stages are numbered as the kernel numbers their barriers, or else in the order of their groups."""
    name, phase = fill if isinstance(fill, tuple) else ("", fill)
    return [phase, *map(int, re.findall(r"\d+", name))]


def _words(event: Event) -> np.ndarray:
    """The shared words that its threads reach. Of a product B's alone, since A may not be staged."""
    words = [np.empty(0, np.int64)]
    shared = [each for each in event.accesses if each.allocation.space == "shared"]
    for access in shared[-1:] if event.engine is TENSOR_CORES else shared:
        starts = access.allocation.base + access.offsets[np.isin(thread_of(access.threads), event.threads)]
        words.append((starts[:, None] + np.arange(0, access.op.width, BANK_BYTES)).ravel() // BANK_BYTES)
    return np.concatenate(words)


def _blame(finding: Finding, roles: list[Role]) -> tuple[Event, Event] | None:
    """Marks and returns two accesses that clash on the finding's cell. Or else marks one for each line."""
    events = _in_order(roles)
    by_remark = [[event for event in events if event.op.site == remark.site] for remark in finding.remarks]
    if cell := finding.cell:
        # A remark may also be on a call that leads to an access, and no event is on such a line.
        sides = list(filter(None, (_on_cell(on_line, cell, finding) for on_line in by_remark)))
        if len(sides) > 1 and (clash := _clash(sides[0], sides[1], events, _flights(roles))):
            clash[0].at_fault = clash[1].at_fault = True
            return clash
    ended_the_run = any(event.is_stuck for event in events)
    for remark, on_line in zip(finding.remarks, by_remark, strict=True):
        if on_line and not any(event.at_fault for event in on_line):
            named = [event for event in on_line if event.barrier and _is_about(finding, *event.barrier)]
            # A line of a device function runs for each call, and the remark says which.
            called = [event for event in on_line if event.op.site.caller == remark.site.caller]
            (named or called or on_line)[-1 if ended_the_run else 0].at_fault = True
    return None


def _on_cell(events: list[Event], cell: Cell, finding: Finding) -> list[Event]:
    """One warp stands for its role, and the thread that reaches the cell may be in another of them."""
    involved = [thread_of(thread) for thread in finding.threads]
    own = [event for event in events if event.reaches(cell)]
    return own or [event for event in events if event.reaches(cell, by=involved)]


def _clash(
    one: list[Event], other: list[Event], events: list[Event], flights: list[Flight]
) -> tuple[Event, Event] | None:
    """The first pair in which one is still in flight when the other comes.

    Failing that, it is the first with no barrier between the two, or else just the first.
    """
    ends = {flight.start: flight.end for flight in flights}
    barriers = [event.time for event in events if isinstance(event.op, Barrier)]
    pairs = [
        (before[-1], second)
        for earlier, later in [(one, other), (other, one)]
        for second in later
        if (before := [event for event in earlier if event.time < second.time])
    ]

    def how_ordered(pair: tuple[Event, Event]) -> int:
        first, second = pair
        end = ends.get(first, first)
        if end is None or end.time >= second.time:
            return 0
        return 2 if any(end.time < time < second.time for time in barriers) else 1

    return min(pairs, key=how_ordered, default=None)


def _is_about(finding: Finding, barrier: str, phase: int) -> bool:
    phases = re.findall(r"phase (\d+)", finding.summary)
    return barrier in finding.summary and (not phases or str(phase) in phases)
