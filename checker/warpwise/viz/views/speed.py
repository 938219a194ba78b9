"""Ways to do one job, each with a bar for its estimate and a bar for its time on a card."""

from collections.abc import Sequence
from dataclasses import dataclass

from warpwise.diagnostics.text import paragraph
from warpwise.profiler.report import Limit
from warpwise.viz.painter import machine
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import FAINT, INK, MUTED

_BARS_LEFT, _BARS_ROOM = 470, 310
_BAR, _ROW = 20, 68
_THINNEST = 1.5  # so that a bar thousands of times shorter than the longest can still be seen
_SAME = 1.05  # Times that are closer than this count as alike.
_PARTS: dict[Limit, Colour] = {
    "memory bandwidth": machine.GLOBAL,
    "L2 traffic": machine.CACHE,
    "contended atomics": machine.CACHE,
    "L1 traffic": machine.SHARED,
    "bank conflicts": machine.SHARED,
    "instruction issue": machine.CORES,
    "float64": machine.CORES,
    "tensor cores": machine.TENSOR_CORES,
    "latency": machine.WAITING,
    "too few blocks": machine.WAITING,
    "launch overhead": machine.CONTROL,
}
_RECORDED: Colour = (0.36, 0.38, 0.46)


@dataclass(frozen=True)
class Row:
    label: str
    estimate: float
    recorded: float | None  # A student's answer has not been timed.
    limit: Limit
    limit_in_words: str
    count: str


@dataclass(frozen=True)
class Race:
    """All that the picture says."""

    work: str
    rows: Sequence[Row]
    card: str | None  # None until the comparison has been timed
    notes: Sequence[str]

    @property
    def title(self) -> str:
        """How far apart the card found the best way and the worst to be."""
        times = {row.label.partition(" (")[0]: row.recorded for row in self.rows if row.recorded}
        if not times:
            return "Estimates alone: this has not been timed on a card"
        best, worst = min(times, key=times.__getitem__), max(times, key=times.__getitem__)
        if times[worst] / times[best] < _SAME:
            return "Each way is about as fast as the others"
        return f"`{best}` is {_times(times[worst] / times[best])} as fast as `{worst}`"

    @property
    def sources(self) -> str:
        timed = f" The card is an {self.card}." if self.card else ""
        return f"The estimates are for an H100.{timed}"

    def estimate_in_words(self, row: Row) -> str:
        return _beside(row.estimate, self.rows[0].estimate, is_first=row is self.rows[0])

    def record_in_words(self, row: Row) -> str:
        if not row.recorded:
            return "not timed on a card"
        return _beside(row.recorded, self.rows[0].recorded, is_first=row is self.rows[0])

    def text(self) -> str:
        parts = [f"{self.work}\n{self.title}"]
        for row in self.rows:
            why = "; ".join(filter(None, [f"limited by {row.limit_in_words}", row.count]))
            times = f"estimate     {self.estimate_in_words(row)}", f"on the card  {self.record_in_words(row)}"
            parts.append("\n    ".join([f"  {row.label}", why, *times]))
        return "\n\n".join([*parts, *map(paragraph, [self.sources, *self.notes])])


def draw_race(race: Race) -> Drawing:
    page = Page(race.title, race.work)
    page.description += " " + " ".join(f"{row.label}: {race.record_in_words(row)}." for row in race.rows)
    longest = max(max(row.estimate, row.recorded or 0) for row in race.rows)
    page.y += 6
    for row in race.rows:
        top = page.y
        page.line([(MARGIN, top), (RIGHT, top)], FAINT, 0.6)
        page.text(MARGIN, top + 17, row.label, 10, align="left", font="bold")
        page.box(MARGIN, top + 31, 10, 10, _PARTS[row.limit], MUTED)
        page.text(MARGIN + 16, top + 36, f"limited by {row.limit_in_words}", 8.5, align="left")
        page.text(MARGIN + 16, top + 52, row.count, 8.5, MUTED, "left")
        estimate, recorded = row.estimate / longest, (row.recorded or 0) / longest
        _bar(page, top + 12, "estimate", estimate, _PARTS[row.limit], race.estimate_in_words(row))
        _bar(page, top + 16 + _BAR, "on the card", recorded, _RECORDED, race.record_in_words(row))
        page.y += _ROW
    page.line([(MARGIN, page.y), (RIGHT, page.y)], FAINT, 0.6)
    machine.key(page, {}, f"Shorter is faster. An estimate has the colour of its limit. {race.sources}")
    for note in race.notes:
        page.paragraph(note, 9.5)
    return page.finish()


def _bar(page: Page, top: float, name: str, share: float, colour: Colour, words: str) -> None:
    rect = machine.Rect(_BARS_LEFT, top, max(share * _BARS_ROOM, _THINNEST) if share else 0, _BAR)
    machine.caption(page, rect, name)
    if share:
        page.box(*rect, colour, MUTED)
    page.text(rect.right + 8, rect.at(0, 0.5)[1], words, 9.5, INK if share else MUTED, "left")


def _beside(seconds: float, first: float | None, is_first: bool) -> str:
    if is_first or not first:
        return _milliseconds(seconds)
    if first / seconds >= _SAME:
        return f"{_milliseconds(seconds)}, {_times(first / seconds)} as fast"
    if seconds / first >= _SAME:
        return f"{_milliseconds(seconds)}, {_times(seconds / first)} as long"
    return f"{_milliseconds(seconds)}, about the same"


def _times(ratio: float) -> str:
    return f"{_rounded(ratio)}×"


def _milliseconds(seconds: float) -> str:
    """One unit for all, so that the numbers can be compared at a glance."""
    return f"{_rounded(1000 * seconds)} ms"


def _rounded(number: float) -> str:
    return f"{float(f'{number:.2g}'):,g}"
