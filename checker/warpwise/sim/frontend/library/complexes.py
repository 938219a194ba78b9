"""`complex` and `cmath`. A card may differ from NumPy on whether a part is infinite or NaN."""

import ast

import numpy as np

from warpwise.sim.frontend.arithmetic import make_complex
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.library.registry import FUNCTIONS, convert, elementwise, function
from warpwise.sim.frontend.operators import operate
from warpwise.sim.numeric import BOOL, C64, C128, COMPLEXES, F16, F32, F64, NUMBERS, alike
from warpwise.sim.values import Group, Value, Vector, apply, cast, choose, constant, describe

_TRIGONOMETRY = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_WIDENING = ("acosh", "log10", "tanh")  # numba's code for these has float64 constants


@function("complex")
def _complex(builder: Builder, real: Value, imag: Value | None = None, /) -> Value:
    parts = [builder.number(part, "an argument of `complex`") for part in (real, imag) if part]
    if len(parts) == 1 and parts[0].dtype in COMPLEXES:
        return cast(parts[0], C128)
    for part in parts:
        if part.dtype not in NUMBERS or part.dtype in (BOOL, F16, *COMPLEXES):
            builder.refuse(f"a part of a complex number cannot be {describe(part)}")
    part_type, dtype = (F32, C64) if all(part.dtype == F32 for part in parts) else (F64, C128)
    parts = [cast(part, part_type) for part in (*parts, constant(0))]
    return apply(make_complex, dtype, *parts[:2])


@function("cmath.log")
def _log(builder: Builder, *arguments: Value) -> Value:
    operands, dtype = convert(builder, "cmath.log", alike(COMPLEXES, 1) + alike(COMPLEXES, 2), *arguments)
    logarithm, *of_base = (apply(np.log, dtype, operand) for operand in operands)
    return operate(builder, ast.Div, logarithm, *of_base) if of_base else logarithm


@function("cmath.polar")
def _polar(builder: Builder, z: Value) -> Value:
    return Group((FUNCTIONS["abs"](builder, z), FUNCTIONS["cmath.phase"](builder, z)))


def _rect(r: Vector, phi: Vector) -> Vector:
    """A factor of 0 wins over an infinity."""
    real, imag = (
        choose(np.isinf(r) & (part == 0), part / r, part * r) for part in (np.cos(phi), np.sin(phi))
    )
    without_angle = choose(
        r == 0, 0, make_complex(choose(np.isinf(r), r, np.nan), choose(np.isinf(r), phi, np.nan))
    )
    return choose(np.isfinite(phi), make_complex(real, imag), without_angle)


def _exp(z: Vector) -> Vector:
    """Where the length is 0 and there is no angle, neither part has a sign."""
    return choose(np.isneginf(z.real) & ~np.isfinite(z.imag), 0, np.exp(z))


elementwise("cmath.exp", _exp, alike(COMPLEXES, 1))
elementwise("cmath.rect", _rect, ((F32, F32, C64), (F64, F64, C128)))
elementwise("cmath.phase", np.angle, ((C64, F32), (C128, F64)))
for _name in ("isnan", "isinf", "isfinite"):
    elementwise(f"cmath.{_name}", getattr(np, _name), alike(COMPLEXES, 1, BOOL))
for _name in ("log10", "sqrt", *_TRIGONOMETRY, *(f"a{name}" for name in _TRIGONOMETRY)):
    _signatures = alike(COMPLEXES, 1, C128 if _name in _WIDENING else None)
    elementwise(f"cmath.{_name}", getattr(np, _name), _signatures)
