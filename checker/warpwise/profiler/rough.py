"""A guess at the machine code, from the simulator's operations, for when there is no compiler.

The instructions for each are those that numba usually gives. Its integers have 64 bits, so most take two.
"""

import operator
from collections.abc import Iterator

import numpy as np

from warpwise.gpu.sass import MachineInstruction
from warpwise.hardware import USUAL_UNROLLING
from warpwise.profiler.launch import Launch, place_of
from warpwise.profiler.listing import Listing
from warpwise.sim import ir
from warpwise.sim.numeric import F64
from warpwise.sim.sampling.nests import Nest
from warpwise.sim.values import Scalar, cast, steps_of
from warpwise.staging.actions import Action
from warpwise.staging.threads import Agent

_OPCODES = {
    "global": {"load": "LDG", "store": "STG", "atomic": "ATOMG"},
    "shared": {"load": "LDS", "store": "STS", "atomic": "ATOMS"},
}
_FOR_ACTIONS = {Action.PRODUCT: "HMMA", Action.MATRIX_LOAD: "LDSM", Action.MATRIX_STORE: "STSM"}
_SIMPLE_FUNCTIONS = ("fma", "abs", "min", "max", "floor", "ceil", "trunc", "popc", "clz", "copysign", "isnan")
_UNROLLED_WHOLE = 32  # A `for` loop with a constant number of iterations, up to this, leaves no loop behind.
_STALL = 3


def guessed(launch: Launch) -> Listing:
    listing = Listing()
    for block in launch.program.blocks:
        nest, runs = launch.nests.get(block), launch.runs[block]
        is_unrolled = nest is not None and _vanishes(nest, launch)
        in_flight = USUAL_UNROLLING if nest and _overlaps_loads(nest) else 1
        for op in (*block.ops, block.end) if runs else ():
            place, waits_for = place_of(op.site), op.reads
            for opcode in _opcodes(op, nest, is_unrolled):
                listing.add(MachineInstruction(opcode, place, stall=_STALL, waits_for=waits_for), runs, nest)
            if opcode_with_result := _access(op):
                first = MachineInstruction(opcode_with_result, place, sets=next(iter(op.results), None), waits_for=waits_for)
                listing.add(first, runs / in_flight, nest)
                for _ in range(in_flight - 1):
                    listing.add(first.at(place), runs / in_flight, nest)
    return listing


def _vanishes(nest: Nest, launch: Launch) -> bool:
    if not (nest.loop.counted and nest.test and nest.test.operands[0].made_from[-1].foldable):
        return False
    return launch.iterations(nest) <= _UNROLLED_WHOLE * launch.entries(nest)


def _overlaps_loads(nest: Nest) -> bool:
    """A load cannot pass a store, which might be to the same place, nor a load that gives its index."""
    accesses = [op for op in nest.ops if isinstance(op, ir.Access)]
    is_straight = len(nest.blocks) <= 2
    return nest.loop.counted and is_straight and all(op.kind == "load" and nest.is_regular(op) for op in accesses)


def _access(op: ir.Op) -> str | None:
    """A local array is taken to be in registers."""
    if isinstance(op, ir.Access) and op.space == "shared" and op.kind == "atomic":
        if op.array.dtype.kind == "f":
            return "ATOMS.CAST"
        return "ATOMS.POPC" if op.update is np.add and op.operands[0].known == 1 else "ATOMS"
    if isinstance(op, ir.Access) and op.space in _OPCODES:
        return f"{_OPCODES[op.space][op.kind]}.{8 * op.width}"
    if isinstance(op, ir.Collective) and op.is_shuffle:
        return "SHFL"
    return None


def _opcodes(op: ir.Op, nest: Nest | None, is_unrolled: bool) -> Iterator[str]:
    if ir.is_advice(op) or (is_unrolled and nest and op.site == nest.loop.site):
        return
    steps = [step for step in steps_of(op.numbers) if not nest or nest.changes(step)]
    fused = {part for step in steps if step.made_by in (operator.add, operator.sub) for part in step.made_from[:2]}
    for step in steps:
        if step.dtype.kind == "f" or any(part.dtype.kind == "f" for part in step.made_from):
            is_fused = step in fused and step.made_by is operator.mul
            yield from () if is_fused else _for_floats(step)
        elif not (is_unrolled and isinstance(op, ir.Access)):
            yield from _for_integers(step)
    if isinstance(op, ir.Access) and _access(op) and not is_unrolled:
        changing = [index for index in op.indices if index and (not nest or nest.changes(index))]
        is_global = op.space == "global"
        # A negative index is counted from the end, and then come the strides.
        yield from ("SHF", "LOP3", "IADD3", "IMAD", "LEA", "IMAD")[: 6 if is_global else 3] * len(changing)
        if op.kind == "atomic" and op.array.dtype.kind in "iu" and not op.address_reads:
            yield from ("VOTEU", "POPC", "ISETP")
    elif isinstance(op, ir.Barrier):
        yield "BAR"
    elif isinstance(op, ir.Branch):
        yield "BRA"
    elif isinstance(op, ir.Repeat) and op.loop.counted:
        yield "SEL"
    elif isinstance(op, ir.Issue):
        is_engine = op.instruction.engine and Agent.WGMMA in op.instruction.engine.agents
        yield "HGMMA" if is_engine and op.instruction.starts_engine else _FOR_ACTIONS.get(op.instruction.action, "MOV")


def _for_floats(step: Scalar) -> list[str]:
    is_wide = F64 in (step.dtype, *(part.dtype for part in step.made_from))
    arithmetic = "DFMA" if is_wide else "FFMA"
    if step.made_by is cast:
        return ["F2F.F64" if is_wide else "F2I"]
    if step.made_by is operator.truediv or "sqrt" in step.library:
        return ["MUFU", *[arithmetic] * 6, "ISETP", "BRA"]
    if step.library and not any(name in step.library for name in _SIMPLE_FUNCTIONS):
        return ["MUFU", *[arithmetic] * (20 if is_wide else 10), *["SEL"] * 4]
    if step.made_by in (operator.add, operator.sub, operator.mul):
        return [arithmetic]
    return ["DSETP" if is_wide else "FSETP"]


def _for_integers(step: Scalar) -> list[str]:
    if step.made_by is cast:
        return []
    if step.made_by in (operator.floordiv, operator.mod):
        divisor = step.made_from[1]
        if not divisor.foldable:
            return ["I2F", "MUFU", "F2I", *["IMAD", "ISETP", "SEL"] * 11]
        return ["SHF", "LOP3"] * 2 if int(divisor.known).bit_count() == 1 else ["IMAD.WIDE", "IADD3", "SEL"] * 5
    if step.made_by is operator.mul:
        return ["IMAD.WIDE", "IMAD"]
    return ["IADD3", "IMAD"] if step.made_by in (operator.add, operator.sub) else ["LOP3"] * (2 if step.dtype.kind == "b" else 1)
