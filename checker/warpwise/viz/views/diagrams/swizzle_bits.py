"""What the three numbers of a swizzle mean, on the bits of one offset."""

from warpwise.diagnostics.errors import BadOption
from warpwise.layout import Swizzle
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import CONTROL, SHARED, Rect, caption, key, require, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK, INK, MUTED

_WIDTH = 10  # bits that are drawn
_CELL, _LEFT = 56, 260


def draw(bits: int = 3, base: int = 2, shift: int = 3, offset: int = 173) -> Drawing:
    require("bits", bits, range(1, _WIDTH // 2 + 1))
    require("base", base, range(_WIDTH - 2 * bits + 1))
    require("shift", shift, range(1, _WIDTH))
    require("offset", offset, range(2**_WIDTH))
    if not bits <= shift <= _WIDTH - base - bits:
        raise BadOption(
            f"with these bits and this base, `shift` must be from {bits} to {_WIDTH - base - bits}"
        )
    swizzle = Swizzle(bits, base, shift)
    page = Page(
        "A swizzle flips some low bits of an offset wherever some higher bits are 1",
        f"{swizzle} takes {offset} to {swizzle(offset)}: bits = {bits}, base = {base} and shift = {shift}.",
    )
    changed, deciding = range(base, base + bits), range(base + shift, base + shift + bits)
    colours = dict.fromkeys(changed, SHARED) | dict.fromkeys(deciding, CONTROL)
    row = Rect(_LEFT, page.y + 34, _WIDTH * _CELL, 36)
    before = _draw_bits(page, row, f"the offset, {offset}", offset, colours)
    for bit, cell in enumerate(before):
        page.text(cell.at(0.5, 0)[0], row.top - 12, f"bit {bit}", 8.5, MUTED)

    row = row._replace(top=row.bottom + 64)
    caption(page, row, f"XOR with these, moved by {shift}")
    for source, target in zip(deciding, changed, strict=True):
        cell = before[target]._replace(top=row.top)
        strip(page, cell, [CONTROL], [offset >> source & 1], 11)
        page.arrow(before[source].at(0.5, 1), cell.at(0.5, 0), INK)

    row = row._replace(top=row.bottom + 12)
    _draw_bits(page, row, f"gives {swizzle(offset)}", swizzle(offset), colours)
    page.y = row.bottom + 4
    together = f"The bits below {base} are left alone, so each run of {2**base} elements moves as one."
    key(page, {"decide, and stay as they are": CONTROL, "may be flipped": SHARED}, together if base else "")
    return page.finish()


def _draw_bits(page: Page, rect: Rect, name: str, number: int, colours: dict[int, Colour]) -> list[Rect]:
    """Returns the cells from bit 0 up, which is from right to left."""
    caption(page, rect, name)
    fills = [colours.get(bit, BLANK) for bit in reversed(range(_WIDTH))]
    return strip(page, rect, fills, f"{number:0{_WIDTH}b}", 11)[::-1]
