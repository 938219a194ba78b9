"""The picture of a host function's call: its copies and launches on a timeline, and then as a list."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from warpwise.analysis.programs import earliest_steps, stretches
from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.wording import noun_for, plural, span
from warpwise.host.journal import Copy, Launch, Operation
from warpwise.host.ordering import LEGACY
from warpwise.profiler.units import size
from warpwise.puzzle.host_trial import HostTrial
from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import CACHE, COPY_ENGINE, CORES, GLOBAL, Rect, Timeline, key
from warpwise.viz.painter.page import MARGIN, RIGHT, SCREEN_HEIGHT, Page
from warpwise.viz.painter.palette import ALARM, INK, MUTED
from warpwise.viz.painter.text import shortened, text_width
from warpwise.viz.views.sm_loads import draw_sm_loads

_COLOURS: dict[str, Colour] = {
    "copy to the device": GLOBAL,
    "launch": CORES,
    "copy on the device": CACHE,
    "copy to the host": COPY_ENGINE,
}
_MOST_STEPS, _FEWEST_STEPS, _MOST_STREAMS, _MOST_PLACED = 30, 6, 6, 300
_MOST_SMS = 8  # A case has so few when it is about how they share the work.
_LINE, _SIZE = 17, 8.5
_KEY_HEIGHT, _FOR_ARROWS = 80, 12
_READABLE = 64  # elements
_COLUMNS = 38, 110, 350, 650  # where the number, what it is, its size and its line begin


@dataclass(frozen=True)
class _Item:
    operation: Operation
    kind: str  # which is also the engine that does it
    number: str  # of a launch
    label: str  # for its bar
    what: str
    amount: str
    awaited: Operation | None = None  # in another stream, through an event

    @property
    def key(self) -> object:
        return self.kind, self.operation.site, self.what, self.amount


def draw_program(
    trial: HostTrial,
    title: str,
    finding: Finding | None = None,
    with_lines: bool = True,
    saved_with: Mapping[str, str] | None = None,
) -> Drawing:
    """A goal has no lines, since it tells nothing of the solution's source.

    One that is saved in a handout has other names for its kernels too, and no launch of it can be opened.
    """
    awaited = trial.journal.awaited_through_events()
    items = [
        replace(_item(trial, each, saved_with or {}), awaited=awaited.get(each))
        for each in trial.journal.operations
    ]
    launches = len(trial.journal.launches)
    page = Page(
        title, f"{trial.case.describe()} · launches: {launches:,} · copies: {len(items) - launches:,}"
    )
    if finding:
        page.paragraph(f"✗ {replace(finding, explanation='').message}", 10, ALARM)
    if not items:
        page.paragraph("The function gave the device nothing to do.", 10)
        return page.finish()
    marked = _at_fault(items, finding)
    _timeline(page, items, marked)
    _list(page, items, marked, with_lines)
    if trial.multiprocessors <= _MOST_SMS and launches:
        draw_sm_loads(page, trial.journal.launches, trial.multiprocessors)
    remark = (
        "Each bar of a stream takes one step, whatever its real time. Bars above one another can run at once."
    )
    if awaited:
        remark += " An arrow is a wait for an event."
    if launches and saved_with is None:
        chosen = next((item.number for item in marked if item.number), "1")
        remark += f" To see a launch's threads, add launch={chosen} to `show`"
        is_small = all(array.size <= _READABLE for array in trial.case.arrays.values())
        remark += "." if finding or is_small else ", and case=1 for arrays that are small enough to read."
    used = {kind: colour for kind, colour in _COLOURS.items() if any(item.kind == kind for item in items)}
    key(page, used, remark + (" A thick frame marks what the message points at." if marked else ""))
    return page.finish()


def _item(trial: HostTrial, operation: Operation, names: Mapping[str, str]) -> _Item:
    if isinstance(operation, Launch):
        number, kernel = str(operation.number), names.get(operation.name, operation.name)
        return _Item(operation, "launch", number, f"{number} {kernel}", kernel, str(operation.geometry))
    assert isinstance(operation, Copy)
    name = _name_of(trial, operation)
    nbytes = len(operation.data)
    amount = plural(nbytes, "byte") if nbytes < 10_000 else size(nbytes)
    details = [
        amount,
        "pinned" if operation.is_pinned else "",
        "" if operation.is_asked_for else "by the launch",
    ]
    what = f"copy {name} {operation.direction}" if name else f"copy {operation.direction}"
    return _Item(
        operation,
        f"copy {operation.direction}",
        "",
        name.strip("`") or amount,
        what,
        ", ".join(filter(None, details)),
    )


def _name_of(trial: HostTrial, copy: Copy) -> str:
    """A copy knows only its bytes, so this is the input or the result that has those."""
    if copy.direction == "to the device":
        name = trial.input_in(copy)
        if name:
            return f"`{name}`"
        return "" if copy.data.any() else "zeros"
    if copy.direction == "on the device":
        return ""
    returned = trial.called.result if isinstance(trial.called.result, tuple) else [trial.called.result]
    for name, array in zip(trial.expected, returned, strict=False):
        if isinstance(array, np.ndarray) and copy.data.tobytes() in array.tobytes():
            return f"`{name}`"
    return ""


def _at_fault(items: list[_Item], finding: Finding | None) -> list[_Item]:
    """A call stops at its fault, so on each line that is named the last operation is the one."""
    if finding is None:
        return []
    sites, last = {remark.site for remark in finding.remarks}, items[-1].operation
    named = [item for item in items if item.operation.site in sites]
    if finding.kind == "rule":
        return named
    if finding.kind == "race" and (beside := [item for item in named if item.operation.may_overlap(last)]):
        named = [*beside, *(item for item in named if item.operation is last)]
    if finding.kind != "race":  # A launch's line may also copy its arguments in.
        named = [item for item in named if item.kind != "copy to the device"]
    if finding.kind == "wrong-result" and finding.cell:  # One line may copy several results back.
        named += [item for item in named if item.label == finding.cell.array]
    return list({(item.operation.site, item.kind): item for item in named}.values())


def _timeline(page: Page, items: list[_Item], marked: list[_Item]) -> None:
    placed = items[:_MOST_PLACED]
    steps = earliest_steps([item.operation for item in placed], [item.kind for item in placed])
    streams = list(dict.fromkeys(item.operation.work.stream for item in placed))
    others = [stream for stream in streams if stream != LEGACY]
    shown = [
        (item, step)
        for item, step in zip(placed, steps, strict=True)
        if step < _MOST_STEPS and item.operation.work.stream in streams[:_MOST_STREAMS]
    ]
    page.y += 10
    timeline = Timeline(page, max(max(step for _, step in shown) + 1, _FEWEST_STEPS), left=115, row_height=22)
    has_room = all(
        text_width(item.label, 8) + 4 < timeline.x(1) - timeline.x(0) for item, _ in shown if item.number
    )
    awaiting = [item for item, _ in shown if item.awaited]
    places: dict[Operation, Rect] = {}
    for stream in streams[:_MOST_STREAMS]:
        own = [(item, step) for item, step in shown if item.operation.work.stream == stream]
        bars = [(step, step + 1, _COLOURS[item.kind], _label(item, has_room)) for item, step in own]
        name = "default stream" if stream == LEGACY else f"stream {others.index(stream) + 1}"
        for rect, (item, _) in zip(timeline.row(name, bars), own, strict=True):
            places[item.operation] = rect
            if item in marked:
                page.frame(*rect, ALARM, 2)
        page.y += _FOR_ARROWS if awaiting else 0
    for item in awaiting:
        if item.awaited in places:
            _arrow(page, places[item.awaited], places[item.operation])
    timeline.axis("order" if len(shown) == len(items) else f"order: {len(shown)} of the {len(items):,}")


def _arrow(page: Page, first: Rect, second: Rect) -> None:
    """It keeps to the edges of the bars, and to the gaps between the rows."""
    is_below = second.top > first.top
    start, end = first.at(1, 1 if is_below else 0), second.at(0, 0 if is_below else 1)
    turn = start[0], end[1] + (-_FOR_ARROWS if is_below else _FOR_ARROWS)
    page.line([start, turn], INK, 1.2)
    page.arrow(turn, end, INK)


def _label(item: _Item, has_room: bool) -> str:
    """Either every launch has its kernel's name, or none has."""
    return item.number if item.number and not has_room else item.label


