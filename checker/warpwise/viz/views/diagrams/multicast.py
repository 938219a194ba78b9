"""The blocks of a cluster fetch the same box: each for itself, or one for all."""

from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    COPY_ENGINE,
    GLOBAL,
    SHARED,
    Rect,
    enclosure,
    key,
    link,
    part,
    require,
)
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import BLANK, INK

_BLOCKS = 4
_BOX_BYTES = 512


def draw(mask: int = 0b1101) -> Drawing:
    """Bit `r` of the mask is set if the block of rank `r` wants the box."""
    require("mask", mask, range(1, 1 << _BLOCKS))
    ranks = [rank for rank in range(_BLOCKS) if mask >> rank & 1]
    page = Page(
        "With multicast, one read fills the shared memory of several blocks",
        f"A cluster of {_BLOCKS} blocks. The ranks {ranks} want the same box of {_BOX_BYTES} bytes.",
    )
    alone, together = Rect(MARGIN, page.y + 34, ROOM, 290).columns(2, gap=36)
    for panel, title, senders in [
        (alone, "Each for itself", ranks),
        (together, f"multicast={mask:#06b}", ranks[:1]),
    ]:
        heading = f"{title}: {len(senders) * _BOX_BYTES:,} bytes are read"
        page.text(panel.left, panel.top - 16, heading, 10, align="left", font="bold")
        memory = panel._replace(height=44)
        part(page, memory, GLOBAL, "global memory, through the L2 cache")
        engines, tiles = _draw_blocks(page, Rect(panel.left, panel.top + 84, panel.width, 206), ranks)
        for rank in senders:
            x, y = engines[rank].at(0.85, 0)
            link(page, (x, memory.bottom), (x, y))
        if senders == ranks:
            for rank in ranks:
                link(page, engines[rank].at(0.5, 1), tiles[rank].at(0.5, 0))
        else:
            _fan_out(page, engines[senders[0]], [tiles[rank] for rank in ranks])
    page.y = alone.bottom
    key(
        page,
        {"receives the box": SHARED},
        "Each block counts the bytes that it receives on its own mbarrier.",
    )
    return page.finish()


def _draw_blocks(page: Page, rect: Rect, ranks: list[int]) -> tuple[list[Rect], list[Rect]]:
    """Returns where each block's TMA is, and its shared memory."""
    engines, tiles = [], []
    for rank, block in enumerate(rect.columns(_BLOCKS, gap=8)):
        room = enclosure(page, block, f"rank {rank}")
        engines.append(room._replace(height=36))
        tiles.append(Rect(room.left, room.bottom - 70, room.width, 70))
        part(page, engines[-1], COPY_ENGINE, "TMA")
        colour, received = (SHARED, f"{_BOX_BYTES} bytes") if rank in ranks else (BLANK, "nothing")
        part(page, tiles[-1], colour, "shared", "receives", received)
    return engines, tiles


def _fan_out(page: Page, engine: Rect, tiles: list[Rect]) -> None:
    x, top = engine.at(0.5, 1)
    y = (top + tiles[0].top) / 2 - 6
    page.line([(x, top), (x, y), (tiles[-1].at(0.5, 0)[0], y)], INK, 1.4)
    for tile in tiles:
        link(page, (tile.at(0.5, 0)[0], y), tile.at(0.5, 0))
