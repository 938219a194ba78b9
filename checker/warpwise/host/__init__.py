"""Stands in for the driver and the card, so that a whole numba-cuda program runs on the simulator."""

from numba import cuda

from warpwise.diagnostics.errors import CourseError

if not hasattr(cuda, "MemoryPointer"):  # numba's own simulator has taken the place of all that this builds on
    raise CourseError("numba has been imported with NUMBA_ENABLE_CUDASIM set. Unset it, and start again.")
