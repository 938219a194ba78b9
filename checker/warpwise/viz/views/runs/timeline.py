"""The picture of a pipeline: a row for each role and for each engine, with time running to the right."""

import bisect
import math

from warpwise.analysis.schedule import Event, Flight, Role, Schedule
from warpwise.diagnostics.wording import span
from warpwise.staging.actions import ENGINES, Action, Engine
from warpwise.viz.painter.legend import swatches
from warpwise.viz.painter.page import MARGIN, RIGHT, Page
from warpwise.viz.painter.palette import ALARM, BLANK, IDLE, INK, MUTED
from warpwise.viz.painter.tables import room_left
from warpwise.viz.painter.text import shortened, text_width
from warpwise.viz.views.runs import bars
from warpwise.viz.views.runs.bars import LEFT, Band
from warpwise.viz.views.runs.overlaps import draw_overlaps
from warpwise.viz.views.runs.scene import Scene

MOST_ACROSS = 54
AFTER_FAULT = 6  # the moments that are drawn from a fault on, if the run has to be cut
_SIZE, _BAR, _LONGEST = 7, 13, 27
_WIDEST, _CUT = 44, 16  # a moment, and the space where some are left out
_KEY_HEIGHT = 80  # of the legend, with the margin below it
_LINE = 18  # the height of a line of the notice of what is left out
_UNHEARD = (
    "In this order, the marked bar happens to end in time. But only the thread that waits for it knows when "
    "it is over, and the other thread is not told. In another order, that one comes too soon."
)


def draw_timeline(page: Page, scene: Scene) -> None:
    schedule = Schedule(scene)
    if not scene.with_lines:
        draw_overlaps(page, scene, schedule)
        return
    roles = [role for role in schedule.roles if role.events]
    if not roles:
        page.paragraph(f"Nothing happens in {scene.block_name}.")
        return
    page.paragraph(f"Time runs to the right, in {scene.block_name}. {bars.CAUTION}")
    if schedule.is_over_unheard:
        page.paragraph(_UNHEARD)
    ranked = _by_interest(scene, schedule, roles)
    for count in range(len(roles), 0, -1):
        kept = [role for role in roles if role in ranked[:count]]
        bands = _bands(scene, kept)
        notice = _notice(bands, ranked[count:])
        room = room_left(page, _KEY_HEIGHT + _LINE * math.ceil(len(notice) / 120))
        if _height(schedule, kept, bands) <= room:
            break
    page.y += 4
    page.line([(MARGIN, page.y), (RIGHT, page.y)], INK, 1)
    top = page.y
    for role in kept:
        _draw_role(page, schedule, bands, role)
    for engine in ENGINES:
        bars.draw_bars(page, schedule, bands, engine.title, _flights(schedule, kept, engine), _BAR)
    for band in bands[1:]:
        for x in band.left - _CUT / 2 - 2, band.left - _CUT / 2 + 2:
            page.line([(x, top), (x, page.y)], MUTED, 1)
    page.y += 4
    page.paragraph(notice, 9)
    _legend(page, scene, schedule, kept)


def _by_interest(scene: Scene, schedule: Schedule, roles: list[Role]) -> list[Role]:
    """The role that is followed, those at fault, and then the first to start each engine."""
    started: set[Engine | None] = set()
    ranks = {}
    for role in sorted(roles, key=lambda role: not _is_at_fault(role)):
        engines = {flight.start.engine for flight in schedule.flights_of(role)}
        is_followed = bool(scene.threads) and scene.team(1).start in role.events[0].threads
        ranks[role] = is_followed, _is_at_fault(role), bool(engines - started)
        started |= engines
    return sorted(roles, key=ranks.__getitem__, reverse=True)


def _is_at_fault(role: Role) -> bool:
    return any(event.at_fault for event in role.events)


def _bands(scene: Scene, roles: list[Role]) -> list[Band]:
    """One stretch of the run, or two if what is at fault lies far apart."""
    events = [event for role in roles for event in role.events]
    times = sorted({event.time for event in events})
    everything = range(len(times))
    stretches = [everything[:MOST_ACROSS]]
    asked = [event for event in events if scene.asked and event.reaches(scene.asked)][:1]
    if blamed := [times.index(event.time) for event in asked or events if asked or event.at_fault]:
        first, last = min(blamed), max(blamed)
        if last + AFTER_FAULT - first <= MOST_ACROSS:
            stretches = [everything[: max(last + AFTER_FAULT, MOST_ACROSS)][-MOST_ACROSS:]]
        else:
            half = MOST_ACROSS // 2 - 1
            early = everything[max(first - AFTER_FAULT, 0) :][:half]
            stretches = [early, everything[early.stop : last + AFTER_FAULT][-half:]]
    pitch = min((RIGHT - LEFT - _CUT * (len(stretches) - 1)) / sum(map(len, stretches)), _WIDEST)
    lefts = LEFT, LEFT + pitch * len(stretches[0]) + _CUT
    return [Band(times, shown, pitch, left) for shown, left in zip(stretches, lefts, strict=False)]


