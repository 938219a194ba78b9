"""Two warps at an `if`: a warp runs each side that any of its lanes takes."""

import numpy as np

from warpwise.hardware import WARP
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, WAITING, Rect, key, strip
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import MUTED

_WARPS, _LEFT, _ROW = 2, 230, 24
_THREADS = np.arange(_WARPS * WARP)
_CONDITIONS = {"t % 2 == 0": _THREADS % 2 == 0, f"t < {WARP}": _THREADS < WARP}


def draw() -> Drawing:
    page = Page(
        "A warp whose lanes disagree runs both sides of an if, one after the other",
        f"In both cases half of {len(_THREADS)} threads take each side. Only who takes which differs.",
    )
    for condition, holds in _CONDITIONS.items():
        sides = {"    x = x + 1": holds, "    x = x * 2": ~holds}
        issued = sum(int(takes.reshape(_WARPS, WARP).any(axis=1).sum()) for takes in sides.values())
        page.heading(f"With {condition}, the warps issue {issued} instructions for the two sides")
        for warp, column in enumerate(_columns(page.y + 4)):
            page.text(*column.at(0.5, 0.5), f"warp {warp}", 8.5, MUTED)
        for head, (body, takes) in zip([f"if {condition}:", "else:"], sides.items(), strict=True):
            page.text(MARGIN, page.y + 16, head, 9, align="left", font="code")
            page.y += _ROW
            _draw_side(page, body, takes)
            page.y += _ROW - 4
        page.y += 6
    key(page, {"a lane at work": CORES, "a lane that is switched off": WAITING})
    return page.finish()


def _columns(top: float) -> list[Rect]:
    return Rect(_LEFT, top, RIGHT - _LEFT, _ROW - 4).columns(_WARPS, gap=24)


def _draw_side(page: Page, code: str, takes: np.ndarray) -> None:
    page.text(MARGIN, page.y + 10, code, 9, align="left", font="code")
    for column, lanes in zip(_columns(page.y), takes.reshape(_WARPS, WARP), strict=True):
        if lanes.any():
            strip(page, column, [CORES if is_active else WAITING for is_active in lanes])
        else:
            page.text(*column.at(0.5, 0.5), "skipped, at no cost", 8.5, MUTED)
