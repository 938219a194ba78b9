"""A profile as text: what limits the kernel, on which lines, and about how long it takes."""

import math
import textwrap
from itertools import zip_longest
from pathlib import PurePath

from warpwise.diagnostics.text import WIDTH, paragraph
from warpwise.diagnostics.wording import plural
from warpwise.hardware import H100, H100_MULTIPROCESSORS
from warpwise.profiler.report import Line, Report
from warpwise.profiler.units import duration, percent, size

_MOST_LINES = 12
_LEAST_SHARE = 0.01
_BAR = 16
_CHART_ROWS, _CHART_COLUMNS = 6, 28
_DECADES = -2, 3  # of operations for each byte, across the roofline


def describe(report: Report, with_charts: bool = True) -> str:
    parts = [
        f"Profile of {report.name} on {report.occupancy.geometry}",
        *(paragraph(f"Warning: {warning}") for warning in report.warnings),
        "\n".join(map(paragraph, (f"Limited by {report.limit}: {report.why}", advice(report)))),
        _listing(report.lines),
        paragraph(_occupancy(report)),
        paragraph(estimate(report)),
        _charts(report) if with_charts else "",
        paragraph(method(report)),
    ]
    return "\n\n".join(filter(None, parts))


def advice(report: Report) -> str:
    return f"{report.cure} See puzzle {report.puzzle}."


def estimate(report: Report) -> str:
    kind = "Rough estimate" if report.not_compiled else "Estimate"
    return f"{kind} for an H100: {duration(report.seconds)}. {error_of(report)}"


def error_of(report: Report) -> str:
    median, within_two = report.accuracy
    return f"Half of such estimates are within {median:g}× of the real time, and {within_two:.0%} within 2×."


def method(report: Report) -> str:
    blocks, sentences = report.occupancy.geometry.blocks, []
    if report.sampled_blocks < blocks:
        sentences.append(f"Extrapolated from a sample of {report.sampled_blocks:,} of the {blocks:,} blocks")
    if loops := sorted({site.line for site in report.shortened_loops}):
        which = (
            f"the loop on line {loops[0]}"
            if len(loops) == 1
            else f"the loops on lines {', '.join(map(str, loops))}"
        )
        sentences = [f"{sentences[0]}, and" if sentences else "Extrapolated", f"from a part of {which}"]
    text = " ".join(sentences) + "." if sentences else "Every thread was simulated."
    if report.not_compiled:
        text += f" The instructions are only guessed from the source: {report.not_compiled}."
    return f"{text} A profile checks neither results nor races. docs/profiling.md explains its words."


def place_on_roofline(report: Report) -> str:
    roofline, seconds = report.roofline, report.seconds
    speed = percent(roofline.dram_bytes / seconds / H100.dram_bytes)
    moved = f"{size(roofline.dram_bytes)} to and from DRAM, at {speed} of its speed"
    if not roofline.flops:
        return f"{moved}, and does no floating-point arithmetic"
    reached = percent(roofline.flops / seconds / roofline.peak_flops)
    return f"{moved}, and reaches {reached} of the peak for {roofline.kind}"


def _listing(lines: tuple[Line, ...]) -> str:
    """A long kernel shows only the lines that cost most."""
    costliest = sorted(lines, key=lambda line: line.share, reverse=True)[:_MOST_LINES]
    shown = [line for line in lines if line in costliest and (line.share >= _LEAST_SHARE or line.waste)]
    texts = textwrap.dedent("\n".join(line.text.expandtabs(4) for line in shown)).split("\n")
    several_files = len({line.site.file for line in shown}) > 1
    rows, file = ["  share  line"], None
    for line, text in zip(shown, texts, strict=False):
        if several_files and line.site.file != file:
            rows.append(f"  in {PurePath(line.site.file).name}")
        file = line.site.file
        row = f"{line.share:7.0%} {line.line:5} │ {text}"
        rows.append(row if len(row) <= WIDTH else row[: WIDTH - 1] + "…")
        gutter = f"{'':13} │ {' ' * min(len(text) - len(text.lstrip()), 16)}"
        for note in line.waste:
            rows += textwrap.wrap(note, WIDTH, initial_indent=f"{gutter}↑ ", subsequent_indent=f"{gutter}  ")
    if (rest := 1 - sum(line.share for line in shown)) >= 2 * _LEAST_SHARE:
        rows.append(f"{rest:7.0%} {'':5} │ (all other lines)")
    return "\n".join(rows) if shown else ""


