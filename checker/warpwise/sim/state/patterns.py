"""What is kept of an access in a loop, so that `sim/core/shifting.py` can find the later ones from it."""

from typing import NamedTuple

import numpy as np

from warpwise.sim.state.events import MemoryAccess
from warpwise.sim.values import Vector

Place = tuple[np.ndarray, np.ndarray, np.ndarray]  # an access's offsets, addresses and cells


class Pattern(NamedTuple):
    first: MemoryAccess
    registers: dict[str, Vector]  # those that gave its addresses, as they were then
    places: dict[int, Place]  # some that it has been shifted to, by the shift in bytes
