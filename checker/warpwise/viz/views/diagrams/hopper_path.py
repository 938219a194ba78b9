"""Who carries a tile to the tensor cores: the threads, as in chapter 6, or Hopper's own hardware."""

from itertools import pairwise

from warpwise.hardware import MAX_ACCESS, WARP
from warpwise.ptx import Mma, TileFormat, Wgmma
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import (
    COPY_ENGINE,
    CORES,
    GLOBAL,
    REGISTERS,
    SHARED,
    TENSOR_CORES,
    Rect,
    key,
    link,
    part,
)
from warpwise.viz.painter.page import MARGIN, ROOM, Page
from warpwise.viz.painter.palette import MUTED

_TILE = TileFormat(128, 64)  # of A, and of B
_WARP_SIDE = 64  # with `mma`, a warp has a square of the result with this side
_WARP_BYTES = WARP * MAX_ACCESS  # what a warp moves with one `cp.async` or `ldmatrix`

Station = tuple[Colour, str, str]


def draw() -> Drawing:
    page = Page(
        "On Hopper, the threads give orders and the hardware does the carrying",
        f"The counts are for one {_TILE.rows}×{_TILE.depth} tile of A, times one of B, in float16.",
    )
    counts = instructions()
    source = GLOBAL, "global memory", "a and b"
    tiles = SHARED, "shared memory", "the tiles"
    multiplier = TENSOR_CORES, "tensor cores", "multiply"
    result = REGISTERS, "registers", "the accumulator"

    page.heading("Chapter 6: every byte is moved by an instruction of some warp")
    boxes = _chain(page, [source, tiles, (REGISTERS, "registers", "the fragments"), multiplier, result])
    gaps = [(box.right + after.left) / 2 for box, after in pairwise(boxes)]
    names = ("cp.async", "ldmatrix", "mma")
    orders = [(gaps[n], f"{counts[name]} × {name}", "by a warp") for n, name in enumerate(names)]
    _orders(page, orders, boxes[0].at(0, 0.5)[1] + 8)

    page.heading("Hopper: A and B never pass through the threads")
    boxes = _chain(page, [source, (COPY_ENGINE, "TMA", "a copy engine"), tiles, multiplier, result])
    copy = boxes[1].at(0.5, 1)[0], f"{counts['tma_load']} × tma_load", "by one thread"
    product = boxes[3].at(0.5, 1)[0], f"{counts['wgmma']} × wgmma", "by four warps"
    _orders(page, [copy, product], boxes[0].bottom + 2)
    key(page, {"instructions that threads issue": CORES}, "Data moves along the solid arrows.")
    return page.finish()


def instructions() -> dict[str, int]:
    """How many of each instruction it takes to multiply two tiles."""
    mma, wgmma = Mma("f16"), Wgmma(_TILE.rows)
    multiply_adds = _TILE.rows * _TILE.size
    warps = (_TILE.rows // _WARP_SIDE) ** 2
    fragment_bytes = 2 * _TILE.nbytes * _WARP_SIDE // _TILE.rows  # one warp's rows of both tiles
    return {
        "cp.async": 2 * _TILE.nbytes // _WARP_BYTES,
        "ldmatrix": warps * fragment_bytes // _WARP_BYTES,
        "mma": multiply_adds // (mma.m * mma.n * mma.k),
        "tma_load": 2,
        "wgmma": multiply_adds // (wgmma.m * wgmma.n * wgmma.k),
    }


def _chain(page: Page, stations: list[Station]) -> list[Rect]:
    boxes = Rect(MARGIN, page.y + 6, ROOM, 56).columns(len(stations), gap=64)
    for box, (colour, title, detail) in zip(boxes, stations, strict=True):
        part(page, box, colour, title, detail)
    for box, after in pairwise(boxes):
        link(page, box.at(1, 0.5), after.at(0, 0.5))
    page.y = boxes[0].bottom
    return boxes


def _orders(page: Page, orders: list[tuple[float, str, str]], target: float) -> None:
    """Each order is drawn below the place where it acts, and points up to `target`."""
    for x, instruction, who in orders:
        box = Rect(x - 70, page.y + 32, 140, 44)
        part(page, box, CORES, instruction, who)
        page.arrow(box.at(0.5, 0), (x, target), MUTED, dashed=True)
    page.y += 84
