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
from warpwise.sim.allocation import Allocation
from warpwise.sim.frontend.arithmetic import power
from warpwise.sim.numeric import F64
from warpwise.sim.sampling.nests import Nest, local_arrays_in_memory
from warpwise.sim.sampling.tally import divides_by_a_variable
from warpwise.sim.values import Scalar, cast, steps_of
from warpwise.staging.actions import Action

_OPCODES = {
    "global": {"load": "LDG", "store": "STG", "atomic": "ATOMG"},
    "shared": {"load": "LDS", "store": "STS", "atomic": "ATOMS"},
    "local": {"load": "LDL", "store": "STL", "atomic": "STL"},
    "constant": {"load": "LDC"},
}
_FOR_ACTIONS = {Action.PRODUCT: "HMMA", Action.MATRIX_LOAD: "LDSM", Action.MATRIX_STORE: "STSM"}
_SIMPLE_FUNCTIONS = ("fma", "abs", "min", "max", "floor", "ceil", "trunc", "popc", "clz", "copysign", "isnan")
_STALL = 3


def guessed(launch: Launch) -> Listing:
    listing, in_memory = Listing(place_of(launch.program.ops[0].site)), local_arrays_in_memory(launch.program)
    loaded = {name for op in launch.program.accesses for name in op.results}
    for op in launch.program.ops:
        block = launch.block_of[op]
        nest, runs, place = launch.nests.get(block), launch.runs[block], place_of(op.site)
        is_unrolled = nest is not None and nest.vanishes
        if (
            not runs
            or ir.is_advice(op)
            or (nest and is_unrolled and op.site == nest.loop.site and not isinstance(op, ir.Access))
        ):
            continue
        access = _access(op, in_memory)
        if nest and access and isinstance(op, ir.Access) and nest.hoists(op):
            runs = min(runs, launch.entries(nest))
        opcodes = list(_opcodes(op, nest, is_unrolled, bool(access), launch))
        if not opcodes and not access and not loaded.isdisjoint(op.reads):
            opcodes = ["NOP"]  # so that it waits for the load
        for opcode in opcodes:
            listing.add(MachineInstruction(opcode, place, stall=_STALL, waits_for=op.reads), runs, nest)
        if access:
            in_flight = USUAL_UNROLLING if nest and _overlaps_loads(nest) else 1
            instruction = MachineInstruction(
                access, place, sets=next(iter(op.results), None), waits_for=op.reads
            )
            for _ in range(in_flight):
                listing.add(instruction, runs / in_flight, nest)
    return listing


def _overlaps_loads(nest: Nest) -> bool:
    """A load cannot pass a branch, nor a store that might be to the same place, nor the load of its index."""
    accesses = [op for op in nest.ops if isinstance(op, ir.Access) and op.space != "local"]
    is_straight = sum(isinstance(op, ir.Branch | ir.Wait) for op in nest.ops) == 1
    return (
        nest.loop.counted
        and is_straight
        and all(op.kind == "load" and nest.is_regular(op) for op in accesses)
    )


def _access(op: ir.Op, in_memory: set[Allocation]) -> str | None:
    if isinstance(op, ir.Collective) and op.is_shuffle:
        return "SHFL"
    if not isinstance(op, ir.Access) or (op.space == "local" and in_memory.isdisjoint(op.array.origins)):
        return None
    if op.space == "shared" and op.kind == "atomic" and op.array.dtype.kind == "f":
        return "ATOMS.CAST"
    if op.space == "shared" and op.update is np.add and op.operands[0].known == 1:
        return "ATOMS.POPC"
    return f"{_OPCODES[op.space][op.kind]}.{8 * op.width}"


