"""An atom with long lines: where the swizzle puts each of its chunks, and so in which banks a column lies."""

from warpwise.hardware import BANK_BYTES, BANK_ROW, CHUNK
from warpwise.ptx.tiles import ATOM_LINES, swizzled
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import SHARED, Rect, caption, key, require, strip
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import BLANK

_PLACES = BANK_ROW // CHUNK  # the chunks that go once round the banks


def draw(swizzle: int = 128) -> Drawing:
    """The atom's lines are `swizzle` bytes long."""
    require("swizzle", swizzle, (32, 64, 128))
    page = Page(
        "The swizzle spreads a column of chunks over all the banks",
        f"One atom: {ATOM_LINES} lines of {swizzle} bytes, in chunks of {CHUNK}. "
        "The tensor cores read the same chunk of every line together.",
    )
    page.y += 14
    for left, title, applied in [(90, "If the lines lay in order", 0), (584, "As they do lie", swizzle)]:
        places = chunks(swizzle, applied)
        used = {place % _PLACES for place, (_, chunk) in places.items() if chunk == 0}
        passes = ATOM_LINES // len(used)
        heading = f"{title}: {passes} wavefront{'s' if passes > 1 else ''} for chunk 0"
        page.text(left, page.y, heading, 10, align="left", font="bold")
        head = Rect(left, page.y + 16, 400, 20)
        caption(page, head, "banks")
        banks = CHUNK // BANK_BYTES
        for place, cell in enumerate(head.columns(_PLACES)):
            page.text(*cell.at(0.5, 0.5), f"{place * banks}–{(place + 1) * banks - 1}", 8)
        for row in range(len(places) // _PLACES):
            here = [places[row * _PLACES + place] for place in range(_PLACES)]
            rect = Rect(left, head.bottom + 28 * row, head.width, 28)
            caption(page, rect, f"byte {row * BANK_ROW}")
            fills = [BLANK if chunk else SHARED for _, chunk in here]
            strip(page, rect, fills, [f"{line}:{chunk}" for line, chunk in here])
    page.y = rect.bottom
    remark = "2:5 is chunk 5 of line 2. Chunks in one column share their banks, and must take turns."
    key(page, {"chunk 0 of a line": SHARED}, remark)
    return page.finish()


def chunks(line_bytes: int, swizzle: int) -> dict[int, tuple[int, int]]:
    """For each place in memory, counted in chunks, the line and the chunk of it that lie there."""
    return {
        int(swizzled(line * line_bytes + chunk * CHUNK, swizzle)) // CHUNK: (line, chunk)
        for line in range(ATOM_LINES)
        for chunk in range(line_bytes // CHUNK)
    }
