"""The atoms of a tile, the same atoms in memory, and the two distances that a descriptor holds."""

from warpwise.hardware import CHUNK
from warpwise.ptx.tiles import ATOM_LINES, MAJORS, TileFormat
from warpwise.viz.painter.drawing import Drawing, Point
from warpwise.viz.painter.machine import SHARED, Rect, caption, key, link, part, require
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import IDLE, INK, MUTED

_ROWS, _DEPTH = 24, 32
_ATOM_BYTES = ATOM_LINES * CHUNK


def draw(atoms_along: str = "MN") -> Drawing:
    """In memory, the atoms follow each other down the rows ("MN") or along "K"."""
    require("atoms_along", atoms_along, MAJORS)
    form = TileFormat(_ROWS, _DEPTH, atoms_along=atoms_along)
    wide = CHUNK // form.dtype.itemsize
    page = Page(
        "A start and two distances are enough to find every atom",
        f"A {_ROWS}×{_DEPTH} tile of float16. An atom is {ATOM_LINES} rows of {wide} elements, "
        f"and its {_ATOM_BYTES} bytes lie together.",
    )
    page.heading("The tile, as a matrix")
    grid = Rect(130, page.y + 24, 840, 190)
    cells = [line.columns(_DEPTH // wide, gap=110) for line in grid.rows(_ROWS // ATOM_LINES, gap=32)]
    for across, cell in enumerate(cells[0]):
        page.text(cell.at(0.5, 0)[0], cell.top - 12, f"k {across * wide}–{(across + 1) * wide - 1}", 8.5)
    for down, line in enumerate(cells):
        caption(page, line[0], f"rows {down * ATOM_LINES}–{(down + 1) * ATOM_LINES - 1}")
    link(page, cells[0][0].at(1, 0.5), cells[0][1].at(0, 0.5), f"leading = {form.leading}")
    link(page, cells[0][0].at(0.25, 1), cells[1][0].at(0.25, 0), f"stride = {form.stride}")

    page.y = grid.bottom + 8
    page.heading("The same atoms, in shared memory")
    memory = Rect(MARGIN, page.y + 34, ROOM, 44).columns(form.nbytes // _ATOM_BYTES)
    for down, line in enumerate(cells):
        for across, cell in enumerate(line):
            byte = form.offset(down * ATOM_LINES, across * wide) * form.dtype.itemsize
            colour = SHARED if across * wide < _DEPTH // form.steps else IDLE
            name = f"{down},{across}"
            part(page, cell, colour, f"atom {name}")
            part(page, memory[byte // _ATOM_BYTES], colour, name, f"byte {byte:,}")
    for name, distance, y in [
        ("leading", form.leading, memory[0].top - 10),
        ("stride", form.stride, memory[0].bottom + 10),
    ]:
        _distance(page, (MARGIN, y), memory[distance // _ATOM_BYTES].left, f"{name} = {distance} bytes")
    page.y = memory[0].bottom + 20
    colours = {"the atoms of step 0": SHARED, "those of step 1": IDLE}
    key(
        page, colours, "Leading is the distance to the next atom along K, and stride that to the next 8 rows."
    )
    return page.finish()


def _distance(page: Page, start: Point, end: float, label: str) -> None:
    x, y = start
    page.arrow(start, (end, y), INK, thickness=1.4)
    for edge in (x, end):
        page.line([(edge, y - 10), (edge, y + 10)], MUTED)
    page.text(end + 8, y, label, 9, align="left")
