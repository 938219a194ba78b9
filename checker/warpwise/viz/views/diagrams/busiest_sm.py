"""Four ways to share out one product, and what each SM then has to load."""

from typing import NamedTuple

from warpwise.diagnostics.wording import plural
from warpwise.hardware import H100_MULTIPROCESSORS, ceil_div
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import GLOBAL, TENSOR_CORES, WAITING, Rect, key, require
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import BLANK, INK, MUTED

_ELEMENT_BYTES = 2
_OUT_HEIGHT, _BARS_HEIGHT = 110, 230


class Sharing(NamedTuple):
    rows: int  # of a tile
    columns: int
    splits: int = 1  # parts of K

    def blocks(self, m: int, n: int) -> int:
        return ceil_div(m, self.rows) * ceil_div(n, self.columns) * self.splits

    def waves(self, m: int, n: int) -> int:
        return ceil_div(self.blocks(m, n), H100_MULTIPROCESSORS)

    def block_bytes(self, k: int) -> int:
        return (self.rows + self.columns) * k // self.splits * _ELEMENT_BYTES


_WAYS = [Sharing(128, 256), Sharing(128, 192), Sharing(128, 128), Sharing(64, 64), Sharing(128, 64, splits=2)]


def draw(m: int = 512, n: int = 4096, k: int = 4096) -> Drawing:
    """`out` is m×n, and each of its cells is a sum of k products."""
    require("m", m, range(128, 4097, 128))
    require("n", n, range(128, 4097, 128))
    require("k", k, range(128, 16385, 128))
    page = Page(
        "A launch lasts as long as its busiest SM",
        f"Five ways to make a product of {m:,}×{n:,}, with k = {k:,}. Each cuts ‘out’ into tiles, above. "
        f"Below, the {H100_MULTIPROCESSORS} SMs stand side by side, and load their tiles' rows of a and b.",
    )
    busiest = [way.waves(m, n) * way.block_bytes(k) for way in _WAYS]
    panels = Rect(MARGIN, page.y + 12, RIGHT - MARGIN, 0).columns(len(_WAYS), gap=24)
    for way, nbytes, panel in zip(_WAYS, busiest, panels, strict=True):
        name = f"{way.rows}×{way.columns}" + (f", K in {way.splits} parts" if way.splits > 1 else "")
        page.text(panel.left, panel.top, name, 10, align="left", font="bold")
        scale = min(panel.width / n, _OUT_HEIGHT / m)
        _draw_tiles(page, Rect(panel.left, panel.top + 16, n * scale, m * scale), way, scale)
        top = panel.top + 34 + m * scale
        work = f"{plural(way.blocks(m, n), 'block')} in {plural(way.waves(m, n), 'wave')}"
        page.text(panel.left, top, work, 9, align="left")
        bars = Rect(panel.left, top + 12, panel.width, _BARS_HEIGHT * nbytes / max(busiest))
        _draw_waves(page, bars, way.blocks(m, n))
        is_best = nbytes == min(busiest)
        label = f"{nbytes / 1e6:.2f} MB" + (", the least" if is_best else "")
        page.text(panel.left, bars.bottom + 12, label, 10, align="left", font="bold" if is_best else "plain")
        page.y = max(page.y, bars.bottom + 20)
    colours = {"a tile of out": TENSOR_CORES, "SMs that are loading": GLOBAL, "idle SMs": WAITING}
    key(page, colours, "Time runs down, and goes with the bytes. The figure is what the busiest SM loads.")
    return page.finish()


def _draw_tiles(page: Page, out: Rect, way: Sharing, scale: float) -> None:
    page.box(*out, TENSOR_CORES, MUTED)
    height, width = way.rows * scale, way.columns * scale
    for row in range(1, ceil_div(round(out.height / scale), way.rows)):
        page.line([(out.left, out.top + row * height), (out.right, out.top + row * height)], BLANK, 0.5)
    for column in range(1, ceil_div(round(out.width / scale), way.columns)):
        page.line([(out.left + column * width, out.top), (out.left + column * width, out.bottom)], BLANK, 0.5)


def _draw_waves(page: Page, bars: Rect, blocks: int) -> None:
    page.box(*bars, WAITING)
    for number, wave in enumerate(bars.rows(ceil_div(blocks, H100_MULTIPROCESSORS))):
        busy = min(blocks - number * H100_MULTIPROCESSORS, H100_MULTIPROCESSORS)
        page.box(*wave._replace(width=wave.width * busy / H100_MULTIPROCESSORS), GLOBAL, MUTED)
    page.line([(bars.left, bars.bottom), (bars.right, bars.bottom)], INK, 1.4)