def _opcodes(
    op: ir.Op, nest: Nest | None, is_unrolled: bool, is_access: bool, launch: Launch
) -> Iterator[str]:
    steps = [step for step in steps_of(op.numbers) if not nest or nest.changes(step)]
    fused = {
        part for step in steps if step.made_by in (operator.add, operator.sub) for part in step.made_from
    }
    for step in steps:
        if step.dtype.kind == "c":
            yield from _for_complex(step)
        elif step.dtype.kind == "f" or any(part.dtype.kind == "f" for part in step.made_from):
            yield from () if step in fused and step.made_by is operator.mul else _for_floats(step)
        elif not (is_unrolled and isinstance(op, ir.Access)) or divides_by_a_variable(step):
            yield from _for_integers(step, launch.wide_divisions(place_of(op.site)) > 0.5)
    if isinstance(op, ir.Access) and is_access:
        changing = [index for index in op.indices if index and (not nest or nest.changes(index))]
        # A negative index is counted from the end, and then come the strides.
        if op.space == "global":
            yield from ("SHF", "LOP3", "IADD3", "IMAD", "LEA", "IMAD")[4 if is_unrolled else 0 :] * len(
                changing
            )
        elif not is_unrolled:
            yield from ("SHF", "IMAD") * len(changing)
        if op.kind == "atomic" and op.array.dtype.kind in "iu" and not op.address_reads:
            yield from ("VOTEU", "POPC", "ISETP")
    elif isinstance(op, ir.Barrier):
        yield "BAR"
    elif isinstance(op, ir.Branch):
        yield "BRA"
    elif isinstance(op, ir.Repeat) and op.loop.counted:
        yield "SEL"
    elif isinstance(op, ir.Issue):
        yield _FOR_ACTIONS.get(op.instruction.action, "MOV")


def _for_floats(step: Scalar) -> list[str]:
    is_wide = F64 in (step.dtype, *(part.dtype for part in step.made_from))
    arithmetic = "DFMA" if is_wide else "FFMA"
    if step.made_by is cast:
        return ["F2F.F64" if is_wide else "F2I"]
    if step.made_by is operator.truediv or "sqrt" in step.library:
        return ["MUFU", *[arithmetic] * 6, "ISETP", "BRA"]
    is_power = step.made_by is power or "pow" in step.library
    if is_power and step.made_from[-1].dtype.kind == "f":  # a logarithm and an exponential, with extra digits
        return ["MUFU", *[arithmetic, arithmetic, "SEL"] * (50 if is_wide else 20)]
    if step.library and not any(name in step.library for name in _SIMPLE_FUNCTIONS):
        return ["MUFU", *[arithmetic] * (25 if is_wide else 12), *["SEL", "MOV"] * (10 if is_wide else 3)]
    if is_power or step.made_by in (operator.add, operator.sub, operator.mul):
        return [arithmetic]
    return ["DSETP" if is_wide else "FSETP"]


def _for_complex(step: Scalar) -> list[str]:
    sizes: dict[object, int] = {
        cast: 0,
        operator.add: 2,
        operator.sub: 2,
        operator.mul: 4,
        operator.truediv: 60,
    }
    count = sizes.get(step.made_by, 300 if step.made_by is power or step.library else 2)
    return ["DFMA" if step.dtype.itemsize > 8 else "FFMA"] * count


def _for_integers(step: Scalar, divides_wide: bool) -> list[str]:
    if step.made_by is cast:
        return []
    if step.made_by in (operator.floordiv, operator.mod):
        divisor = step.made_from[1]
        if not divisor.foldable:
            return ["I2F.RP", "MUFU", "F2I", *["IMAD", "ISETP", "SEL"] * (40 if divides_wide else 11)]
        return (
            ["SHF", "LOP3"] * 2 if int(divisor.known).bit_count() == 1 else ["IMAD.WIDE", "IADD3", "SEL"] * 5
        )
    if step.made_by is operator.mul:
        return ["IMAD.WIDE", "IMAD"]
    return (
        ["IADD3", "IMAD"]
        if step.made_by in (operator.add, operator.sub)
        else ["LOP3"] * (2 if step.dtype.kind == "b" else 1)
    )