def _notice(bands: list[Band], left_out: list[Role]) -> str:
    """What is not drawn, and how to see it."""
    notices, total = [], len(bands[0].times)
    if sum(len(band.shown) for band in bands) < total:
        shown = " and ".join(span(band.shown.start + 1, band.shown.stop) for band in bands)
        notices.append(f"The run is cut: these are events {shown} of {total:,}.")
        notices.append('To go to where a cell is used, say cell="name[i,j]".')
    if left_out:
        more = f" and {len(left_out) - 1} more" if left_out[1:] else ""
        thread = left_out[0].events[0].threads[0]
        notices.append(f"Left out: {left_out[0].name}{more}, which thread={thread} brings in.")
    return " ".join(notices)


def _flights(schedule: Schedule, roles: list[Role], engine: Engine) -> list[Flight]:
    flights = [each for role in roles for each in schedule.flights_of(role) if each.start.engine is engine]
    return sorted(flights, key=lambda flight: flight.start.time)


def _height(schedule: Schedule, roles: list[Role], bands: list[Band]) -> float:
    rows = (len(bars.rows_of(bands, _flights(schedule, roles, engine))) for engine in ENGINES)
    of_engines = sum(bars.height_of_bars(each, _BAR) for each in rows)
    return of_engines + sum(_box_height(_labels(bands, role)) + 19 for role in roles)


def _legend(page: Page, scene: Scene, schedule: Schedule, roles: list[Role]) -> None:
    keys = bars.stage_keys(schedule)
    if any(map(_is_at_fault, roles)):
        # A deadlock also names lines that are right, such as the last to arrive.
        is_deadlock = scene.finding is not None and scene.finding.kind == "deadlock"
        keys["named above" if is_deadlock else "at fault"] = ALARM
    page.y += 2
    swatches(page, MARGIN, keys)
    labels = [event.label for role in roles for event in role.events]
    multiplies = any(each.action is Action.PRODUCT for each in scene.run.instructions)
    is_wrong = scene.finding is not None and scene.finding.kind == "wrong-result"
    applies = {
        "A thick frame is a wait, and the line before it is the time spent waiting.": True,
        "A bar lasts until the wait that covers it.": schedule.flights,
        "Warps that act alike share a row.": any(role.count > 1 for role in roles),
        "#2 is phase 2.": any("#" in label for label in labels),
        "Small numbers are lines.": True,
        'view="fragments" shows what was multiplied.': multiplies and is_wrong,
        "A stage is what one batch of copies fills.": schedule.stages,
    }
    page.paragraph(" ".join(remark for remark in applies if applies[remark]), 8.5, MUTED)


def _labels(bands: list[Band], role: Role) -> dict[Event, str]:
    shown = (event for event in role.events if any(band.moment(event) in band.shown for band in bands))
    return {event: shortened(event.label, _LONGEST) for event in shown}


def _box_height(labels: dict[Event, str]) -> float:
    return max((text_width(label, _SIZE) for label in labels.values()), default=10) + 8


def _draw_role(page: Page, schedule: Schedule, bands: list[Band], role: Role) -> None:
    labels = _labels(bands, role)
    top, height = page.y + 5, _box_height(labels)
    middle = top + height / 2
    page.text(MARGIN, middle, role.name, 8.5, align="left", font="bold")
    for band in bands:
        _draw_waiting(page, band, role, middle)
        width = min(band.pitch - 3, 20)
        for event in (each for each in labels if band.moment(each) in band.shown):
            x = band.x(band.moment(event))
            box = x - width / 2, top, width, height
            page.box(*box, bars.colour_of(schedule, event.stage, BLANK if event.is_wait else IDLE))
            if event.at_fault:
                page.frame(*box, ALARM, 2.2)
            elif event.is_wait:
                page.frame(*box, INK, 1)
            page.text(x + 0.5, middle, labels[event], _SIZE, upward=True)
            line = str(event.op.site.line)
            size = 6 if text_width(line, 6) < band.pitch - 1 else 5.2
            page.text(x, top + height + 8, line, size, ALARM if event.at_fault else MUTED)
    bars.end_row(page, height + 19)


def _draw_waiting(page: Page, band: Band, role: Role, y: float) -> None:
    """A line before each wait, for the time spent there."""
    free_from = 0
    for event in role.events:
        since = max(free_from, bisect.bisect_right(band.times, event.began, key=lambda time: time[0]))
        free_from = band.moment(event) + 1
        start, end = band.x(since - 0.5), band.x(band.moment(event) - 0.4)
        if event.is_wait and since < band.moment(event) and start < end:
            page.line([(start, y), (end, y)], ALARM if event.is_stuck and event.at_fault else MUTED, 1.2)
