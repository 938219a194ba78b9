"""The goal of a pipeline: what is under way together, but not the waits and barriers that see to it."""

from warpwise.analysis.schedule import Event, Flight, Role, Schedule
from warpwise.staging.actions import ENGINES, Action
from warpwise.viz.painter.legend import swatches
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import INK, MUTED
from warpwise.viz.painter.text import shortened, text_width
from warpwise.viz.views.runs.bars import CAUTION, LEFT, SIZE, Band, colour_of, draw_bars, end_row, stage_keys
from warpwise.viz.views.runs.scene import Scene

MOST_MOMENTS = 64
MOST_ROLES = 3
_BAR, _WIDEST, _LONGEST = 19, 80, 16


def draw_overlaps(page: Page, scene: Scene, schedule: Schedule) -> None:
    # Those that only fetch come first, so that the data moves down the page.
    roles = sorted(schedule.roles[:MOST_ROLES], key=lambda role: any(each.is_work for each in role.events))
    stretches = {role: _stretches_of_work(role) for role in roles}
    flights = [flight for role in roles for flight in schedule.flights_of(role)]
    spans = flights + [each for role in roles for each in stretches[role]]
    times = sorted({event.time for each in spans for event in (each.start, each.end) if event})
    if not times:
        page.paragraph(f"No data moves in {scene.block_name}.")
        return
    shown = range(len(times))[:MOST_MOMENTS]
    band = Band(times, shown, min((RIGHT - LEFT) / len(shown), _WIDEST))
    page.paragraph(f"Time runs to the right, in {scene.block_name}. {CAUTION}")
    for role in roles:
        page.y += 8
        page.line([(MARGIN, page.y), (RIGHT, page.y)], INK, 1)
        page.text(MARGIN, page.y + 11, role.name, 8.5, align="left", font="bold")
        page.y += 18
        for engine in ENGINES:
            own = [flight for flight in schedule.flights_of(role) if flight.start.engine is engine]
            draw_bars(page, schedule, [band], engine.title, own, _BAR)
        _draw_work(page, schedule, band, stretches[role])
    page.y += 14
    swatches(page, MARGIN, stage_keys(schedule))
    remark = (
        "A bar is a copy or a product in flight, or the threads' own work. A stage is the shared memory that "
    )
    remark += "one batch of copies fills. The waits and barriers that keep this order are for you to place."
    if len(shown) < len(times):
        remark += " The rest of the run is left out."
    page.paragraph(remark, 8.5, MUTED)


def _stretches_of_work(role: Role) -> list[Flight]:
    """Work on one stage is one stretch, with the products of what was loaded from it."""
    stretches: list[Flight] = []
    for event in (each for each in role.events if each.is_work):
        if stretches and _goes_on_from(stretches[-1].start, event):
            stretches[-1].end = event
        else:
            stretches.append(Flight(event, event))
    return stretches


def _goes_on_from(first: Event, event: Event) -> bool:
    if first.stage is None:
        return False
    return event.stage == first.stage or (event.stage is None and event.action is Action.PRODUCT)


def _draw_work(page: Page, schedule: Schedule, band: Band, stretches: list[Flight]) -> None:
    boxes = []
    for stretch in stretches:
        (start, end), stage = band.extent(stretch), stretch.start.stage
        if start in band.shown:
            label = shortened(stretch.start.names[0], _LONGEST) if stage is None else f"stage {stage}"
            left, right = band.x(start - 0.45), band.x(end + 0.45)
            boxes.append((left, right - left, label, stage))
    if not boxes:
        return
    upright = [text_width(label, SIZE) + 10 for _, width, label, _ in boxes if not _fits(label, width)]
    height = max([_BAR, *upright])
    for left, width, label, stage in boxes:
        page.box(left, page.y + 5, width, height, colour_of(schedule, stage), MUTED)
        page.text(left + width / 2, page.y + 5.5 + height / 2, label, SIZE, upward=not _fits(label, width))
    page.text(MARGIN, page.y + 5 + height / 2, "threads' work", 8.5, MUTED, "left")
    end_row(page, height + 10)


def _fits(label: str, width: float) -> bool:
    return text_width(label, SIZE) + 4 < width
