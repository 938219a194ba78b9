"""The arrays at one step: what they hold, who reads and writes them, and what the followed threads own."""

import numpy as np

from warpwise.analysis.accesses import among
from warpwise.analysis.lineage.provenance import Origins
from warpwise.analysis.ownership import first_comers, value_numbers
from warpwise.analysis.recording import KNOWN, UNDEFINED, UNWRITTEN, History
from warpwise.sim.geometry import block_of
from warpwise.sim.numeric import is_real
from warpwise.viz.painter.drawing import Colour, Pen
from warpwise.viz.painter.legend import Sample, samples
from warpwise.viz.painter.packing import SMALLEST_LABEL, Footprint, ScaledGrid, draw_packed
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import ALARM, BLANK, IDLE, INK, SEVERAL
from warpwise.viz.painter.text import fitted, text_width
from warpwise.viz.stepper.colouring import MEANINGS, SPACES, Colouring, Labels
from warpwise.viz.stepper.sizing import WIDE, Matrix
from warpwise.viz.stepper.stepper import State

READ: Pen = ((0.0, 0.42, 0.85), 1.5)
WRITTEN: Pen = (INK, 2.6)
AT_FAULT: Pen = (ALARM, 3.4)
ASKED: Colour = (0.25, 0.2, 0.45)
ORIGIN: Colour = (1.0, 0.85, 0.35)

MOST_ARRAYS = 10
KEY_HEIGHT = 18


def arrays_shown(state: State, is_goal: bool) -> list[Matrix]:
    tape = state.tape
    chosen = sorted(tape.arrays, key=lambda history: not len(history.cells))[:MOST_ARRAYS]
    if state.asked and tape.histories[state.asked[0]] not in chosen:
        chosen = [*chosen[: MOST_ARRAYS - 1], tape.histories[state.asked[0]]]
    asked = dict([state.asked] if state.asked else [])
    histories = (history for history in tape.histories.values() if history in chosen)
    return [Matrix(history, asked.get(history.allocation, 0), is_goal) for history in histories]


def draw_memory(
    page: Page, state: State, shown: range, found: Origins | None, rooms: dict[Matrix, Footprint]
) -> None:
    """`shown` are the threads in the picture, and `found` the inputs of the cell that is asked about."""
    draw_packed(page, [_grid(matrix, room, state, shown, found) for matrix, room in rooms.items()])
    key: dict[str, Sample] = {"read now": (BLANK, READ), "written now": (BLANK, WRITTEN)}
    key["not written yet"] = IDLE, None
    if state.asked:
        key |= {"the chosen cell": (ASKED, None), "its inputs": (ORIGIN, None)}
    else:
        key["several threads"] = SEVERAL, None
    if state.tape.finding and state.tape.finding.cell:
        key["the cell at fault"] = BLANK, AT_FAULT
    samples(page, page.y + 8, key)
    page.y += KEY_HEIGHT


def remarks(state: State, has_all_values: bool) -> str:
    """What the colours mean, and what is left out."""
    said = []
    if not state.asked:
        lit = f"All cells that {state.team_name} uses in the run" if state.team else "The cells of this step"
        said = [f"{lit} are coloured.", MEANINGS[state.colour]]
    if len(state.tape.arrays) > MOST_ARRAYS:
        said.append(f"Only {MOST_ARRAYS} of the {len(state.tape.arrays)} arrays are drawn.")
    if not has_all_values and not state.asked:
        said.append("Choose a cell to see its value.")
    return " ".join(said)


