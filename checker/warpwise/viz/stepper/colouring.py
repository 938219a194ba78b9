"""What the colour of a cell stands for."""

from dataclasses import dataclass

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.hardware import BANK_BYTES, BANKS, SECTOR, WARP
from warpwise.sim.geometry import Geometry, thread_of
from warpwise.viz.painter import palette

MEANINGS = {
    "thread": "Colour is the thread, T. A + marks a cell that other threads use too.",
    "warp": "Colour is the warp, W.",
    "value": "Colour is V, which counts a thread's cells of an array in the order in which it comes to them.",
    "bank": "In shared memory, colour is the bank, B.",
    "sector": "In global memory, colour is the sector of 32 bytes, S.",
}
COLOURS = tuple(MEANINGS)
SPACES = {"bank": "shared", "sector": "global"}  # these meanings apply to one memory alone
Labels = dict[tuple[int, int], tuple[str, ...]]  # the lines of text in a grid's cells, by row and column
_HUES = 17  # odd, so that cells a power of two apart differ


def require_colour(colour: object) -> None:
    if colour not in COLOURS:
        raise BadOption(f"there is no colour {colour!r}: choose one of {', '.join(COLOURS)}")


@dataclass(frozen=True)
class Colouring:
    """Puts cells into classes, each with a number, a colour and a label."""

    meaning: str
    geometry: Geometry

    def classes(self, threads: np.ndarray, values: np.ndarray, addresses: np.ndarray) -> np.ndarray:
        """From each cell's thread id, its place among that thread's cells, and its byte address."""
        match self.meaning:
            case "warp":
                return thread_of(threads) // WARP
            case "value":
                return values
            case "bank":
                return addresses // BANK_BYTES % BANKS
            case "sector":
                return addresses // SECTOR
        return threads

    def fills(self, classes: np.ndarray) -> np.ndarray:
        if self.meaning == "thread":
            return palette.fills(self.geometry, classes)
        count = BANKS if self.meaning == "bank" else _HUES
        return palette.ramp(count)[classes % count]

    def label(self, number: int) -> str:
        if self.meaning == "thread":
            return palette.thread_label(self.geometry, number)
        return f"{self.meaning[0].upper()}{number}"
