"""The picture of one step: the source, a thread's variables, the threads and the memory."""

import textwrap

import numpy as np

from warpwise.analysis.accesses import among
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.terminal import printable
from warpwise.hardware import WARP, round_up
from warpwise.sim.geometry import block_of
from warpwise.source.function import Function
from warpwise.viz.painter import palette
from warpwise.viz.painter.drawing import Colour, Drawing, Font, Pen
from warpwise.viz.painter.legend import Sample, samples
from warpwise.viz.painter.packing import Footprint, Scale, ScaledGrid, draw_packed, height_of
from warpwise.viz.painter.page import MARGIN, RIGHT, ROOM, SCREEN_HEIGHT, Page
from warpwise.viz.painter.palette import ALARM, BLANK, FAINT, IDLE, INK, MUTED
from warpwise.viz.painter.text import shortened, text_width
from warpwise.viz.stepper.colouring import Colouring, Labels
from warpwise.viz.stepper.memory import KEY_HEIGHT, arrays_shown, draw_memory, remarks
from warpwise.viz.stepper.narration import describe_cell, describe_step, variables
from warpwise.viz.stepper.sizing import Matrix, fitting
from warpwise.viz.stepper.stepper import State, Stepper
from warpwise.viz.views.runs.scene import caption

WAITING: Colour = (0.3, 0.32, 0.38)
CURRENT: Colour = (1.0, 0.89, 0.6)
_PAPER: Colour = (0.98, 0.98, 0.985)
_RUNNING: Pen = (MUTED, 1.0)
_FEW_THREADS, _FEW_BLOCKS = 128, 8
"""A launch this small is shown whole. Otherwise one block is."""
TALLEST = SCREEN_HEIGHT - 69  # The rest is for two rows of controls.
_EDGE = 6  # above and below the picture
_FEWEST_LINES, _MOST_LINES, _LEADING, _CODE_SIZE = 8, 12, 14, 8.5
_AROUND_SOURCE, _THREAD_KEY, _DIVIDER = 10, 16, 4
_FOOT_SIZE, _ANSWER_HEIGHT = 8.5, 49  # three lines
_LISTING_WIDTH, _VARIABLES_LEFT = 704, 730


def draw_step(stepper: Stepper, state: State) -> Drawing:
    geometry = stepper.run.geometry
    is_small = geometry.threads <= _FEW_THREADS and geometry.blocks <= _FEW_BLOCKS
    shown = range(geometry.threads) if is_small else state.block
    page = _headed_page(stepper, state)
    story = f"Step {state.step} of {state.tape.last}. {describe_step(state, shown, stepper.with_lines)}"
    page.text(MARGIN, page.y + 8, _cut(story, 9.5, ROOM), 9.5, align="left")
    page.y += 20
    threads = _thread_grids(state, shown)
    room = TALLEST - page.y - _threads_height(threads) - _footer_height(state)
    lines, rooms = _share(room, stepper, state)
    if stepper.with_lines:
        _draw_source(page, stepper.run.kernel, state, shown, lines)
    _draw_threads(page, state, threads)
    answer, found = describe_cell(state) if state.asked else ("", None)
    draw_memory(page, state, shown, found, rooms)
    said = remarks(state, has_all_values=all(each.scale.lines for each in rooms.values()))
    page.paragraph(f"{answer} {said}".strip(), _FOOT_SIZE, INK if answer else MUTED)
    page.description = f"{stepper.title}. {story} {answer}".strip()
    page.y -= MARGIN - _EDGE
    return page.finish()


def _headed_page(stepper: Stepper, state: State) -> Page:
    recording, notes = state.tape.recording, f"{stepper.subtitle}."
    blocks = recording.blocks
    if len(blocks) < recording.geometry.blocks:
        notes += f" Only blocks {blocks[0]:,} to {blocks[-1]:,} are recorded: choose another block for more."
    if recording.cut:
        notes += f" The run is too long to record in full, so it is cut after {state.tape.last:,} steps."
    page = Page(quick=True)
    page.y = _EDGE
    page.paragraph(stepper.title, 11.5, font="bold")
    beside = MARGIN + text_width(stepper.title, 11.5, "bold") + 14
    if beside + text_width(notes, 9) <= RIGHT:
        page.text(beside, _EDGE + 3, notes, 9, MUTED, "left", hanging=True)
    else:
        page.paragraph(notes, 9, MUTED)
    if stepper.finding:
        page.paragraph(caption(stepper.finding), 9, ALARM)
    return page


