"""An mbarrier's two counts and its phase, event by event."""

from dataclasses import dataclass, replace

from warpwise.viz.painter.drawing import Colour, Drawing
from warpwise.viz.painter.machine import (
    CONTROL,
    COPY_ENGINE,
    CORES,
    SHARED,
    WAITING,
    Rect,
    key,
    part,
    require,
)
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.painter.palette import BLANK

_BOX_BYTES, _BOXES = 128, 2
_ARRIVALS = 1
_COLUMNS = {
    "what happens": 330,
    "arrivals to come": 125,
    "bytes to come": 125,
    "phase": 160,
    "wait, parity 0": 114,
    "wait, parity 1": 114,
}


@dataclass(frozen=True)
class State:
    arrivals: int = _ARRIVALS
    nbytes: int = 0
    phase: int = 0

    def after(self, arrivals: int, nbytes: int) -> "State":
        state = replace(self, arrivals=self.arrivals - arrivals, nbytes=self.nbytes + nbytes)
        return State(phase=self.phase + 1) if state.arrivals == state.nbytes == 0 else state

    def passes(self, parity: int) -> bool:
        """A wait is held only while a phase of its parity is under way."""
        return parity != self.phase % 2


def draw(announced: int = _BOXES * _BOX_BYTES) -> Drawing:
    """A thread announces so many bytes, and starts two copies of 128."""
    require("announced", announced, range(_BOX_BYTES, 4 * _BOX_BYTES + 1, _BOX_BYTES))
    page = Page(
        "A phase ends when no arrival and no byte is still to come",
        f"One thread announces {announced} bytes, and has TMA copy {_BOXES} boxes of {_BOX_BYTES}. "
        "Each row is the mbarrier after one event.",
    )
    page.y += 4
    for cell, title in zip(_cells(page), _COLUMNS, strict=True):
        page.text(*cell.at(0.5, 0.5), title, 9, font="bold")
    phase = 0
    for event, colour, state in history(announced):
        ended, phase = state.phase != phase, state.phase
        row = [
            (colour, event),
            (CONTROL, f"0, reset to {state.arrivals}") if ended else (BLANK, str(state.arrivals)),
            (CONTROL if ended else BLANK, str(state.nbytes)),
            (CONTROL, f"{phase - 1} ends, {phase} begins") if ended else (BLANK, str(phase)),
            *((SHARED, "passes") if state.passes(parity) else (WAITING, "is held") for parity in (0, 1)),
        ]
        for cell, (fill, text) in zip(_cells(page), row, strict=True):
            part(page, cell, fill, "", text)
    if announced > _BOXES * _BOX_BYTES:
        page.heading("Nothing more will land, so the phase never ends: a deadlock", alarming=True)
    elif announced < _BOXES * _BOX_BYTES:
        page.heading("The phase ended early, so readers may come before the second box", alarming=True)
    key(page, {"done by a thread": CORES, "done by TMA": COPY_ENGINE, "the end of a phase": CONTROL})
    return page.finish()


def history(announced: int) -> list[tuple[str, Colour, State]]:
    """Two rounds, or only the first if that goes wrong."""
    state = State()
    events = [(f"the thread initialises it, for {_ARRIVALS} arrival", CORES, state)]
    for _ in range(2 if announced == _BOXES * _BOX_BYTES else 1):
        state = state.after(1, announced)
        events.append((f"the thread arrives, and announces {announced} bytes", CORES, state))
        for _ in range(_BOXES):
            state = state.after(0, -_BOX_BYTES)
            events.append((f"a box of {_BOX_BYTES} bytes lands", COPY_ENGINE, state))
    return events


def _cells(page: Page) -> list[Rect]:
    """Those of the table's next row."""
    cells, left = [], float(MARGIN)
    for width in _COLUMNS.values():
        cells.append(Rect(left, page.y, width, 32))
        left += width
    page.y += 32
    return cells
