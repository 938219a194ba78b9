"""Checks for a division by zero. A card goes on after most of them, unless `debug=True`."""

from warpwise.sim.frontend.builder import Builder
from warpwise.sim.numeric import BOOL, F32, F64
from warpwise.sim.values import Scalar, apply, cast

_RAISES = "With `debug=True`, a card stops the thread here."
_MESSAGES = {"/": "division", "//": "division", "%": "modulo", "divmod": "divmod"}  # numba's words for each


def check_divisor(builder: Builder, symbol: str, divisor: Scalar) -> None:
    """`divisor` has the type of the result."""
    dtype = divisor.dtype
    is_whole = dtype.kind in "iu"
    if dtype.kind == "c":
        why = "Even without `debug=True`, a card ends the thread here, and says nothing."
        summary = "a complex number is divided by zero"
        builder.require(cast(divisor, BOOL), "error", summary, why, raises=_in_helper())
    elif builder.debug and (is_whole or dtype in (F32, F64)):
        is_approximate = builder.frame.compiled_in.function.options.get("fastmath")
        if symbol == "/" and dtype == F32 and is_approximate:
            return
        message = f"{_MESSAGES[symbol]} by zero"
        raises = ZeroDivisionError(f"integer {message}" if is_whole else message.replace("divmod", "modulo"))
        builder.require(cast(divisor, BOOL), "error", f"`{symbol}` divides by zero", _RAISES, raises=raises)
    elif is_whole:
        why = "A card gives 0 and goes on, where Python would raise ZeroDivisionError."
        builder.advise(cast(divisor, BOOL), "division-by-zero", f"`{symbol}` divides an integer by zero", why)


def check_power(builder: Builder, base: Scalar, exponent: Scalar) -> None:
    """A negative integer exponent divides by the base."""
    may_divide = exponent.dtype.kind == "i" and (exponent.known is None or exponent.known < 0)
    if not may_divide:
        return
    holds = apply(lambda x, n: (x != 0) | (n >= 0), BOOL, base, exponent)
    summary = "zero is raised to a negative power"
    if builder.debug:
        builder.require(holds, "error", summary, _RAISES, raises=_in_helper())
    elif base.dtype.kind == "i":
        builder.advise(holds, "division-by-zero", summary, "A card gives the lowest int64, and goes on.")


def _in_helper() -> SystemError:
    """numba does these in functions of its own, whose exceptions the host cannot look up."""
    return SystemError("unknown error in native function")
