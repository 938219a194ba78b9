# mypy: allow-untyped-defs, allow-untyped-decorators
"""Times one launch on a card, starting each time from the same arrays and a cache that holds none of them."""

import statistics
import warnings
from collections.abc import Callable

import numpy as np
from numba import cuda, float32

from benchmarks.timed.case import Timed
from warpwise.gpu.timing import _hold

LAUNCHES = 9
_OTHER_FLOATS = 2**26  # five times an H100's L2 cache
_HOLD_MICROSECONDS = 3000  # long enough for the host to queue the launch and both events


@cuda.jit
def _read_all(other):
    """Reading leaves nothing in the cache that the timed kernel would have to write back."""
    total = float32(0)
    for i in range(cuda.grid(1), other.size, cuda.gridsize(1)):
        total += other[i]
    if total < 0:  # never, but the compiler cannot know
        other[0] = total


class Ready:
    """A launch, compiled, with its arrays on the card. Calling it queues the kernel."""

    def __init__(self, case: Timed) -> None:
        kernel, grid, block, arguments = case.make()
        self._arguments = [cuda.to_device(a) if isinstance(a, np.ndarray) else a for a in arguments]
        self.arrays = [each for each in self._arguments if cuda.is_cuda_array(each)]
        kernel.compile(tuple(map(kernel.typeof_pyval, self._arguments)))
        self._configured = kernel[grid, block]

    def __call__(self) -> None:
        self._configured(*self._arguments)


class Stopwatch:
    def __init__(self) -> None:
        warnings.simplefilter("ignore")  # numba warns of every small grid
        self._other = cuda.to_device(np.ones(_OTHER_FLOATS, np.float32))
        self.microseconds(lambda: None)  # compiles the two kernels that it uses

    def measure(self, launch: Ready) -> dict[str, float]:
        """The median time, and the range of the times as a share of it."""
        originals = [cuda.device_array_like(each) for each in launch.arrays]
        for original, array in zip(originals, launch.arrays, strict=True):
            original.copy_to_device(array)
        launch()  # a warm-up
        times = []
        for _ in range(LAUNCHES):
            for original, array in zip(originals, launch.arrays, strict=True):
                array.copy_to_device(original)
            times.append(self.microseconds(launch))
        median = statistics.median(times)
        return {"microseconds": round(median, 1), "spread": round((max(times) - min(times)) / median, 3)}

    def microseconds(self, launch: Callable[[], None]) -> float:
        start, end = cuda.event(), cuda.event()
        self._fill_cache()
        _hold[1, 1](_HOLD_MICROSECONDS)
        start.record()
        launch()
        end.record()
        end.synchronize()
        return 1000 * cuda.event_elapsed_time(start, end)

    def _fill_cache(self) -> None:
        _read_all[4096, 256](self._other)
