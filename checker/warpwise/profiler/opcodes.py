"""What each machine instruction is for, and which of a multiprocessor's pipes it goes down."""

import re
from enum import Enum
from functools import cache
from typing import NamedTuple

from warpwise.gpu.sass import MachineInstruction


class Pipe(Enum):
    """Each warp scheduler has its own, but for `MEMORY`. An instruction occupies one for some cycles."""

    FLOAT32 = "float32 arithmetic"
    INTEGER = "integer arithmetic and comparisons"
    MULTIPLY = "integer multiplication"
    UNIFORM = "arithmetic that a whole warp shares"
    SPECIAL = "special functions and conversions"
    FLOAT64 = "float64 arithmetic"
    MEMORY = "loads and stores"
    TENSOR = "tensor cores"
    BARRIER = "barriers"
    CONTROL = "branches"


class Access(NamedTuple):
    space: str
    kind: str
    width: int  # in bytes


_ACCESSES = {
    **dict.fromkeys(("LDG", "LD", "LDGSTS"), ("global", "load")),
    **dict.fromkeys(("STG", "ST"), ("global", "store")),
    **dict.fromkeys(("ATOMG", "ATOM", "REDG", "RED"), ("global", "atomic")),
    "LDS": ("shared", "load"),
    "STS": ("shared", "store"),
    "ATOMS": ("shared", "atomic"),
    "LDL": ("local", "load"),
    "STL": ("local", "store"),
}
_NAMES = {  # Any other is `INTEGER`, or `UNIFORM` if it begins with a U.
    Pipe.FLOAT32: "FADD FMUL FFMA HADD2 HMUL2 HFMA2",
    Pipe.MULTIPLY: "IMAD IMUL IDP VIADD",
    Pipe.SPECIAL: "MUFU F2F F2I I2F FRND POPC FLO BREV FCHK",
    Pipe.FLOAT64: "DADD DMUL DFMA DSETP",
    Pipe.MEMORY: "SHFL MATCH REDUX LDSM STSM " + " ".join(_ACCESSES),
    Pipe.TENSOR: "HMMA IMMA QMMA HGMMA IGMMA QGMMA",
    Pipe.BARRIER: "BAR",
    Pipe.CONTROL: "BRA BRX EXIT RET CALL BSSY BSYNC WARPSYNC NOP YIELD BREAK LDC S2R S2UR DEPBAR SYNCS",
}
_PIPES = {name: pipe for pipe, names in _NAMES.items() for name in names.split()}
_FLOPS = {"FADD": 1, "FMUL": 1, "FFMA": 2, "DADD": 1, "DMUL": 1, "DFMA": 2}


def pipe_of(instruction: MachineInstruction) -> Pipe:
    name = instruction.name
    return _PIPES.get(name, Pipe.UNIFORM if name.startswith("U") else Pipe.INTEGER)


def turns_of(instruction: MachineInstruction) -> int:
    """A product with 64 bits goes down its pipe twice."""
    return 2 if instruction.opcode.startswith(("IMAD.WIDE", "IMAD.HI")) else 1


def flops_of(instruction: MachineInstruction) -> int:
    """For each lane. A fused multiply-add counts as two."""
    return _FLOPS.get(instruction.name, 0)


def is_float64(instruction: MachineInstruction) -> bool:
    """Arithmetic in it, or a conversion to or from it."""
    pipe = pipe_of(instruction)
    return pipe is Pipe.FLOAT64 or (pipe is Pipe.SPECIAL and bool(re.search("F64|64H", instruction.opcode)))


def access_of(instruction: MachineInstruction) -> Access | None:
    return _access(instruction.opcode)


@cache
def _access(opcode: str) -> Access | None:
    name = opcode.partition(".")[0]
    bits = re.search(r"\.[USF]?(8|16|64|128)\b", opcode)
    return Access(*_ACCESSES[name], int(bits[1]) // 8 if bits else 4) if name in _ACCESSES else None
