"""The pictures of what one warp asks of memory: the sectors that it moves, and the banks that it hits."""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from warpwise.analysis.requests import SECTOR_WORDS, Request, first_requests
from warpwise.diagnostics.wording import plural
from warpwise.hardware import BANKS, SECTOR, WARP
from warpwise.sim.allocation import Space
from warpwise.sim.geometry import rank
from warpwise.sim.trace import AccessEvent
from warpwise.viz.painter import palette
from warpwise.viz.painter.cells import Cells, Style
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.legend import legend, room_above_legend
from warpwise.viz.painter.page import MARGIN, RIGHT, ROOM, Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, INK, MUTED, SEVERAL
from warpwise.viz.views.runs.scene import Scene

MAX_ACCESSES = 6
_STYLE = Style(7, above=8, beside=0, row_room=0, stamped=False)
_HEADING = 18  # the height of a line of it

Size = TypeVar("Size")
Shown = list[tuple[AccessEvent, Request]]


class SectorSize(NamedTuple):
    across: int  # how many sectors stand in a row
    height: float
    row_pitch: float


def draw_sectors(page: Page, scene: Scene) -> None:
    def height_of(request: Request, size: SectorSize) -> float:
        return math.ceil(len(request.sectors()) / size.across) * size.row_pitch + 12

    sizes = [SectorSize(4, 20, 38), SectorSize(4, 16, 31)]
    if rank(scene.run.geometry.block) == 1:  # Other threads' labels are too long for smaller cells.
        sizes.append(SectorSize(6, 16, 31))
    keys = {"many threads": SEVERAL, "moved for nothing": BLANK}
    remark = "Each frame is a sector of 32 bytes, and each cell 4 bytes."
    shown, size, remark = _fitted(page, scene, "global", sizes, height_of, keys, remark)
    gap = 10
    pitch = (ROOM + gap) / size.across
    for access, request in shown:
        array, sectors, askers = access.allocation, request.sectors(), request.by_sector()
        wanted = f"{request.wanted_bytes} of the {SECTOR * len(sectors)} bytes moved are wanted"
        _heading(page, scene, access, f"{plural(len(sectors), 'sector')}: {wanted}")
        for position, sector in enumerate(sectors):
            row, column = divmod(position, size.across)
            x, y = MARGIN + column * pitch, page.y + 14 + row * size.row_pitch
            page.text(x, y - 7, f"from {array.cell(sector * SECTOR - array.base)}", 7, MUTED, "left")
            cells = Cells.at(page, x, y, (1, SECTOR_WORDS), (pitch - gap) / SECTOR_WORDS, size.height, _STYLE)
            for word in range(SECTOR_WORDS):
                _draw_word(cells, 0, word, scene, askers.get((position, word), []))
            page.frame(x, y, pitch - gap, size.height, INK, 1)
        page.y += height_of(request, size)
    page.y -= 12
    legend(page, scene.run.geometry, keys, remark)


def draw_banks(page: Page, scene: Scene) -> None:
    """Each row is a wavefront."""

    def height_of(request: Request, height: float) -> float:
        return 27 + height * request.wavefronts()[0]

    keys = {"many threads": SEVERAL, "idle bank": BLANK}
    remark = "Each cell is a word of 4 bytes. Words stacked in one bank are served one after another."
    shown, height, remark = _fitted(page, scene, "shared", [16.0, 13.0, 11.0, 10.0], height_of, keys, remark)
    left = MARGIN + 36
    for access, request in shown:
        (wavefronts, conflicts), askers = request.wavefronts(), request.by_wavefront()
        _heading(page, scene, access, f"{plural(wavefronts, 'wavefront')}, {plural(conflicts, 'conflict')}")
        page.text(MARGIN, page.y + 7, "bank", 7.5, MUTED, "left")
        cells = Cells.at(page, left, page.y + 15, (wavefronts, BANKS), (RIGHT - left) / BANKS, height, _STYLE)
        cells.name_columns(str, room=1)
        for bank in range(BANKS):
            last_row = max((row for row, column in askers if column == bank), default=0)
            for row in range(last_row + 1):
                _draw_word(cells, row, bank, scene, askers.get((row, bank), []))
        page.y += height_of(request, height)
    page.y -= 12
    legend(page, scene.run.geometry, keys, remark)


def _fitted(
    page: Page,
    scene: Scene,
    space: Space,
    sizes: list[Size],
    height_of: Callable[[Request, Size], float],
    keys: dict[str, Colour],
    remark: str,
) -> tuple[Shown, Size, str]:
    """As many accesses as fit, those at fault first; the first size at which they do; the whole remark."""
    firsts = sorted(first_requests(scene, space), key=lambda first: not scene.is_at_fault(first[0].op))
    warp = scene.team(WARP).start // WARP
    remark += f" Shown: the first time that warp {warp} of {scene.block_name} does each access."
    if not firsts:
        page.paragraph(f"This warp does not touch {space} memory.")
        page.y += 12
    shown, whole = firsts, remark
    for count in range(min(len(firsts), MAX_ACCESSES), 0, -1):
        shown, others = firsts[:count], len(firsts) - count
        whole = f"{remark} {plural(others, 'other')} left out." if others else remark
        room = room_above_legend(page, scene.run.geometry, keys, whole) + 12
        for size in sizes:
            if sum(_HEADING + height_of(request, size) for _, request in shown) + 1 <= room:
                return shown, size, whole
    return shown, sizes[-1], whole


def _heading(page: Page, scene: Scene, access: AccessEvent, cost: str) -> None:
    op = access.op
    what = f"{8 * op.width}-bit {op.kind} {'from' if op.kind == 'load' else 'to'} {op.label}"
    if op.issue:
        what += f" by {op.issue.name}"
    page.paragraph(f"{scene.line_of(op)}{what}. {cost}", 9.5, ALARM if scene.is_at_fault(op) else INK, "bold")


def _draw_word(cells: Cells, row: int, column: int, scene: Scene, threads: list[int]) -> None:
    fill, label = BLANK, ""
    if len(threads) == 1:
        fill = palette.fill(scene.run.geometry, threads[0])
        label = palette.thread_label(scene.run.geometry, threads[0])
    elif threads:
        fill, label = SEVERAL, f"{len(threads)}×T"
    cells.stripe(row, column, [fill], FAINT)
    cells.label(row, column, label, 6.5 if len(label) < 5 else 5.5, down=0.5)
