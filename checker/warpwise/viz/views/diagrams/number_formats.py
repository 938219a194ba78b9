"""The bits of one number in each floating-point format of the tensor cores."""

import math

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.ptx.elements import FLOATS, STORAGE, decode, encode
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CONTROL, CORES, GLOBAL, Rect, key, strip
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.painter.palette import IDLE, MUTED

_FORMATS = ("f32", "tf32", "bf16", "f16", "e5m2", "e4m3")
_BIT = 19  # pixels
_KEPT, _LARGEST = 820, 984  # where the two columns of numbers end


def draw(value: float = 3.3) -> Drawing:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= largest("f32"):
        raise BadOption(f"`value` must be a number that float32 can hold, not {repr(value)[:60]}")
    page = Page(
        "Bits of exponent buy range, and bits of fraction buy precision",
        f"The number {value:.7g} in each format.",
    )
    page.y += 6
    page.text(_KEPT, page.y, "becomes", 9, MUTED, "right")
    page.text(_LARGEST, page.y, "the largest", 9, MUTED, "right")
    page.y += 14
    for name in _FORMATS:
        exponent, fraction = fields(name)
        bits, kept = stored(value, name)
        fills = [CONTROL] + [CORES] * exponent + [GLOBAL] * fraction
        fills += [IDLE] * (len(bits) - len(fills))
        middle = page.y + 14
        page.text(MARGIN, middle, name, 10, align="left", font="bold")
        strip(page, Rect(70, page.y, _BIT * len(bits), 28), fills, bits)
        page.text(_KEPT, middle, f"{kept:.7g}" if math.isfinite(kept) else "too large", 9.5, align="right")
        limit = largest(name)
        page.text(_LARGEST, middle, f"{limit:,.0f}" if limit < 1e6 else f"{limit:.1e}", 9.5, align="right")
        page.y += 38
    page.y -= 8
    key(page, {"sign": CONTROL, "exponent": CORES, "fraction": GLOBAL, "stored, but ignored": IDLE})
    return page.finish()


def fields(name: str) -> tuple[int, int]:
    """The bits of exponent and of fraction that a tensor core uses."""
    return FLOATS[name].exponent, FLOATS[name].fraction


def largest(name: str) -> float:
    return FLOATS[name].largest


def stored(value: float, name: str) -> tuple[str, float]:
    """Its bits in that format, and the number that a tensor core sees in them."""
    with np.errstate(over="ignore"):
        data = encode(np.array([float(value)]), name)
    size = STORAGE[name].itemsize
    return f"{data.view(f'u{size}')[0]:0{8 * size}b}", float(decode(data, name)[0])