def _footer_height(state: State) -> float:
    """The most that it needs at any step, so that nothing above it moves."""
    trial = Page()
    trial.y = KEY_HEIGHT + _EDGE + (_ANSWER_HEIGHT if state.asked else 0)
    trial.paragraph(remarks(state, has_all_values=False), _FOOT_SIZE)
    return trial.y


def _share(height: float, stepper: Stepper, state: State) -> tuple[int, dict[Matrix, Footprint]]:
    """The number of lines of source, and the size of each array. The source gives way first."""
    functions = (each for each in stepper.run.kernel.family() if not each.library)
    most = min(max(*(len(each.lines) for each in functions), 4), _MOST_LINES) if stepper.with_lines else 0
    fewest = min(most, _FEWEST_LINES)
    height -= _AROUND_SOURCE if stepper.with_lines else 0
    matrices = arrays_shown(state, is_goal=not stepper.with_lines)
    sizes = tuple(matrix.sizes() for matrix in matrices)
    rooms = fitting(sizes, height - most * _LEADING, height - fewest * _LEADING)
    lines = int((height - height_of(rooms)) // _LEADING)
    return max(fewest, min(lines, most)), dict(zip(matrices, rooms, strict=True))


def _cut(text: str, size: float, room: float, font: Font = "plain") -> str:
    text = printable(text[:300])
    widths = np.cumsum([text_width(character, size, font) for character in text])
    return shortened(text, int((widths <= room).sum()))


def _function_at(kernel: Function, site: Site) -> Function:
    """The kernel, or the device function, that has this line."""
    for function in kernel.family():
        if 0 <= site.line - function.first_line < len(function.lines) and function.site(site.line) == site:
            return function
    return kernel


def _draw_source(page: Page, kernel: Function, state: State, shown: range, count: int) -> None:
    moments, finding = state.tape.recording.moments, state.tape.finding
    moment = moments[state.step]
    site = next((each.site for each in moments[state.step :: -1] if each.site), kernel.site())
    function = _function_at(kernel, site)
    lines = textwrap.dedent("\n".join(line.rstrip().expandtabs(4) for line in function.lines)).split("\n")
    # The listing moves by half its height at a time, which is easier to follow than line by line.
    half = count // 2
    start = max(0, min((site.line - function.first_line - half // 2) // half * half, len(lines) - count))
    faulty = [remark.site for remark in finding.remarks] if finding else []
    page.box(MARGIN, page.y, _LISTING_WIDTH, count * _LEADING + 6, _PAPER)
    for row, text in enumerate(lines[start : start + count]):
        here = function.site(function.first_line + start + row)
        y = page.y + 3 + (row + 0.5) * _LEADING
        if here == moment.site:
            page.box(MARGIN + 1, y - _LEADING / 2, _LISTING_WIDTH - 2, _LEADING, CURRENT, CURRENT)
            page.text(MARGIN + 52, y, "▶", 7, align="left")
        waiting = among(moment.waiting[here], shown).sum() if here in moment.waiting else 0
        if waiting:
            page.text(MARGIN + 3, y, f"{waiting} wait", 7, WAITING, "left")
        elif here in faulty:
            page.text(MARGIN + 38, y, "✗", 8, ALARM, "left")
        code = _cut(f"{here.line:>3} {text}", _CODE_SIZE, _LISTING_WIDTH - 64, "code")
        page.text(MARGIN + 60, y, code, _CODE_SIZE, ALARM if here in faulty else INK, "left", "code")
    _draw_variables(page, kernel, function, state, count - 1)
    page.y += count * _LEADING + _AROUND_SOURCE


def _draw_variables(page: Page, kernel: Function, function: Function, state: State, rows: int) -> None:
    recording, since = state.tape.recording, 0
    whose = "T" + recording.geometry.thread_name(recording.ids(state.thread))[1:]
    if function is not kernel:  # What an earlier call left behind is not shown.
        whose += f", in {function.name}"
        sites = ((step, recording.moments[step].site) for step in range(state.step, -1, -1))
        since = next(step for step, site in sites if site and _function_at(kernel, site) is kernel)
    page.text(_VARIABLES_LEFT, page.y + 9, _cut(whose, 8, RIGHT - _VARIABLES_LEFT), 8, MUTED, "left")
    listed = variables(state, function.name, since)
    columns, size, length = (1, 8.5, 35) if len(listed) <= rows else (2, 7, 21)
    if len(listed) > columns * rows:  # Those that this step set are kept, and then the latest.
        ranked = sorted(range(len(listed)), key=lambda at: listed[at][1])
        kept = sorted(ranked[-(columns * rows - 1) :])
        listed = [*(listed[at] for at in kept), (f"and {len(listed) - len(kept)} more", False)]
    width = (RIGHT - _VARIABLES_LEFT) / columns
    for at, (text, is_new) in enumerate(listed):
        column, row = divmod(at, rows)
        x, y = _VARIABLES_LEFT + column * width, page.y + 3 + (row + 1.5) * _LEADING
        if is_new:
            page.box(x - 2, y - _LEADING / 2, width - 2, _LEADING, CURRENT, CURRENT)
        name, equals, value = text.partition(" = ")
        name = shortened(name, max(length - len(value) - 3, 6))
        page.text(x, y, shortened(printable(name + equals + value), length), size, INK, "left", "code")


def _thread_grids(state: State, shown: range) -> list[ScaledGrid]:
    recording = state.tape.recording
    geometry, moment = recording.geometry, recording.moments[state.step]
    ids = recording.ids(np.arange(recording.size, dtype=np.int64))
    colouring = Colouring("warp" if state.colour == "warp" else "thread", geometry)
    fills = np.ones((recording.size, 3))
    fills[recording.ends <= state.step] = IDLE
    for threads in moment.waiting.values():
        fills[threads] = WAITING
    running = np.isin(np.arange(recording.size, dtype=np.int64), moment.threads)
    fills[running] = colouring.fills(colouring.classes(ids, ids, ids)[running])

    size = geometry.block_threads
    labels: Labels = {}
    if size <= _FEW_THREADS:
        across, scale = min(size, WARP), Scale(29, 12, 1)
        labels = {divmod(thread, across): (palette.thread_label(geometry, thread),) for thread in range(size)}
    else:
        across, scale = 4 * WARP, Scale(7.25, 8 if size > 12 * WARP else 12)
    places = np.arange(round_up(size, across)).reshape(-1, across)
    present = places < size
    warps = [f"W{row[0] // WARP}" for row in places] if size > WARP else []
    grids = []
    for first in shown[::size]:
        threads = first + np.minimum(places, size - 1)
        title = geometry.block_name(block_of(int(ids[first]))).capitalize()
        frames = [(running[threads] & present, _RUNNING)]
        grids.append(ScaledGrid(title, scale, fills[threads], present, warps, (), labels, frames))
    return grids


def _threads_height(grids: list[ScaledGrid]) -> float:
    return height_of([grid.footprint for grid in grids]) + _THREAD_KEY + _DIVIDER


def _draw_threads(page: Page, state: State, grids: list[ScaledGrid]) -> None:
    draw_packed(page, grids)
    key: dict[str, Sample] = {"runs this line": (palette.fill(state.tape.recording.geometry, 0), _RUNNING)}
    key |= {"waits": (WAITING, None), "is on another line": (BLANK, None), "has finished": (IDLE, None)}
    samples(page, page.y + 5, key)
    page.y += _THREAD_KEY
    page.line([(MARGIN, page.y), (RIGHT, page.y)], FAINT, 0.5)
    page.y += _DIVIDER