def _occupancy(report: Report) -> str:
    occupancy = report.occupancy
    blocks = occupancy.geometry.blocks
    warps = plural(occupancy.warps_at_once, "warp")
    held = f"an SM holds {plural(occupancy.blocks_at_once, 'block')}, or {warps}"
    caps = {None: "", "grid": ", since the grid has no more", "block size": ", capped by the size of a block"}
    text = (
        f"Occupancy {occupancy.share:.0%}: {held}{caps.get(occupancy.cap, f', capped by {occupancy.cap}')}."
    )
    if occupancy.registers:
        memory = f"{occupancy.stack_bytes:,} bytes in local memory" if report.spills else "no spills"
        text += f" A thread has {occupancy.registers} registers and {memory}."
    if occupancy.shared_bytes:
        text += f" A block has {occupancy.shared_bytes:,} bytes of shared memory."
    if blocks < H100_MULTIPROCESSORS:
        return f"{text} {H100_MULTIPROCESSORS - blocks} of the {H100_MULTIPROCESSORS} SMs get no block."
    if occupancy.waves == 1:
        return f"{text} All the blocks run at once."
    waves = f"{occupancy.waves:,} waves of {occupancy.resident:,}"
    return f"{text} The blocks run in {waves}, and the last is {occupancy.last_wave:.0%} full."


def _charts(report: Report) -> str:
    """The parts of the card on the left, and the roofline on the right."""
    demands = list(report.demands.items())[:_CHART_ROWS]
    longest = demands[0][1]
    bars = [
        f"{name:15}{'█' * round(_BAR * seconds / longest):{_BAR}} {duration(seconds):>7}"
        for name, seconds in demands
    ]
    left = ["Each part of the card, by itself", *bars]
    right = ["Roofline, with this kernel at ●", *_roofline(report)]
    rows = [f"  {bar:48}{row}".rstrip() for bar, row in zip_longest(left, right, fillvalue="")]
    return "\n".join([*rows, paragraph(f"It moves {place_on_roofline(report)}.")])


def _roofline(report: Report) -> list[str]:
    """Both axes are logarithmic. A kernel that lies outside is drawn at the edge."""
    roofline, (first, last) = report.roofline, _DECADES
    lowest = 10**first * H100.dram_bytes

    def row_of(rate: float) -> int:
        height = math.log(max(rate, lowest) / lowest) / math.log(roofline.peak_flops / lowest)
        return round((_CHART_ROWS - 2) * (1 - min(height, 1)))

    cells = [[" "] * _CHART_COLUMNS for _ in range(_CHART_ROWS - 1)]
    for column in range(_CHART_COLUMNS):
        rate = 10 ** (first + (last - first) * column / (_CHART_COLUMNS - 1)) * H100.dram_bytes
        cells[row_of(rate)][column] = "·" if rate < roofline.peak_flops else "─"
    intensity = min(max(roofline.flops / max(roofline.dram_bytes, 1), 10**first), 10**last)
    column = round((math.log10(intensity) - first) / (last - first) * (_CHART_COLUMNS - 1))
    rate, roof = roofline.flops / report.seconds, min(intensity * H100.dram_bytes, roofline.peak_flops)
    is_well_below = max(rate, roofline.dram_bytes / report.seconds * intensity) < 0.7 * roof
    cells[min(max(row_of(rate), row_of(roof) + is_well_below), _CHART_ROWS - 2)][column] = "●"
    labels = [f"{roofline.peak_flops / 1e12:.0f} TFLOP/s", *[""] * (_CHART_ROWS - 3), f"{lowest / 1e12:.2f}"]
    rows = [f"{label:>11} │{''.join(row)}" for label, row in zip(labels, cells, strict=True)]
    return [*rows, f"{'':12}{10**first:g}{'operations a byte':^{_CHART_COLUMNS - 7}}{10**last:,}"]
