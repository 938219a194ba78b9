"""The intermediate representation (IR): a kernel as basic blocks of operations on named registers.

A basic block runs from its first operation to its *terminator*, which says where its threads go next.
Device functions are inlined, or made loops if they call themselves, and blocks stand in source order.
Running the earliest block first therefore brings threads back together after a branch.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.site import Site
from warpwise.sim.allocation import Allocation, Space
from warpwise.sim.values import Array, Scalar, Vector, parts
from warpwise.staging.instruction import Instruction, Needs
from warpwise.staging.threads import Agent

RESULT = "$result"  # the variable that holds a device function's result
CHOICE = "$choice"  # the one that holds the value of `x if c else y`

AccessKind = Literal["load", "store", "atomic"]


@dataclass(eq=False)
class Op:
    site: Site
    operands: tuple[Scalar, ...] = ()
    results: tuple[str, ...] = ()  # the registers that it writes

    @property
    def numbers(self) -> tuple[Scalar, ...]:
        """Its operands, and any indices."""
        return self.operands

    @property
    def value_reads(self) -> frozenset[str]:
        """The registers behind its operands. `reads` also has those behind its addresses."""
        if len(self.operands) == 1:  # as most have
            return self.operands[0].reads
        return frozenset().union(*[operand.reads for operand in self.operands])

    @property
    def reads(self) -> frozenset[str]:
        return self.value_reads


class Assign(Op):
    """Each result gets the operand in its place, all at the same moment."""


@dataclass(eq=False, kw_only=True)
class Poison(Op):
    """The threads that come this way have not assigned `variable`. The operands are placeholders."""

    variable: str
    none: bool = False  # they have assigned it None, where others have a number


@dataclass(eq=False, kw_only=True)
class Bind(Op):
    """Says that a variable now has a value, as a debugger's tables do. The operands are the numbers in it."""

    key: tuple[str, str]  # the names of the function and of the variable
    spelling: str  # with `{}` for each number


class IsNone(Op):
    """Whether the operand, a number that is None on some path, is None in each thread."""


@dataclass(frozen=True)
class Raised:
    """The exception that a kernel with `debug=True` hands to the host, but for the thread that raises it."""

    kind: type[BaseException]
    arguments: tuple[Any, ...]
    location: str = ""


@dataclass(eq=False, kw_only=True)
class Require(Op):
    """Ends the run with the finding unless the first operand is true. The others fill its summary's `{}`."""

    finding: Finding
    raised: Raised | None = None
    is_advice: bool = False  # the finding is a note, and the run goes on


def is_advice(op: Op) -> bool:
    """Whether it only looks for something to give a note about, and so is no part of the kernel."""
    return isinstance(op, Require) and op.is_advice


class NotNegative(Require):
    """For a slice's end or a tuple's index, the second operand. One meant to count from the end passes."""


@dataclass(eq=False, kw_only=True)
class Subscript(Op):
    """Indexes an array. By itself it only checks the bounds, as is needed when a view is taken."""

    array: Array
    label: str  # the array as the source spells it
    indices: tuple[Scalar | None, ...]  # None for an axis that is sliced
    wrapping_axes: tuple[int, ...] = ()  # those on which numba counts a negative index from the end

    @property
    def numbers(self) -> tuple[Scalar, ...]:
        return *self.operands, self.array.offset, *filter(None, self.indices)

    @cached_property
    def array_reads(self) -> frozenset[str]:
        """The registers that say which array it is, and how that lies in memory."""
        return frozenset().union(*(part.reads for part in parts(self.array)))

    @cached_property
    def address_reads(self) -> frozenset[str]:
        return self.array_reads.union(*(index.reads for index in self.indices if index))

    @cached_property
    def reads(self) -> frozenset[str]:
        return self.value_reads | self.address_reads


def exchange(old: Vector, value: Vector) -> Vector:
    """The one atomic update that does not depend on the old value."""
    return value


@dataclass(eq=False, kw_only=True)
class Access(Subscript):
    """A load, a store or an atomic. The operands are the values that it stores."""

    kind: AccessKind
    count: int = 1  # adjacent elements that one thread moves at once
    update: Callable[..., Vector] | None = None  # an atomic's new value, from the old one and the operands
    place: int = 0  # its number among the program's accesses
    loops: frozenset[Loop] = frozenset()  # the loops that it is in
    may_spin: bool = False  # it is in a loop that spins unless memory changes
    alignment: int = 0  # the alignment that it needs, if that is not its width
    issue: Issue | None = None  # the instruction that it is a part of
    agent: Agent = Agent.THREAD

    @property
    def space(self) -> Space:
        """Of its array. One that may be in either of two spaces counts as in the first by name."""
        return min(origin.space for origin in self.array.origins)

    @cached_property
    def width(self) -> int:
        return self.count * self.array.dtype.itemsize


@dataclass(eq=False, kw_only=True)
class Print(Op):
    pieces: tuple[str | None, ...]  # text, or None where the next operand goes


class ActiveMask(Op):
    """The lanes of each thread's warp that run together with it."""


