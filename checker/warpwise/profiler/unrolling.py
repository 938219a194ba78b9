"""Counts the copies of a loop's body among some machine instructions."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from warpwise.gpu.sass import MachineInstruction, Place
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.opcodes import access_of, flops_of
from warpwise.sim import ir
from warpwise.sim.sampling.nests import Nest
from warpwise.sim.values import Scalar, cast, steps_of

_CONSTANTS = re.compile(r"(?<![\w+\[.])-?(?:0x\w+|\d[\d.e+-]*)")
_MOST_COPIES = 256
_AGREEMENT = 0.6  # the share of a body's instructions that have to repeat so often


def is_work(instruction: MachineInstruction) -> bool:
    """Whether it does what its line says. Integer arithmetic is often moved about, or added for an index."""
    return bool(access_of(instruction) or flops_of(instruction)) or instruction.name in ("BAR", "SHFL", "MUFU")


def copies(instructions: Sequence[MachineInstruction], nest: Nest, launch: Launch) -> int:
    """It compares them with what the body has to do. If that is unclear, it looks for a repeating pattern."""
    own = [each for each in instructions if each.place and launch.nest_at(each.place) is nest]
    ops = [op for op in nest.ops if launch.nests[launch.block_of[op]] is nest]
    written, compiled = Counter(_written(ops)), Counter(_compiled(own))
    ratios = {key: compiled[key] / count for key, count in written.items() if compiled[key]}
    # The compiler can drop a repeated load or product, but seldom a store, and it adds none of them.
    for kinds in (("store", "atomic", "BAR", "SHFL"), ("load", "flops")):
        if found := [ratio for (_, kind), ratio in ratios.items() if kind in kinds]:
            return max(round(max(found)), 1)
    body = [each for each in own if each.place != place_of(nest.loop.site)]
    return _period(body or own)


def _written(ops: list[ir.Op]) -> Iterator[tuple[Place, str]]:
    """A line and a kind of work, once for each byte that is accessed and each other thing that is done."""
    arithmetic: dict[Place, list[Scalar]] = defaultdict(list)
    for op in ops:
        place = place_of(op.site)
        if isinstance(op, ir.Access):
            yield from [(place, op.kind)] * (1 if op.kind == "atomic" else op.width)
        elif isinstance(op, ir.Barrier):
            yield place, "BAR"
        elif isinstance(op, ir.Collective) and op.is_shuffle:
            yield from [(place, "SHFL")] * -(-op.operands[1].dtype.itemsize // 4)
        arithmetic[place] += [step for step in steps_of(op.operands) if step.dtype.kind in "fc"]
    for place, steps in arithmetic.items():
        sums_and_products = [step for step in steps if step.made_by is not cast]
        if all(step.made_by in (operator.add, operator.sub, operator.mul) for step in sums_and_products):
            yield from [(place, "flops")] * len(sums_and_products)


def _compiled(instructions: list[MachineInstruction]) -> Iterator[tuple[Place, str]]:
    for each in instructions:
        if access := access_of(each):
            yield from [(each.place, access.kind)] * (1 if access.kind == "atomic" else access.width)
        yield from [(each.place, "flops")] * flops_of(each)
        yield each.place, each.name


def _period(instructions: list[MachineInstruction]) -> int:
    """The largest number that divides how often most of them occur, with the same constants."""
    alike = Counter((each.place, each.opcode, *_CONSTANTS.findall(each.operands)) for each in instructions)
    for period in range(min(max(alike.values(), default=1), _MOST_COPIES), 1, -1):
        if sum(count for count in alike.values() if count % period == 0) >= _AGREEMENT * len(instructions):
            return period
    return 1
