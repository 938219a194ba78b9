"""A program's loops: which lie inside which, what counts their iterations, and what ends them."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from warpwise.sim import ir
from warpwise.sim.allocation import Allocation
from warpwise.sim.numeric import BOOL
from warpwise.sim.values import Scalar, cast
from warpwise.staging.actions import SPLIT_BARRIER_ACTIONS, Action

_UNROLLED_WHOLE = 64


@dataclass(eq=False)
class Nest:
    """A loop with its basic blocks, including those of the loops inside it."""

    loop: ir.Loop
    blocks: list[ir.Block]  # the header comes first
    outer: "Nest | None" = None

    @cached_property
    def ops(self) -> list[ir.Op]:
        return [op for block in self.blocks for op in (*block.ops, block.end)]

    @cached_property
    def _writers(self) -> dict[str, list[ir.Op]]:
        writers: dict[str, list[ir.Op]] = {}
        for op in self.ops:
            for name in op.results:
                writers.setdefault(name, []).append(op)
        return writers

    @cached_property
    def induction_variables(self) -> frozenset[str]:
        """The registers that the loop only ever adds to, as in `i += step`."""
        carried = self._writers.keys() & self.blocks[-1].live_out
        return frozenset(name for name in carried if all(_adds_to(name, op) for op in self._writers[name]))

    @cached_property
    def exits(self) -> list[ir.Terminator]:
        inside = set(self.blocks)
        ends = (block.end for block in self.blocks)
        return [end for end in ends if isinstance(end, ir.Exit) or not inside.issuperset(end.targets)]

    @cached_property
    def test(self) -> ir.Op | None:
        """The first operation that compares induction variables with a bound, to decide if the loop goes on.

        That may be only a part of the condition, as in `while error > 1e-6 and count < 100`.
        """
        tests = {}
        for op in self.ops:
            is_exit = isinstance(op, ir.Branch) and any(map(self.is_left_by, op.targets))
            if isinstance(op, ir.Branch | ir.Assign) and (is_exit or op.site == self.loop.site):
                changing = {name for name in op.reads if not self._is_invariant(name)}
                if op.operands[0].dtype == BOOL and changing and changing <= self.induction_variables:
                    tests[op] = changing
        # A sum of what is loaded is an induction variable too, but it says less of when the loop will end.
        loaded = from_memory(self.ops)
        return min(tests, key=lambda op: bool(tests[op] & loaded), default=None)

    @property
    def length(self) -> int | None:
        """The number of iterations of a `for` loop, if the compiler knows it."""
        if not (self.loop.counted and self.test and self.test is self.blocks[0].end):
            return None
        length = self.test.operands[0].made_from[-1]
        is_constant = length.foldable or any(stop.foldable for stop in length.made_from[1:2])
        return int(length.known) if is_constant and length.known is not None else None

    @property
    def vanishes(self) -> bool:
        """Whether the compiler is likely to unroll it whole."""
        return self.length is not None and self.length <= _UNROLLED_WHOLE

    @cached_property
    def reaches_global_memory(self) -> bool:
        return any(isinstance(op, ir.Access) and op.space == "global" for op in self.ops)

    @cached_property
    def has_inner_loop(self) -> bool:
        return any(isinstance(op, ir.Enter) for op in self.ops)

    @property
    def may_end_early(self) -> bool:
        """Whether anything but the test can end it."""
        return len(self.exits) > 1 or not isinstance(self.test, ir.Branch)

    def changes(self, number: Scalar) -> bool:
        """Whether it may differ from one iteration to the next."""
        return not self._writers.keys().isdisjoint(number.reads)

    def sets_length_of(self, inner: "Nest") -> bool:
        """Whether that loop's bound may differ from one iteration of this one to the next."""
        bound = inner.test.reads - inner._writers.keys() if inner.test else frozenset()
        return not self._writers.keys().isdisjoint(bound)

    def hoists(self, access: ir.Access) -> bool:
        """Whether the compiler can make this load once, before the loop, since nothing there changes it."""
        writes = (
            op for op in self.ops if isinstance(op, ir.Access) and op.kind != "load" and op.space != "local"
        )
        may_change = any(writes) or any(isinstance(op, ir.Wait) for op in self.ops)
        return not may_change and not any(map(self.changes, access.numbers))

    def is_regular(self, access: ir.Access) -> bool:
        """Whether its address rests on no load in the loop."""
        return access.address_reads.isdisjoint(from_memory(self.ops))

    def _is_invariant(self, name: str) -> bool:
        """A bound such as `starts[row + 1]` is loaded in each iteration, but stays the same."""
        loads = self._writers.get(name, [])
        return all(isinstance(op, ir.Access) and self._writers.keys().isdisjoint(op.reads) for op in loads)

    def is_left_by(self, side: ir.Block) -> bool:
        """Whether that side of a branch lies outside the loop, or ends in a `break` or a `return`."""
        return side not in self.blocks or (isinstance(side.end, ir.Jump | ir.Exit) and side.end in self.exits)

    @cached_property
    def actions(self) -> set[Action]:
        return {op.instruction.action for op in self.ops if isinstance(op, ir.Issue)}

    @property
    def is_pipelined(self) -> bool:
        """Whether it keeps step with loops that other threads run."""
        return not SPLIT_BARRIER_ACTIONS.isdisjoint(self.actions)

    def and_outer(self) -> Iterator["Nest"]:
        yield self
        if self.outer:
            yield from self.outer.and_outer()


