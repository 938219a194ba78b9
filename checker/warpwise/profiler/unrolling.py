"""Counts the copies of a loop's body among some machine instructions."""

import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from warpwise.gpu.sass import MachineInstruction, Place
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
    return bool(access_of(instruction) or flops_of(instruction)) or instruction.name in ("BAR", "SHFL", "MUFU")


def copies(instructions: Sequence[MachineInstruction], nest: Nest, launch: Launch) -> int:
    """It compares them with what the body has to do. If that is unclear, it looks for a repeating pattern."""
    own = [each for each in instructions if each.place and launch.nest_at(each.place) is nest]
    written, compiled = _written(nest, launch), _compiled(own)
    ratios = {key: compiled[key] / count for key, count in written.items() if compiled[key] and count}
    # The compiler can drop a repeated load or product, but seldom a store, and it adds none of them.
    for kinds in (("store", "atomic", "BAR", "SHFL"), ("load", "flops")):
        if found := [ratio for (_, kind), ratio in ratios.items() if kind in kinds]:
            return max(round(max(found)), 1)
    body = [each for each in own if each.place != place_of(nest.loop.site)]
    return _period(body or own)


def _written(nest: Nest, launch: Launch) -> Counter[tuple[Place, str]]:
    """By line and kind of work: the bytes that one iteration accesses, or how often it does the thing."""
    work: Counter[tuple[Place, str]] = Counter()
    arithmetic: dict[Place, list[Scalar]] = defaultdict(list)
    loaded = set()
    may_change_memory = any(isinstance(op, ir.Wait) or _is_write(op) for op in nest.ops)
    for op in (op for op in nest.ops if launch.nests[launch.block_of[op]] is nest):
        place = place_of(op.site)
        if isinstance(op, ir.Access) and op.space in ("global", "shared"):
            address = place, op.array.origins, *map(_spelling, op.numbers)
            is_hoisted = not may_change_memory and not any(map(nest.changes, op.numbers))
            if op.kind != "load" or not (is_hoisted or address in loaded):
                work[place, op.kind] += 1 if op.kind == "atomic" else op.width
            loaded.add(address)
        elif isinstance(op, ir.Barrier):
            work[place, "BAR"] += 1
        elif isinstance(op, ir.Collective) and op.is_shuffle:
            work[place, "SHFL"] += ceil_div(op.operands[1].dtype.itemsize, REGISTER_BYTES)
        arithmetic[place] += [step for step in steps_of(op.operands) if step.dtype.kind in "fc" and nest.changes(step)]
    for place, steps in arithmetic.items():
        steps = [step for step in steps if step.made_by is not cast]
        if all(step.made_by in (operator.add, operator.sub, operator.mul) and step.dtype.kind == "f" for step in steps):
            work[place, "flops"] = len(steps)
    return work


def _is_write(op: ir.Op) -> bool:
    return isinstance(op, ir.Access) and op.kind != "load" and op.space != "local"


def _spelling(number: Scalar) -> object:
    """The same for two expressions that are written alike."""
    return number.register, number.known, number.made_by, *map(_spelling, number.made_from)


def _compiled(instructions: list[MachineInstruction]) -> Counter[tuple[Place, str]]:
    work: Counter[tuple[Place, str]] = Counter()
    for each in instructions:
        access = access_of(each)
        # A sine has a table of constants and a local array of its own.
        if access and access.space != "local" and "CONSTANT" not in each.opcode:
            work[each.place, access.kind] += 1 if access.kind == "atomic" else access.width
        work[each.place, "flops"] += flops_of(each)
        work[each.place, each.name] += 1
    return work


def _period(instructions: list[MachineInstruction]) -> int:
    """The largest number that divides how often most of them occur, with the same constants."""
    alike = Counter((each.place, each.opcode, *_CONSTANTS.findall(each.operands)) for each in instructions)
    # The compiler spells a sum in several ways, to keep all pipes busy, but it has no choice over these.
    certain = Counter((each.place, each.opcode) for each in instructions if pipe_of(each) is Pipe.SPECIAL)
    for period in range(min(max(alike.values(), default=1), _MOST_COPIES), 1, -1):
        repeated = sum(count for count in alike.values() if count % period == 0)
        if repeated >= _AGREEMENT * len(instructions) and all(count % period == 0 for count in certain.values()):
            return period
    return 1
