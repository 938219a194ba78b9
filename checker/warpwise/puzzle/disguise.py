"""Shows whether a result is made on the device, by letting the host and the device see different values.

On their way up, the inputs' values are swapped among themselves, so the device solves another problem than
the host sees. On their way down, all values are replaced by tokens, which mean nothing to the host. If the
host only moves values about, then the tokens that it returns stand for the answer to the device's problem.
If it works anything out, from the inputs or from what came back, they do not.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from warpwise.puzzle.host_trial import among, words_of

SINGLE_NUMBER = 8  # bytes. The host may need one, such as a count, to decide what to launch next.
_FIRST_TOKEN = 0x4A5A0001  # about 3.6 million as a float32, and 1.2 billion as an integer
_PLAIN_INTEGER = 1 << 20
_LOW_BITS = 0xFF


class Disguise:
    def __init__(self, data: Iterable[np.ndarray]) -> None:
        rng = np.random.default_rng(0)
        old = new = np.empty(0, np.uint32)
        for array in data:
            words = np.setdiff1d(words_of(array[_is_unmistakable(array)]), old)
            old, new = np.concatenate([old, words]), np.concatenate([new, rng.permutation(words)])
        order = old.argsort()
        self._old, self._new = old[order], new[order]
        self._hidden = [np.empty(0, np.uint32)]  # the word that each token stands for
        self._as_they_are: set[int] = set()  # the single numbers that have come down

    @property
    def swaps(self) -> int:
        return len(self._old)

    def swapped(self, array: np.ndarray) -> np.ndarray:
        """An input, as the device gets it."""
        result = array.copy()
        words = words_of(result)
        known = among(words, self._old)
        words[known] = self._new[np.searchsorted(self._old, words[known])]
        return result

    def coming_down(self, data: np.ndarray) -> np.ndarray:
        if len(data) <= SINGLE_NUMBER:
            self._as_they_are.update(words_of(data).tolist())
            return data
        result = data.copy()
        words, first = words_of(result), _FIRST_TOKEN + sum(map(len, self._hidden))
        self._hidden.append(words.copy())
        words[:] = np.arange(first, first + len(words))
        return result

    def revealed(self, returned: np.ndarray) -> np.ndarray:
        """What the function's result stands for. It may also hold parts of the inputs, such as a border."""
        hidden, result = np.concatenate(self._hidden), self.swapped(returned)
        is_the_devices = np.isin(words_of(returned), list(self._as_they_are))  # It has been swapped already.
        words_of(result)[is_the_devices] = words_of(returned)[is_the_devices]
        tokens = words_of(returned) - np.uint32(_FIRST_TOKEN)
        is_token = tokens < len(hidden)
        words_of(result)[is_token] = hidden[tokens[is_token]]
        return result

    def going_up(self, data: np.ndarray) -> np.ndarray:
        """What has come down may go up again, as a launch's NumPy arguments do."""
        return self.revealed(data)

    def argument(self, value: Any) -> Any:
        """An element of an input may also go up by itself, as a kernel's argument."""
        if isinstance(value, np.float32 | np.int32 | np.uint32):
            return self.revealed(np.array([value]))[0]
        if (
            isinstance(value, float)
            and abs(value) < np.finfo(np.float32).max
            and float(np.float32(value)) == value
        ):
            return type(value)(self.argument(np.float32(value)))
        return value


def _is_unmistakable(array: np.ndarray) -> np.ndarray:
    """The host may send up constants, sizes and indices of its own, which must arrive as they are."""
    if array.dtype.kind == "f":
        return (array.view(f"u{array.itemsize}") & _LOW_BITS) != 0  # unlike 1.0 or 0.25
    magnitude = np.abs(array.view(f"i{array.itemsize}").astype(np.int64))
    return (magnitude > _PLAIN_INTEGER) & (magnitude < 2**31 - _PLAIN_INTEGER)
