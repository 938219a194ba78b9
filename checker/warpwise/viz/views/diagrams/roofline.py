"""The course's own kernels, as timed on an H100, under its ceilings."""

import json
from typing import NamedTuple

from warpwise.course.catalog import shipped_root
from warpwise.course.records import speed_record
from warpwise.hardware import H100, H100_FLOAT32_FLOPS
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, GLOBAL, TENSOR_CORES, Rect, key, require
from warpwise.viz.painter.page import RIGHT, Page
from warpwise.viz.painter.palette import INK, MUTED
from warpwise.viz.views.roofline import Axes, under_roof

_LEFT, _HEIGHT, _DOT = 80, 470, 9
_LAST_OF_CHAPTER_4 = 28
_RIDGE = H100_FLOAT32_FLOPS / H100.dram_bytes


class Kernel(NamedTuple):
    name: str
    intensity: float
    teraflops: float


def draw(tensor_cores: bool = False) -> Drawing:
    """With `tensor_cores`, it has their ceiling too, and the kernels of the later chapters."""
    require("tensor_cores", tensor_cores, (False, True))
    kernels, peak = _kernels(tensor_cores), H100.wgmma_flops if tensor_cores else H100_FLOAT32_FLOPS
    page = Page(
        "No kernel can rise above the roof",
        "Both axes are logarithmic: each line of the grid is ten times more.",
    )
    frame = Rect(_LEFT, page.y + 10, RIGHT - _LEFT, _HEIGHT)
    intensities, teraflops = [each.intensity for each in kernels], [each.teraflops for each in kernels]
    axes = under_roof(page, frame, (H100.dram_bytes, peak), intensities, [*teraflops, 1.5 * peak / 1e12])
    _name_roof(page, axes, tensor_cores)
    _draw_kernels(page, axes, kernels)
    page.y = frame.bottom + 40
    colours = {"at best memory-bound": GLOBAL, "at best compute-bound": CORES}
    if tensor_cores:
        colours["on tensor cores"] = TENSOR_CORES
    key(
        page, colours, "A kernel's bytes are the fewest that its job needs: each input and each output, once."
    )
    return page.finish()


def _kernels(with_later_chapters: bool) -> list[Kernel]:
    product = speed_record(shipped_root())["register_tiles"]
    kernels = [
        Kernel(f"product: {label}", product.flops / product.nbytes, product.flops / seconds / 1e12)
        for label, seconds in product.seconds.items()
    ]
    timed = json.loads((shipped_root() / "benchmarks/records/bench.json").read_bytes())["results"]
    for puzzle, each in {each["puzzle"]: each for each in reversed(timed)}.items():  # the first size of each
        if each["flops"] and (with_later_chapters or puzzle <= _LAST_OF_CHAPTER_4):
            rate = each["flops"] / each["seconds"] / 1e12
            kernels.append(Kernel(f"{puzzle} {each['name']}", each["flops"] / each["bytes"], rate))
    return kernels


def _name_roof(page: Page, axes: Axes, with_tensor_cores: bool) -> None:
    slope = f"the slope: DRAM's {H100.dram_bytes / 1e9:,.0f} GB in a second"
    page.text(axes.x_of(3) - 14, axes.y_of(3 * H100.dram_bytes / 1e12) - 8, slope, 9, MUTED, "right")
    x, y = axes.x_of(_RIDGE), axes.y_of(H100_FLOAT32_FLOPS / 1e12)
    flat = f"the float32 cores' {H100_FLOAT32_FLOPS / 1e12:.0f} TFLOP/s"
    page.text(axes.x_of(1e4), y - 11, flat, 9, MUTED, "right")
    if with_tensor_cores:
        page.line([(x, y), (axes.x_of(1e4), y)], MUTED, 1.5)
        highest = f"the tensor cores' {H100.wgmma_flops / 1e12:.0f} TFLOP/s"
        page.text(
            axes.x_of(H100.wgmma_flops / H100.dram_bytes),
            axes.y_of(H100.wgmma_flops / 1e12) - 11,
            highest,
            9,
            MUTED,
        )
    else:
        page.text(x, y - 11, f"the ridge, at {_RIDGE:.0f}", 9, MUTED)


def _draw_kernels(page: Page, axes: Axes, kernels: list[Kernel]) -> None:
    """Each label goes on the side that has room, and clear of the roof."""
    rightmost = max(kernel.intensity for kernel in kernels)
    for kernel in kernels:
        x, y = axes.x_of(kernel.intensity), axes.y_of(kernel.teraflops)
        on_tensor_cores = kernel.teraflops > H100_FLOAT32_FLOPS / 1e12
        colour = TENSOR_CORES if on_tensor_cores else CORES if kernel.intensity > _RIDGE else GLOBAL
        page.box(x - _DOT / 2, y - _DOT / 2, _DOT, _DOT, colour, INK)
        y += 4
        if kernel.intensity > _RIDGE and not (on_tensor_cores and kernel.intensity == rightmost):
            page.text(x - _DOT, y, kernel.name, 8.5, align="right")
        else:
            page.text(x + _DOT, y, kernel.name, 8.5, align="left")
