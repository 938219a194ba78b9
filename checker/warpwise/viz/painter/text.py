"""Measures text, and cuts it to fit, without a font library."""

import json
from importlib import resources
from typing import Any

import numpy as np

from warpwise.viz.painter.drawing import PIXELS_PER_POINT, Font

CHAR_WIDTH = 0.86  # pixels taken by an average character, for each point of font size
BOLD_CHAR_WIDTH = 1.05 * CHAR_WIDTH

# Of DejaVu Sans, as shares of the font size.
_GLYPH_WIDTHS = json.loads((resources.files(__package__) / "data" / "glyph_widths.json").read_bytes())
_UNLISTED_WIDTH = 0.7
_CODE_WIDTH = 0.60203125  # of every glyph of DejaVu Sans Mono


def text_width(text: str, size: float, font: Font = "plain") -> float:
    """In pixels."""
    if font == "code":
        return len(text) * _CODE_WIDTH * size * PIXELS_PER_POINT
    widths = _GLYPH_WIDTHS[font]
    return sum(widths.get(character, _UNLISTED_WIDTH) for character in text) * size * PIXELS_PER_POINT


def fitted(value: Any, width: float, size: float) -> str:
    """A number in full if it fits the width, or else rounded, or else an ellipsis."""
    room = int(width / (size * CHAR_WIDTH))
    try:
        number = float(value)
    except TypeError:  # a date, or a complex number
        return "…"
    if np.isnan(number):
        return "NaN"
    forms = [str(int(number))] if number.is_integer() else [f"{number:.{digits}g}" for digits in (6, 4, 3, 2)]
    return next((text for text in forms if len(text) <= room and "e+" not in text), "…")


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def coordinates(number: int, shape: tuple[int, ...], separator: str = ",") -> str:
    """`2,1` for the element 6 of a shape (4, 8), whose first axis runs fastest."""
    return separator.join(map(str, np.unravel_index(number, shape, order="F")))
