"""Ordinary and awkward numbers of every type, and kernels that work out expressions of them.

An expression names its operands by their types: `f32 + i8`. Two more of a type are `f32b` and `f32c`.
"""

import re

import ml_dtypes
import numpy as np

from tests.hardware.library import REALS, WHOLE
from tests.sim.snippets import kernel_of

THREADS = 64
ABOVE = """
from cuda.bindings.runtime import cudaRoundMode
from numba.cuda import bf16, fp16, types
from numba.cuda._internal import cuda_fp8 as fp8
from numba.cuda.types import bfloat16, boolean, complex64, complex128, float16, int8, int16, uint16
SATURATE, OVERFLOW = fp8.saturation_t.SATFINITE, fp8.saturation_t.NOSAT
E4M3, E5M2 = fp8.fp8_interpretation_t.E4M3, fp8.fp8_interpretation_t.E5M2
UP, DOWN = cudaRoundMode.cudaRoundPosInf, cudaRoundMode.cudaRoundZero
WEEK, EPOCH = np.timedelta64(1, "W"), np.datetime64("2000-01-01")
Colour, Shape = enum.Enum("Colour", "RED GREEN"), enum.Enum("Shape", "ROUND FLAT")
Size, Level = enum.IntEnum("Size", "SMALL LARGE"), enum.IntEnum("Level", "LOW HIGH")
"""


def _columns():
    # Each lies just past a tie in a narrower type, so rounding it twice gives another result than once.
    near_ties = [1 + 2.0**-8 + 2.0**-40, 1 + 2.0**-11 + 2.0**-40, 1 + 2.0**-4 + 2.0**-40, 1.125 + 2.0**-40]
    reals = np.concatenate([REALS, near_ties, [1e300, 460.0, 70000.0, -300.7, 0.003]])
    whole = np.concatenate([WHOLE, [2, 3, -2, -7, 10, 257, 2**40 + 2**32 + 1, 2**30 + 2**22 + 1, 40000]])
    complexes = np.empty(len(reals), np.complex128)
    complexes.real, complexes.imag = reals, np.roll(reals, 9)
    ordinary = np.linspace(-3, 3, len(reals))
    moments = np.concatenate([[np.iinfo(np.int64).min, 0], whole[2:] % 2001 - 1000])  # the first is NaT
    return {
        "flag": whole % 3 == 1,
        "small": np.arange(len(whole)) % 9 - 3,
        "digits": np.resize([0, 1, 2, 5, -1, -3, 17, 22, 23, 40, 300, 330, -30, -330], len(whole)),
        **{f"{kind}{8 * size}": whole.astype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)},
        **{f"f{8 * size}": reals.astype(f"f{size}") for size in (2, 4, 8)},
        **{f"c{8 * size}": complexes.astype(f"c{size}") for size in (8, 16)},
        **{f"z{8 * size}": (ordinary + 1j * np.roll(ordinary, 9)).astype(f"c{size}") for size in (8, 16)},
        # Its bits, since `to_device` cannot copy a bfloat16. Only new ml_dtypes round a float64 once.
        "bf": reals.astype(np.float32).astype(ml_dtypes.bfloat16).view(np.uint16),
        **{
            name: moments.view(f"M8[{unit}]")
            for name, unit in (("month", "M"), ("day", "D"), ("instant", "ns"))
        },
        **{
            name: moments.view(f"m8[{unit}]")
            for name, unit in (("months", "M"), ("days", "D"), ("hours", "h"))
        },
    }


def operands(threads=THREADS):
    """An array for each name, with an entry for each thread."""
    with np.errstate(all="ignore"):
        columns = _columns()
    t, length = np.arange(threads), len(columns["flag"])
    rows = {"": t, "b": 7 * t + 3 + t // length, "c": 13 * t + 20 + 5 * (t // length)}
    arrays = {}
    for place, (name, column) in enumerate(columns.items()):
        for suffix, row in rows.items():
            arrays[name + suffix] = column[(row + place) % length]
    return arrays


OPERANDS = operands()


def names_in(*expressions):
    return sorted(OPERANDS.keys() & set(re.findall(r"(?<![.\w])\w+", " ".join(expressions))))


def _load(name):
    element = f"{name}_array[t]"
    return f"{name} = bf16.uint16_as_bfloat16({element})" if name.startswith("bf") else f"{name} = {element}"


def _store(row, type_name):
    if type_name.startswith("complex"):
        return f"out[{row}, t, 0], out[{row}, t, 1] = x{row}.real, x{row}.imag"
    if type_name.startswith(("float", "bfloat")):
        return f"out[{row}, t, 0] = x{row}"
    return f"bits[{row}, t, 0] = int64(x{row})"


def kernel_for(expressions, lines):
    """A kernel that loads the operands of these expressions and goes on with `lines`, and its arguments.

    The first argument has two places for each expression and thread: for an int64, or the bits of float64s.
    """
    names = names_in(*expressions)
    body = "\n".join(["out = bits.view(np.float64)", *map(_load, names), *lines])
    parameters = ", ".join(["bits", *(f"{name}_array" for name in names)])
    bits = np.zeros((len(expressions), len(OPERANDS["flag"]), 2), np.int64)
    return kernel_of(body, parameters, ABOVE), (bits, *map(OPERANDS.get, names))


def launch_of(typed):
    """Stores the results of expressions, given the name of each one's type."""
    lines = []
    for row, (expression, type_name) in enumerate(typed.items()):
        lines += [f"x{row} = {expression}", _store(row, type_name)]
    return kernel_for(typed, lines)


def division_launch(expression, options):
    """The thread stores the result, and then a 1 to show that it has gone on."""
    kernel = kernel_of(f"out[0] = {expression}\nout[1] = 1", "out, i, u, x, z, one", ABOVE, options)
    return kernel, (np.zeros(2, np.complex128), 0, np.uint32(0), np.float32(0), 0j, 1)


def compiled_type(expression):
    """The name of the type that numba-cuda gives it, or "" if that cannot compile it."""
    from numba import cuda
    from numba.cuda import types
    from numba.cuda.typing.typeof import typeof

    names = names_in(expression)
    function = kernel_of(f"return {expression}", ", ".join(names), ABOVE).py_func
    signature = tuple(
        types.bfloat16 if name.startswith("bf") else typeof(OPERANDS[name]).dtype for name in names
    )
    try:
        _, inferred = cuda.compile_ptx(function, signature, device=True, cc=(9, 0), abi="numba")
    except Exception:  # it fails in many ways, from typing to NVVM
        return ""
    return str(types.unliteral(inferred)).removeprefix("__nv_")
