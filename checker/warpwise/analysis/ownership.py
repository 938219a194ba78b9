"""Which block and which thread really read or wrote each cell of each array."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warpwise.analysis.accesses import among, cells_of, locate, reached
from warpwise.analysis.focus import Focus
from warpwise.diagnostics.findings import Cell
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import NOBODY, block_of, thread_of
from warpwise.sim.run import Run
from warpwise.sim.trace import AccessEvent

MOST_CELLS = 2**18  # larger arrays are left out

_Key = tuple[str, int, str]
"""Space, position and verb, which are the same for the goal's arrays whatever their names."""


class Firsts(NamedTuple):
    """Who came first to each cell. Each field has the array's shape."""

    who: np.ndarray  # a block or a thread, or `NOBODY`
    nth: np.ndarray  # how many other cells it had come to before
    several: np.ndarray  # whether others came too

    def differs_from(self, other: "Firsts", is_unfinished: bool) -> np.ndarray:
        """In a run that is unfinished, more might have come to a cell."""
        if is_unfinished:
            return (self.who != NOBODY) & ~other.several & ((self.who != other.who) | self.several)
        return (self.who != other.who) | (self.several != other.several)


@dataclass(frozen=True)
class Use:
    """The reads, or the writes, of an array."""

    array: Allocation
    verb: str
    blocks: Firsts
    threads: Firsts  # within the block that is followed
    width: int  # the bytes of the narrowest access, or 0

    def pattern(self) -> tuple[object, ...]:
        """It is the same for uses that would be drawn the same."""
        arrays = *self.threads, self.blocks.who, self.blocks.several
        return self.array.shape, self.width, *(each.tobytes() for each in arrays)


class Comparison:
    """Uses that are all alike, and the cells where the goal does otherwise."""

    def __init__(self, uses: list[Use], goal: Use | None, went_astray: bool) -> None:
        self.uses, self.goal = uses, goal
        mine, theirs = uses[0], goal or uses[0]
        self.wrong_threads = mine.threads.differs_from(theirs.threads, went_astray)
        self.wrong_blocks = mine.blocks.differs_from(theirs.blocks, went_astray)
        self.wrong = self.wrong_threads | self.wrong_blocks


def comparisons_of(focus: Focus, goal: Focus | None) -> list[Comparison]:
    goals = _uses(goal) if goal else {}
    alike = defaultdict(list)
    for key, use in _uses(focus, even_if_unused=[key for key in goals if key[0] == "global"]).items():
        wanted = goals[key] if key in goals and goals[key].array.shape == use.array.shape else None
        alike[use.pattern(), wanted and wanted.pattern()].append((use, wanted))
    astray = went_astray(focus)
    return [Comparison([use for use, _ in pairs], pairs[0][1], astray) for pairs in alike.values()]


def went_astray(focus: Focus) -> bool:
    """Whether some accesses could not be made, so that the trace lacks them, and perhaps all after them."""
    return focus.finding is not None and focus.finding.kind in ("out-of-bounds", "misaligned")


def _uses(focus: Focus, even_if_unused: Sequence[_Key] = ()) -> dict[_Key, Use]:
    uses = {}
    for space, verb in ("global", "read"), ("shared", "written"), ("global", "written"):
        for position, array in enumerate(each for each in focus.run.allocations if each.space == space):
            if not array.shape or not 0 < array.size <= MOST_CELLS:
                continue
            ids, blocks, cells = _accesses(focus, array, verb)
            is_output = verb == "written" and array in focus.outputs
            if len(cells) or is_output or (space, position, verb) in even_if_unused:
                mine = blocks == focus.block
                seen = mine if space == "shared" else slice(None)  # Each block has a shared array of its own.
                by_block = _firsts(blocks[seen], cells[seen], array)
                by_thread = _firsts(thread_of(ids[mine]), cells[mine], array)
                width = min((each.op.width for each in _events(focus, array, verb)), default=0)
                uses[space, position, verb] = Use(array, verb, by_block, by_thread, width)
    return uses


