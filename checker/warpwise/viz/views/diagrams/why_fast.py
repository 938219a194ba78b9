"""A CPU's few large cores beside a GPU's many small ones."""

import numpy as np

from warpwise.hardware import H100_CORES, H100_MULTIPROCESSORS
from warpwise.viz.painter.drawing import Drawing, Image
from warpwise.viz.painter.machine import CACHE, CONTROL, CORES, Rect, enclosure, key, part
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import BLANK

_CPU_CORES = 8  # a laptop's
_SMS_ACROSS, _CORES_ACROSS = 12, 16
_HEIGHT = 400


def draw() -> Drawing:
    page = Page(
        "A CPU is built to finish one job soon. A GPU is built to finish many.",
        "The counts are real, and the sizes are a sketch. Each dot on the right is a core.",
    )
    top = page.y + 10
    _draw_cpu(page, Rect(MARGIN, top, 270, _HEIGHT))
    _draw_gpu(page, Rect(310, top, RIGHT - 310, _HEIGHT))
    page.y = top + _HEIGHT
    colours = {"arithmetic": CORES, "deciding what to do next": CONTROL, "copies of data, kept near": CACHE}
    key(page, colours)
    return page.finish()


def _draw_cpu(page: Page, rect: Rect) -> None:
    room = enclosure(page, rect, f"A laptop's CPU: {_CPU_CORES} cores")
    cores = room._replace(height=room.height * 0.7)
    for row in cores.rows(_CPU_CORES // 2, gap=6):
        for core in row.columns(2, gap=6):
            part(page, core, CONTROL)
            part(page, Rect(core.right - 46, core.top + 6, 40, core.height - 12), CORES)
    part(page, Rect(room.left, cores.bottom + 6, room.width, room.bottom - cores.bottom - 6), CACHE, "cache")


def _draw_gpu(page: Page, rect: Rect) -> None:
    cores = H100_MULTIPROCESSORS * H100_CORES
    title = f"An H100 GPU: {H100_MULTIPROCESSORS} SMs of {H100_CORES} cores each, {cores:,} in all"
    room = enclosure(page, rect, title, colour=None)
    sms = room._replace(height=room.height - 36)
    for row in sms.rows(H100_MULTIPROCESSORS // _SMS_ACROSS, gap=3):
        for sm in row.columns(_SMS_ACROSS, gap=3):
            _draw_sm(page, sm)
    part(page, Rect(room.left, sms.bottom + 6, room.width, 30), CACHE, "cache")


def _draw_sm(page: Page, sm: Rect) -> None:
    page.box(sm.left, sm.top, sm.width, 4, CONTROL)
    down = H100_CORES // _CORES_ACROSS
    # Every other row and column of the image is the gap between two cores.
    colours = np.full((2 * down, 2 * _CORES_ACROSS, 3), BLANK)
    colours[::2, ::2] = CORES
    xs = _edges(sm.left, sm.width, _CORES_ACROSS)
    page.shapes.append(Image(xs, _edges(sm.top + 5, sm.height - 5, down), colours, bitmap=False))


def _edges(start: float, length: float, cores: int) -> np.ndarray:
    return start + length / cores * np.cumsum([0, *[0.75, 0.25] * cores])