def _grid(matrix: Matrix, room: Footprint, state: State, shown: range, found: Origins | None) -> ScaledGrid:
    history, array = matrix.history, matrix.history.allocation
    asked = [state.asked[1]] if state.asked and state.asked[0] is array else []
    inputs = found.cells[array] if found and array in found.cells else np.zeros(0, int)
    at_fault = _at_fault(state, history)
    centre = 0
    if (room.rows, room.columns) != (matrix.rows, matrix.columns):
        # The part that is drawn follows the question, or else the fault, or else the work.
        fault_now = at_fault if state.step == state.tape.finding_step else []
        leads = asked, inputs, fault_now, _nearest_work(history, state, state.team or shown)
        centre = next((int(cells[0]) for cells in leads if len(cells)), 0)
    cells = matrix.window(centre, room.rows, room.columns)
    present = cells < array.size

    everyone = range(state.tape.recording.size) if array.space == "shared" else shown
    now = _rows_of(history, state, everyone, history.during(state.step))
    values, states = history.contents(history.owner(state.thread), state.step, cells[present])
    fills: np.ndarray = np.ones((cells.size, 3))
    fills[np.flatnonzero(states == UNWRITTEN)] = IDLE
    names = {}
    if state.asked:
        fills[np.isin(cells.ravel(), inputs)] = ORIGIN
        fills[np.isin(cells.ravel(), asked)] = ASKED
    else:
        coloured = _rows_of(history, state, state.team, slice(0, None)) if state.team else now
        coloured = coloured[np.isin(history.cells[coloured], cells)]
        meaning = state.colour if SPACES.get(state.colour, array.space) == array.space else "thread"
        colouring = Colouring(meaning, history.recording.geometry)
        places = cells.ravel().searchsorted(history.cells[coloured])
        first, several = first_comers(_classes(colouring, history, coloured), places, cells.size)
        used = np.unique(places)
        fills[used], fills[several] = colouring.fills(first[used]), SEVERAL
        with_block = room.scale == WIDE and len(shown) > len(state.block) and array.space == "global"
        if room.scale.lines and (array.space != "local" or meaning == "value"):  # Else all is one thread's.
            for at in used.tolist():
                name = colouring.label(first[at]) + ("+" if several[at] else "")
                has_room = with_block and meaning == "thread" and "," not in name
                names[at] = f"B{block_of(first[at])} {name}" if has_room else name
    labels = _labels(room, names, values, states) if room.scale.lines else {}
    read, written = history.cells[now[history.reads[now]]], history.cells[now[history.writes[now]]]
    frames = [(np.isin(cells, read), READ), (np.isin(cells, written), WRITTEN)]
    frames.append((np.isin(cells, at_fault), AT_FAULT))
    rows = [matrix.row_name(cell // matrix.pitch) for cell in cells[:, 0].tolist()]
    columns = [str(cell % matrix.pitch) for cell in cells[0].tolist()]
    fills = fills.reshape(room.rows, room.columns, 3)
    return ScaledGrid(room.title, room.scale, fills, present, rows, columns, labels, frames)


def _labels(room: Footprint, names: dict[int, str], values: np.ndarray, states: np.ndarray) -> Labels:
    """Each cell's name over its value, or beside it. If that is too long, the colour stands for the name."""
    texts = []
    for place, holds in enumerate(states.tolist()):
        value = {UNWRITTEN: "", UNDEFINED: "?"}.get(holds, "…")
        if holds == KNOWN and is_real(values.dtype):
            value = fitted(values[place], room.scale.width, 6.5)
        texts.append(value)
    if room.scale.lines > 1:
        return {divmod(at, room.columns): (names.get(at, ""), text) for at, text in enumerate(texts)}
    both = {place: f"{name} {texts[place]}".strip() for place, name in names.items()}
    if any(text_width(text, SMALLEST_LABEL) > room.scale.width - 3 for text in both.values()):
        both = {}
    return {divmod(at, room.columns): (both.get(at, text),) for at, text in enumerate(texts)}


def _rows_of(history: History, state: State, team: range, rows: slice) -> np.ndarray:
    """Those of these rows of the table in which the team accesses the copy of the array that is shown."""
    is_shown = history.owners[rows] == history.owner(state.thread)
    return rows.start + np.flatnonzero(among(history.threads[rows], team) & is_shown)


def _nearest_work(history: History, state: State, team: range) -> np.ndarray:
    """The cells of the team's latest step so far, or else those that it has yet to access."""
    stop = history.during(state.step).stop
    earlier = _rows_of(history, state, team, slice(0, stop))
    if len(earlier):
        return history.cells[earlier[history.steps[earlier] == history.steps[earlier[-1]]]]
    return history.cells[_rows_of(history, state, team, slice(stop, None))]


def _at_fault(state: State, history: History) -> list[int]:
    """The cell of the finding, if it is in the copy of this array that is shown."""
    finding, place = state.tape.finding, state.tape.at_fault
    if not finding or not place or place[0] is not history.allocation:
        return []
    owners = [history.owner(history.recording.numbers(thread)) for thread in finding.threads]
    return [place[1]] if not owners or history.owner(state.thread) in owners else []


def _classes(colouring: Colouring, history: History, rows: np.ndarray) -> np.ndarray:
    array, threads, cells = history.allocation, history.threads[rows], history.cells[rows]
    values = cells
    if colouring.meaning == "value" and len(rows):  # That depends on all that these threads did before.
        theirs = np.flatnonzero(np.isin(history.threads[: rows[-1] + 1], threads, kind="table"))
        numbers = value_numbers(history.threads[theirs], history.cells[theirs], array.size)
        values = numbers[theirs.searchsorted(rows)]
    addresses = np.full(len(cells), array.base)
    if array.shape:
        addresses += np.dot(array.strides, np.unravel_index(cells, array.shape))
    return colouring.classes(history.recording.ids(threads.astype(np.int64)), values, addresses)
