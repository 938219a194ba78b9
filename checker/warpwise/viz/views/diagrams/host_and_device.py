"""The two computers of a GPU program, and the narrow link between their memories."""

from warpwise.hardware import H100, H100_HOST_LINK, H100_MEMORY, H100_MULTIPROCESSORS
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.machine import CORES, GLOBAL, Rect, enclosure, key, link, part
from warpwise.viz.painter.page import MARGIN, RIGHT, Page

_HEIGHT, _PART = 250, 64
_SMS_DRAWN = 4


def draw() -> Drawing:
    page = Page("The host and the device each have their own memory", "A kernel can reach only the device's.")
    top = page.y + 10
    host = enclosure(page, Rect(MARGIN, top, 250, _HEIGHT), "The host: your computer")
    device = enclosure(page, Rect(480, top, RIGHT - 480, _HEIGHT), "The device: the GPU card")
    cpu, sms = (room._replace(height=_PART) for room in (host, device))
    ram, memory = (room._replace(top=room.bottom - _PART, height=_PART) for room in (host, device))

    part(page, cpu, CORES, "CPU", "runs your Python")
    part(page, ram, GLOBAL, "host memory", "holds NumPy's arrays")
    link(page, cpu.at(0.5, 1), ram.at(0.5, 0), both_ways=True)
    numbers = [*range(_SMS_DRAWN - 2), None, H100_MULTIPROCESSORS - 1]
    for number, sm in zip(numbers, sms.columns(_SMS_DRAWN, gap=8), strict=True):
        if number is None:
            page.text(*sm.at(0.5, 0.5), "· · ·", 14)
        else:
            part(page, sm, CORES, f"SM {number}", "runs threads")
    part(
        page,
        memory,
        GLOBAL,
        f"global memory, {round(H100_MEMORY / 2**30, -1):.0f} GB",
        "holds a kernel's arrays",
    )
    inside = "3. The threads read and write", f"{H100.dram_bytes / 1e9:,.0f} GB in a second"
    link(page, sms.at(0.38, 1), memory.at(0.38, 0), *inside, both_ways=True)

    link(page, ram.at(1, 0.3), memory.at(0, 0.3), "1. Copy the inputs in")
    link(page, cpu.at(1, 0.5), sms.at(0, 0.5), "2. Launch the kernel")
    link(page, memory.at(0, 0.85), ram.at(1, 0.85), "4. Copy the results back")
    page.y = top + _HEIGHT
    remark = f"The link between the two carries at most {H100_HOST_LINK / 1e9:.0f} GB in a second, "
    remark += f"{H100.dram_bytes / H100_HOST_LINK:.0f} times less. The figures are an H100's."
    key(page, {}, remark)
    return page.finish()
