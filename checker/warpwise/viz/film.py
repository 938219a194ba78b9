"""Matrices as the frames of a film."""

import base64
from collections.abc import Sequence

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.palette import glow
from warpwise.viz.painter.png import png_of

_WIDTH, _MILLISECONDS = 576, 120


def display_film(frames: Sequence[np.ndarray], description: str) -> None:
    from IPython.display import display

    if len({np.shape(frame) for frame in frames}) != 1 or np.ndim(frames[0]) != 2 or not np.size(frames[0]):
        raise BadOption("a film is a list of matrices, all of one shape")
    zoom = max(_WIDTH // max(np.shape(frames[0])), 1)
    pixels = [glow(np.nan_to_num(frame).clip(0, 1)).repeat(zoom, 0).repeat(zoom, 1) for frame in frames]
    forms = {"image/png": base64.b64encode(png_of(pixels, _MILLISECONDS)).decode(), "text/plain": description}
    display(forms, raw=True, metadata={"image/png": {"alt": description}})