@dataclass(eq=False)
class Loop:
    site: Site
    counted: bool  # a `for` loop, which is sure to end
    state: tuple[str, ...] | None = None  # the registers that decide an iteration: if they repeat, it spins
    course: tuple[str, ...] | None = None  # those that decide when it ends, if no other thread does
    consults: frozenset[Allocation] = frozenset()  # the arrays whose contents decide that too
    polls: bool = False  # it looks at the result of an atomic, so it may be waiting for another thread


@dataclass(eq=False, kw_only=True)
class Enter(Op):
    """Comes just before a loop."""

    loop: Loop


@dataclass(eq=False, kw_only=True)
class Terminator(Op):
    """The last operation of a block."""

    targets: tuple[Block, ...] = ()


class Jump(Terminator):
    """To the one target."""


class Branch(Terminator):
    """To the first target where the operand holds, and to the second where not."""


class Exit(Terminator):
    """The threads have finished."""


@dataclass(eq=False, kw_only=True)
class Repeat(Terminator):
    """The jump back to the top of a loop."""

    loop: Loop


@dataclass(eq=False, kw_only=True)
class Wait(Terminator):
    """Threads stop here until others have arrived too."""

    name: str
    joins: tuple[Block, ...] = ()  # where threads that branched around this operation meet those that took it


@dataclass(eq=False, kw_only=True)
class Fence(Wait):
    """A memory fence. It waits for nobody, but the scheduler holds threads back here to expose a race."""

    block_only: bool


@dataclass(eq=False, kw_only=True)
class Barrier(Wait):
    """A barrier for a block. If it takes a vote, that is the operand."""

    tally: Callable[[Vector, Vector], Vector] | None = None  # a vote's result, from the ayes and the voters


class GridBarrier(Wait):
    """A barrier for the whole launch."""


@dataclass(eq=False, kw_only=True)
class Collective(Wait):
    """A warp instruction. The operands are its mask, then any value, then a shuffle's lane or distance."""

    source_lane: Callable[[Vector, Vector], Vector] | None = None
    """For a shuffle: the lane to read from, given a thread's own lane and its last operand."""
    tally: Callable[[Vector, Vector], list[Vector]] | None = None
    """For a vote or a match: the results, from the bits of the lanes that agree and of all that take part."""
    matches: bool = False  # lanes agree with a thread if they have its value, and not if they vote yes

    @property
    def is_shuffle(self) -> bool:
        return self.source_lane is not None

    @property
    def orders_memory(self) -> bool:
        """Only `syncwarp` does, which is the one that exchanges nothing."""
        return self.source_lane is None and self.tally is None


@dataclass(eq=False, kw_only=True)
class Issue(Wait):
    """An instruction of `warpwise.ptx`. Its operands are sorted by kind, under the names that it gives."""

    instruction: Instruction
    values: dict[str, Scalar] = field(default_factory=dict)
    places: dict[str, Access] = field(default_factory=dict)
    maps: dict[str, Any] = field(default_factory=dict)
    parts: dict[object, Access] = field(default_factory=dict)  # the accesses that it has been seen to make

    @property
    def reads(self) -> frozenset[str]:
        return self.value_reads.union(*(place.reads for place in self.places.values()))


@dataclass(eq=False)
class Block:
    """A basic block, which has nothing to do with a block of threads."""

    ops: list[Op] = field(default_factory=list)
    end: Terminator = field(init=False)
    number: int = -1
    writes: frozenset[str] = frozenset()
    live_out: frozenset[str] = frozenset()  # the registers that are still needed after it
    cost: int = 1  # what running it counts towards the step limit


@dataclass(frozen=True)
class Program:
    blocks: list[Block] = field(default_factory=list)
    allocations: list[Allocation] = field(default_factory=list)
    shared_bytes: int = 0
    local_bytes: int = 0
    ops: list[Op] = field(default_factory=list)  # those of all the blocks, terminators included
    cluster: int = 1  # how many blocks of threads make one
    needs: dict[str, Needs] = field(default_factory=dict)  # what card each of its instructions needs
    bounds: tuple[int, ...] = ()  # any `launch_bounds`: a block's threads, then the blocks that must fit
    parameters: list[Any] = field(default_factory=list)
    """The numbers among the arguments, if they are read at run time. Another launch may put in its own."""
    may_be_negative: Callable[[Op, Scalar], bool] = lambda op, index: False
    """Whether an index that the operation uses is meant to count from the end, when it is below zero."""

    def counts_from_end(self, op: Subscript, axis: int) -> bool:
        index = op.indices[axis]
        return index is not None and axis in op.wrapping_axes and self.may_be_negative(op, index)

    @cached_property
    def accesses(self) -> list[Access]:
        """The loads, stores and atomics, and the places in memory that instructions name."""
        plain = [op for op in self.ops if isinstance(op, Access)]
        return plain + [place for op in self.ops if isinstance(op, Issue) for place in op.places.values()]

    @cached_property
    def instructions(self) -> list[Instruction]:
        return [op.instruction for op in self.ops if isinstance(op, Issue)]

    @property
    def asynchronous(self) -> bool:
        return any(instruction.asynchronous for instruction in self.instructions)
