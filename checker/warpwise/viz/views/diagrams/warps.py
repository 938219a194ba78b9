"""A block cut into warps, and the warps dealt to an SM's schedulers."""

from warpwise.diagnostics.wording import plural, span
from warpwise.hardware import WARP, WARP_SCHEDULERS, ceil_div
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import (
    CONTROL,
    CORES,
    REGISTERS,
    WAITING,
    Rect,
    enclosure,
    key,
    link,
    part,
    require,
    strip,
)
from warpwise.viz.painter.page import MARGIN, ROOM, Page

_WARP_HEIGHT = 38


def draw(threads: int = 200) -> Drawing:
    require("threads", threads, range(1, 513))
    warps = ceil_div(threads, WARP)
    page = Page(
        f"An SM runs warps, not threads: one instruction for {WARP} lanes at once",
        f"A block of {plural(threads, 'thread')} is {plural(warps, 'warp')}. Each is dealt to a scheduler.",
    )
    depth = ceil_div(warps, WARP_SCHEDULERS) * _WARP_HEIGHT
    sm = Rect(MARGIN, page.y + 10, ROOM, depth + 200)
    for number, quarter in enumerate(enclosure(page, sm, "One SM").columns(WARP_SCHEDULERS, gap=14)):
        for row, warp in enumerate(range(number, warps, WARP_SCHEDULERS)):
            _draw_warp(page, quarter._replace(top=quarter.top + row * _WARP_HEIGHT), warp, threads)
        scheduler = quarter._replace(top=quarter.top + depth + 26, height=44)
        cores = quarter._replace(top=scheduler.bottom + 44, height=22)
        link(page, (scheduler.at(0.5, 0)[0], scheduler.top - 26), scheduler.at(0.5, 0))
        part(page, scheduler, CONTROL, f"warp scheduler {number}", "picks one ready warp each cycle")
        link(page, scheduler.at(0.5, 1), cores.at(0.5, 0), "one", "instruction")
        strip(page, cores, [CORES] * WARP)
        page.text(cores.at(0.5, 1)[0], cores.bottom + 14, f"{WARP} cores, one for each lane", 8.5)
    page.y = sm.bottom
    key(page, {"a lane: one thread, with its registers": REGISTERS, "a lane with no thread": WAITING})
    return page.finish()


def _draw_warp(page: Page, place: Rect, warp: int, threads: int) -> None:
    own = range(warp * WARP, min((warp + 1) * WARP, threads))
    page.text(place.left, place.top + 9, f"warp {warp}: threads {span(own[0], own[-1])}", 8.5, align="left")
    fills = [REGISTERS if lane < len(own) else WAITING for lane in range(WARP)]
    strip(page, place._replace(top=place.top + 18, height=16), fills)
