"""What the two pictures of time share: its axis, the stages' colours, and the bars of what is in flight."""

import bisect
from dataclasses import dataclass

from warpwise.analysis.schedule import Event, Flight, Schedule
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import ALARM, FAINT, IDLE, MUTED, bands
from warpwise.viz.painter.text import text_width

LEFT = 124
SIZE = 7.5
MOST_STAGES = 12
MOST_ROWS = 6  # of bars, for one engine
CAUTION = "This is one legal order, not a timing: a bar's length is not a duration."
_GAP, _AROUND = 2, 8  # below each bar, and around all of an engine's


@dataclass(frozen=True)
class Band:
    """A stretch of the moments at which something happens. Each gets the same width."""

    times: list[tuple[int, int]]
    shown: range
    pitch: float
    left: float = LEFT

    def moment(self, event: Event) -> int:
        return bisect.bisect_left(self.times, event.time)

    def x(self, moment: float) -> float:
        """Of its middle. Anything outside the band is at the nearer edge."""
        return self.left + self.pitch * min(max(moment - self.shown.start + 0.5, 0), len(self.shown))

    def extent(self, flight: Flight) -> tuple[int, int]:
        return self.moment(flight.start), self.moment(flight.end) if flight.end else len(self.times)


def colour_of(schedule: Schedule, stage: int | None, otherwise: Colour = IDLE) -> Colour:
    return otherwise if stage is None else tuple(bands(max(schedule.stages, 2))[stage])


def stage_keys(schedule: Schedule) -> dict[str, Colour]:
    keys = {
        f"stage {stage}": colour_of(schedule, stage) for stage in range(min(schedule.stages, MOST_STAGES))
    }
    return keys | {"no stage" if keys else "work": IDLE}


def rows_of(bands: list[Band], flights: list[Flight]) -> list[list[Flight]]:
    """Those that show in the bands. Each goes in the first row that is free when it starts."""
    rows: list[list[Flight]] = []
    for flight in flights:
        start, end = bands[0].extent(flight)
        if any(end >= band.shown.start and start < band.shown.stop for band in bands):
            free = next((row for row in rows if bands[0].extent(row[-1])[1] < start), None)
            if free is None:
                rows.append([flight])
            else:
                free.append(flight)
    kept = sorted(rows, key=lambda row: not any(flight.start.at_fault for flight in row))[:MOST_ROWS]
    return [row for row in rows if row in kept]


def height_of_bars(rows: int, thickness: float) -> float:
    return rows * (thickness + _GAP) + _AROUND if rows else 0


def draw_bars(
    page: Page, schedule: Schedule, bands: list[Band], title: str, flights: list[Flight], thickness: float
) -> None:
    """The bands stand side by side."""
    rows = rows_of(bands, flights)
    if not rows:
        return
    for band in bands:
        for number, row in enumerate(rows):
            for flight in row:
                _draw_bar(page, schedule, band, flight, page.y + 5 + number * (thickness + _GAP), thickness)
    height = height_of_bars(len(rows), thickness)
    page.text(MARGIN, page.y + height / 2, title, 8.5, MUTED, "left")
    end_row(page, height)


def end_row(page: Page, height: float) -> None:
    page.y += height
    page.line([(MARGIN, page.y), (RIGHT, page.y)], FAINT, 0.5)


def _draw_bar(page: Page, schedule: Schedule, band: Band, flight: Flight, y: float, thickness: float) -> None:
    start, end = band.extent(flight)
    if end < band.shown.start or start >= band.shown.stop:
        return
    left, right, stage = band.x(start - 0.4), band.x(end + 0.4), flight.start.stage
    page.box(left, y, right - left, thickness, colour_of(schedule, stage), MUTED)
    if flight.start.at_fault:
        page.frame(left, y, right - left, thickness, ALARM, 2.2)
    long, short = (flight.start.instruction, "") if stage is None else (f"stage {stage}", str(stage))
    if not flight.end:
        long += ": still in flight at the end"
    fitting = (text for text in (long, short) if text_width(text, SIZE) + 6 < right - left)
    page.text((left + right) / 2, y + thickness / 2 + 0.5, next(fitting, ""), SIZE)
