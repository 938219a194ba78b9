"""Counts the copies of a loop's body among some machine instructions."""

import operator
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from warpwise.gpu.sass import MachineInstruction
from warpwise.hardware import REGISTER_BYTES, ceil_div
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.opcodes import access_of, flops_of
from warpwise.sim import ir
from warpwise.sim.sampling.nests import Nest
from warpwise.sim.values import Scalar, cast, steps_of
from warpwise.staging.actions import CP_ASYNC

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
    body = [each for each in own if each.place != place_of(nest.loop.site)]
    compiled, lines = _compiled(own), {each.place for each in own}
    ops = [op for op in nest.ops if launch.nests[launch.block_of[op]] is nest]
    # A version of the loop may leave out a line that a flag turns off.
    ops = [op for op in ops if place_of(op.site) in lines or launch.runs[launch.block_of[op]]]
    if_saved, if_not = (_ratio(compiled, _written(ops, nest, saving)) for saving in (True, False))
    if if_saved and if_not:
        return if_saved if _repeat(body, if_saved, _AGREEMENT / 2) else if_not
    if not if_saved and (inner := _unrolled_whole(instructions, nest, launch)):
        trips = launch.iterations(inner) / launch.entries(inner)
        return max(round(copies(instructions, inner, launch) / max(trips, 1)), 1)
    periods = range(min(len(body), _MOST_COPIES), 1, -1)
    return if_saved or next((period for period in periods if _repeat(body, period, _AGREEMENT)), 1)


def _unrolled_whole(instructions: Sequence[MachineInstruction], nest: Nest, launch: Launch) -> Nest | None:
    """The loop just inside this one to which most of the work belongs, if there is one."""
    nests = Counter(launch.nest_at(each.place) for each in instructions if each.place and is_work(each))
    inner = max(nests, key=nests.__getitem__, default=None)
    if inner is None or inner.outer is not nest or not launch.entries(inner):
        return None
    return inner if inner.length is not None else None


def _ratio(compiled: Counter[str], written: Counter[str]) -> int | None:
    """The compiler can drop a repeated load or product, but seldom a store, and it adds none of them."""
    for kinds in (("store", "atomic", "BAR", "SHFL", "LDGSTS"), ("load", "flops")):
        if ratios := [compiled[kind] / written[kind] for kind in kinds if compiled[kind] and written[kind]]:
            return max(round(max(ratios)), 1)
    return None


def _written(ops: list[ir.Op], nest: Nest, saving: bool) -> Counter[str]:
    """For each kind of work: the bytes that one iteration accesses, or how often it does the thing.

    With `saving`, a load does not count if it looks like an earlier one, or can be made before the loop.
    """
    work: Counter[str] = Counter()
    loaded = set()
    for op in ops:
        if isinstance(op, ir.Access) and op.space in ("global", "shared"):
            address = op.array.origins, *map(_spelling, op.numbers)
            if not (saving and op.kind == "load" and (nest.hoists(op) or address in loaded)):
                work[op.kind] += 1 if op.kind == "atomic" else op.width
            loaded.add(address)
        elif isinstance(op, ir.Barrier):
            work["BAR"] += 1
        elif isinstance(op, ir.Collective) and op.is_shuffle:
            work["SHFL"] += ceil_div(op.operands[1].dtype.itemsize, REGISTER_BYTES)
        elif isinstance(op, ir.Issue) and op.instruction.engine is CP_ASYNC and op.instruction.starts_engine:
            work["LDGSTS"] += 1  # the machine code's name for `cp.async`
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
    alike, rigid = _occurrences(tuple(instructions))
    if any(count % period for count in rigid):
        return False
    return sum(count for count in alike if count % period == 0) >= share * len(instructions)


@lru_cache(maxsize=1)
def _occurrences(instructions: tuple[MachineInstruction, ...]) -> tuple[list[int], list[int]]:
    alike = Counter((each.place, each.opcode, *_CONSTANTS.findall(each.operands)) for each in instructions)
    # The compiler spells an integer sum in several ways, to keep all pipes busy. Other work has one spelling.
    is_rigid = (each for each in instructions if is_work(each) and each.name not in ("LDL", "STL"))
    return list(alike.values()), list(Counter((each.place, each.name) for each in is_rigid).values())