def _list(page: Page, items: list[_Item], marked: list[_Item], with_lines: bool) -> None:
    rows = list(_rows(items, marked))
    room = int((SCREEN_HEIGHT - _KEY_HEIGHT - page.y) // _LINE) - 1
    if len(rows) > room:  # The end stays, since a fault is there, and so is the copy of the result.
        tail = room // 3
        rows[room - tail - 1 : -tail] = ["…"]
    page.y += 6
    for row in rows:
        y = page.y + _LINE / 2
        if isinstance(row, str):
            page.text(_COLUMNS[1], y, row, _SIZE, MUTED, "left")
        else:
            _entry(page, y, row, row in marked, with_lines)
        page.y += _LINE


def _rows(items: list[_Item], marked: list[_Item]) -> Iterator[_Item | str]:
    """In the order in which the host queues them. A loop's later rounds take one line."""
    last = max(map(items.index, marked), default=0) if len(marked) <= 3 else 0
    keys = [(item.key, number == last > 0) for number, item in enumerate(items)]
    for start, length, repeats in stretches(keys):
        yield from items[start : start + length]
        if repeats:
            numbers = [
                int(each.number) for each in items[start + length :][: length * repeats] if each.number
            ]
            which = f", as launches {span(numbers[0], numbers[-1])}" if len(numbers) > 1 else ""
            lines = "line" if length == 1 else plural(length, "line")
            yield f"↑ the {lines} above, {repeats:,} more {noun_for(repeats, 'time')}{which}"


def _entry(page: Page, y: float, item: _Item, is_marked: bool, with_lines: bool) -> None:
    page.box(MARGIN, y - 6, 14, 12, _COLOURS[item.kind], MUTED)
    if is_marked:
        page.frame(MARGIN - 4, y - _LINE / 2, RIGHT - MARGIN + 4, _LINE, ALARM, 1.4)
    cells = [
        f"launch {item.number}" if item.number else "",
        shortened(item.what, 32),
        shortened(item.amount, 44),
    ]
    for x, text in zip(_COLUMNS, cells, strict=False):
        page.text(x, y, text, _SIZE, INK, "left")
    if with_lines:
        site = item.operation.site
        page.text(
            _COLUMNS[3], y, shortened(f"{site.line:3} {site.text.strip()}", 49), 8, MUTED, "left", "code"
        )