def visitors_of(focus: Focus, array: Allocation, verb: str, block: int) -> np.ndarray:
    """For each cell, and each block of `block`'s cluster: whether it read the cell, or wrote it.

    Of a shared array, this is about the one that `block` has.
    """
    ids, blocks, cells = _accesses(focus, array, verb)
    ranks = block_of(ids) - (block - block % focus.run.cluster)
    counts = among(ranks, range(focus.run.cluster)) & ((blocks == block) | (array.space == "global"))
    visited = np.zeros((array.size, focus.run.cluster), bool)
    visited[cells[counts], ranks[counts]] = True
    return visited


def crossings_of(focus: Focus) -> list[tuple[Allocation, str]]:
    """The shared arrays that are "written" or "read" by other blocks than their own."""
    crossings = (
        (access.allocation, "read" if access.op.kind == "load" else "written")
        for access in focus.run.trace.accesses("shared")
        if (reached(access) != block_of(access.threads)).any()
    )
    return [(array, verb) for array, verb in dict.fromkeys(crossings) if 0 < array.size <= MOST_CELLS]


def users_of(focus: Focus, array: Allocation, cell: int, verb: str) -> list[int]:
    """The ids of the threads that one cell is "read" or "written" by, in order of their first access."""
    ids, blocks, cells = _accesses(focus, array, verb)
    is_here = (blocks == focus.block) | (array.space == "global")
    return list(dict.fromkeys(ids[is_here & (cells == cell)].tolist()))


def has_several_writers(run: Run, cell: Cell) -> bool:
    """Whether two threads store in one copy of the cell: each block has its own of a shared array."""
    place = locate(cell, [each for each in run.allocations if each.space in ("global", "shared")])
    if place is None:
        return False
    array, number = place
    ids, blocks, cells = _accesses(Focus(run), array, "written")
    copies = blocks[cells == number] if array.space == "shared" else [0]
    return len(np.unique(ids[cells == number])) > len(np.unique(copies))


def _events(focus: Focus, array: Allocation, verb: str) -> list[AccessEvent]:
    events = focus.run.trace.accesses(array.space)
    return [
        each for each in events if each.allocation is array and (each.op.kind == "load") == (verb == "read")
    ]


def _accesses(focus: Focus, array: Allocation, verb: str) -> np.ndarray:
    """In order: threads' ids, the blocks that they reach, and cells."""
    found = [np.empty((3, 0), np.int64)]
    for access in _events(focus, array, verb):
        columns = np.broadcast_arrays(access.threads[:, None], reached(access)[:, None], cells_of(access))
        found.append(np.reshape(columns, (3, -1)))
    return np.concatenate(found, axis=1)


def _firsts(who: np.ndarray, cells: np.ndarray, array: Allocation) -> Firsts:
    owners, several = first_comers(who, cells, array.size)
    nth, _ = first_comers(value_numbers(who, cells, array.size), cells, array.size)
    return Firsts(*(each.reshape(array.shape) for each in (owners, nth, several)))


def first_comers(who: np.ndarray, cells: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """From accesses in order: who came first to each of `size` cells, and whether others came too."""
    first, several = np.full(size, NOBODY, np.int64), np.zeros(size, bool)
    first[cells[::-1]] = who[::-1]  # in reverse, so that the first stays
    several[cells[first[cells] != who]] = True
    return first, several


def value_numbers(who: np.ndarray, cells: np.ndarray, size: int) -> np.ndarray:
    """For each access, in order: how many other cells its maker had come to before it came to that one."""
    pairs, first_use, which = np.unique(who * np.int64(size) + cells, return_index=True, return_inverse=True)
    makers, numbers = pairs // size, np.empty(len(pairs), np.int64)
    numbers[np.lexsort((first_use, makers))] = np.arange(len(pairs)) - makers.searchsorted(makers)
    return numbers[which]