def from_memory(ops: list[ir.Op]) -> set[str]:
    """The registers that these operations load, or work out from what they load."""
    reads = {op: op.reads for op in ops if op.results}
    loaded = {name for op in ops if isinstance(op, ir.Access) for name in op.results}
    while derived := {name for op in reads if loaded & reads[op] for name in op.results} - loaded:
        loaded |= derived
    return loaded


def _adds_to(name: str, op: ir.Op) -> bool:
    return isinstance(op, ir.Assign) and _is_sum_with(name, op.operands[op.results.index(name)])


def _is_sum_with(name: str, number: Scalar) -> bool:
    if number.made_by in (cast, operator.add, operator.sub):
        parts = [part for part in number.made_from if name in part.reads]
        is_subtracted = number.made_by is operator.sub and parts[:1] != [number.made_from[0]]
        return len(parts) == 1 and not is_subtracted and _is_sum_with(name, parts[0])
    return number.register == name


def innermost_nests(program: ir.Program) -> dict[ir.Block, Nest]:
    """For each basic block that is in a loop. Blocks stand in source order, so a loop's are consecutive."""
    ends = {block.end.loop: block for block in program.blocks if isinstance(block.end, ir.Repeat)}
    nests = [
        Nest(loop, program.blocks[last.end.targets[0].number : last.number + 1])
        for loop, last in ends.items()
    ]
    innermost: dict[ir.Block, Nest] = {}
    for nest in sorted(nests, key=lambda each: len(each.blocks), reverse=True):
        nest.outer = innermost.get(nest.blocks[0])
        innermost |= dict.fromkeys(nest.blocks, nest)
    return innermost


def local_arrays_in_memory(program: ir.Program) -> set[Allocation]:
    """A guess at those that cannot be registers, since an index is no constant once loops are unrolled."""
    nests, loaded = innermost_nests(program), from_memory(program.ops)
    found: set[Allocation] = set()
    for block in program.blocks:
        nest = nests.get(block)
        for op in block.ops:
            if isinstance(op, ir.Access) and op.space == "local":
                stays_a_loop = (
                    nest and not nest.vanishes and any(nest.changes(each) for each in op.indices if each)
                )
                if stays_a_loop or not loaded.isdisjoint(op.address_reads):
                    found |= op.array.origins
    return found
