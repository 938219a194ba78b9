"""Counts the copies of a loop's body among some machine instructions."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from warpwise.gpu.sass import MachineInstruction
from warpwise.hardware import REGISTER_BYTES, ceil_div
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.opcodes import Pipe, access_of, flops_of, pipe_of
from warpwise.sim import ir
from warpwise.sim.sampling.nests import Nest
from warpwise.sim.values import Scalar, cast, steps_of

_CONSTANTS = re.compile(r"(?<![\w+\[.])-?(?:0x\w+|\d[\d.e+-]*)")
_MOST_COPIES = 256
_AGREEMENT = 0.6  # the share of a body's instructions that have to repeat so often


def is_work(instruction: MachineInstruction) -> bool:
    """Whether it does what its line says. Integer arithmetic is often moved about, or added for an index."""
    return bool(access_of(instruction) or flops_of(instruction)) or instruction.name in (
        "BAR",
        "SHFL",
        "MUFU",
    )


def copies(instructions: Sequence[MachineInstruction], nest: Nest, launch: Launch) -> int:
    """It compares them with what the body has to do. If that is unclear, it looks for a repeating pattern."""
    own = [each for each in instructions if each.place and launch.nest_at(each.place) is nest]
    body = [each for each in own if each.place != place_of(nest.loop.site)] or own
    compiled = _compiled(own)
    # A load whose address does not change may have been moved out of the loop, or it may not.
    if_moved, if_not = (_ratio(compiled, _written(nest, launch, hoisting)) for hoisting in (True, False))
    if if_moved and if_not:
        return if_moved if _repeat(body, if_moved, _AGREEMENT / 2) else if_not
    periods = range(min(len(body), _MOST_COPIES), 1, -1)
    return if_moved or next((period for period in periods if _repeat(body, period, _AGREEMENT)), 1)


def _ratio(compiled: Counter[str], written: Counter[str]) -> int | None:
    """The compiler can drop a repeated load or product, but seldom a store, and it adds none of them."""
    for kinds in (("store", "atomic", "BAR", "SHFL"), ("load", "flops")):
        if ratios := [compiled[kind] / written[kind] for kind in kinds if compiled[kind] and written[kind]]:
            return max(round(max(ratios)), 1)
    return None


def _written(nest: Nest, launch: Launch, hoisting: bool) -> Counter[str]:
    """For each kind of work: the bytes that one iteration accesses, or how often it does the thing."""
    work: Counter[str] = Counter()
    ops, loaded = [op for op in nest.ops if launch.nests[launch.block_of[op]] is nest], set()
    for op in ops:
        if isinstance(op, ir.Access) and op.space in ("global", "shared"):
            address = op.array.origins, *map(_spelling, op.numbers)
            if op.kind != "load" or not ((hoisting and nest.hoists(op)) or address in loaded):
                work[op.kind] += 1 if op.kind == "atomic" else op.width
            loaded.add(address)
        elif isinstance(op, ir.Barrier):
            work["BAR"] += 1
        elif isinstance(op, ir.Collective) and op.is_shuffle:
            work["SHFL"] += ceil_div(op.operands[1].dtype.itemsize, REGISTER_BYTES)
    steps = steps_of(operand for op in ops for operand in op.operands)
    floats = [
        step for step in steps if step.dtype.kind in "fc" and step.made_by is not cast and nest.changes(step)
    ]
    if all(
        step.made_by in (operator.add, operator.sub, operator.mul) and step.dtype.kind == "f"
        for step in floats
    ):
        work["flops"] = len(floats)  # Anything else, such as a division, takes an unknown number.
    return work


def _spelling(number: Scalar) -> object:
    """The same for two expressions that are written alike."""
    return number.register, number.known, number.made_by, *map(_spelling, number.made_from)


def _compiled(instructions: list[MachineInstruction]) -> Counter[str]:
    work = Counter(each.name for each in instructions)
    for each in instructions:
        access = access_of(each)
        # A sine has a table of constants and a local array of its own.
        if access and access.space != "local" and "CONSTANT" not in each.opcode:
            work[access.kind] += 1 if access.kind == "atomic" else access.width
        work["flops"] += flops_of(each)
    return work


def _repeat(instructions: list[MachineInstruction], period: int, share: float) -> bool:
    """Whether that share of them occur a multiple of `period` times, with the same constants."""
    alike, special = _occurrences(tuple(instructions))
    # The compiler spells a sum in several ways, to keep all pipes busy, but it has no choice over these.
    if any(count % period for count in special):
        return False
    return sum(count for count in alike if count % period == 0) >= share * len(instructions)


@lru_cache(maxsize=1)
def _occurrences(instructions: tuple[MachineInstruction, ...]) -> tuple[list[int], list[int]]:
    alike = Counter((each.place, each.opcode, *_CONSTANTS.findall(each.operands)) for each in instructions)
    special = Counter((each.place, each.opcode) for each in instructions if pipe_of(each) is Pipe.SPECIAL)
    return list(alike.values()), list(special.values())
