"""A profile's picture: what each part of the card would need, and the kernel's place on the roofline."""

from warpwise.hardware import H100
from warpwise.profiler import text
from warpwise.profiler.report import Report
from warpwise.profiler.units import duration
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import FAINT, INK, MUTED, SERIES
from warpwise.viz.views.roofline import mark, under_roof

_HEIGHT = 230
_ROW = 27
_BARS_LEFT, _BARS_RIGHT, _ROOFLINE_LEFT = 135, 390, 560
_LEAST_INTENSITY, _MOST_INTENSITY = 1e-2, 1e4  # a kernel beyond these is drawn at the edge


def draw_profile(report: Report) -> Drawing:
    title = (
        f"{report.name}: limited by {report.limit}, about {duration(report.seconds)} on an H100 (an estimate)"
    )
    page = Page(title, f"It moves {text.place_on_roofline(report)}.")
    top = page.y + 34
    page.text(MARGIN, top - 18, "The time that each part of the card would need by itself", 9.5, align="left")
    page.text(_ROOFLINE_LEFT, top - 18, "Roofline: the most that the card can do", 9.5, align="left")
    _bars(page, report, top)
    _roofline(page, report, top)
    page.y = top + _HEIGHT + 44
    return page.finish()


def _bars(page: Page, report: Report, top: float) -> None:
    longest = max(report.demands.values())
    for row, (name, seconds) in enumerate(report.demands.items()):
        y, length = top + (row + 0.5) * _ROW, (_BARS_RIGHT - _BARS_LEFT) * seconds / longest
        colour = FAINT if row else SERIES[0]
        page.text(_BARS_LEFT - 8, y, name, 9.5, align="right", font="plain" if row else "bold")
        page.box(_BARS_LEFT, y - 9, length, 18, colour, colour)
        page.text(_BARS_LEFT + length + 6, y, duration(seconds), 9, MUTED if row else INK, "left")


def _roofline(page: Page, report: Report, top: float) -> None:
    roofline = report.roofline
    moved = max(roofline.dram_bytes, 1)
    intensity = min(max(roofline.flops / moved, _LEAST_INTENSITY), _MOST_INTENSITY)
    # With too little arithmetic to be on the chart, it is drawn as far below the roof as it really is.
    teraflops = max(roofline.flops, intensity * moved if intensity < 1 else 0) / report.seconds / 1e12
    frame = _ROOFLINE_LEFT, top, RIGHT - _ROOFLINE_LEFT, _HEIGHT
    axes = under_roof(page, frame, (H100.dram_bytes, roofline.peak_flops), [intensity], [teraflops])
    x, y = axes.x_of(intensity), axes.y_of(teraflops)
    mark(page, x, y, 0)
    is_right = x > (_ROOFLINE_LEFT + RIGHT) / 2
    y += -9 if y > top + _HEIGHT - 20 else 9  # clear of the axis, and else of the roof
    label = "this kernel"
    if roofline.flops / moved < _LEAST_INTENSITY:
        label += ", which is off the chart to the left"
    page.text(x + (-12 if is_right else 12), y, label, 9, SERIES[0], "right" if is_right else "left")
    page.text(RIGHT - 8, axes.y_of(roofline.peak_flops / 1e12) + 12, roofline.kind, 9, MUTED, "right")
