"""IEEE 754's four ways to round, under CUDA's suffixes: to nearest, toward zero, up and down."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from warpwise.sim.values import Vector, choose

TO_WHOLE: dict[str, Callable[[Vector], Vector]] = {
    "rn": np.rint,
    "rz": np.trunc,
    "ru": np.ceil,
    "rd": np.floor,
}
MODES = tuple(TO_WHOLE)
_ROOT_BITS = 1200  # finer than the smallest float64


def directed(mode: str, nearest: Vector, exact: Callable[..., Fraction], *operands: Vector) -> Vector:
    """Round `exact(*operands)` in this mode. That gives the `nearest` float, or one of its neighbours."""
    if mode == "rn":
        return nearest

    def side(rounded: float, *numbers: float) -> int:
        """1 if the exact result is above the rounded one, -1 if it is below, and otherwise 0."""
        try:
            result = exact(*map(Fraction, numbers))
        except (ArithmeticError, ValueError):  # an infinity or a NaN, which needs no rounding
            return 0
        return (result > rounded) - (result < rounded)

    sides = np.vectorize(side, otypes=[np.int8])(*map(_as_python, (nearest, *operands)))
    direction = {"ru": 1, "rd": -1, "rz": -np.sign(nearest)}[mode]
    neighbour = np.nextafter(nearest, np.copysign(np.inf, sides).astype(nearest.dtype))
    return choose((sides == direction) & (sides != 0), neighbour, nearest)


def _as_python(numbers: Vector) -> Vector:
    """`Fraction` takes Python's own numbers, and not NumPy's."""
    return np.asarray(numbers if numbers.dtype.kind in "iu" else numbers.astype(np.float64)).astype(object)


def square_root(x: Fraction) -> Fraction:
    """So close that no float lies between it and the true root."""
    return Fraction(math.isqrt(int(x * 4**_ROOT_BITS)), 2**_ROOT_BITS)


def half_away_from_zero(x: Vector) -> Vector:
    """C's `round`."""
    fraction, whole = np.modf(x)
    return whole + np.trunc(2 * fraction)
