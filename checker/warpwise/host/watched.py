"""NumPy arrays that the card can reach too, which tell it when the host reads or writes them."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from warpwise.host.card import CARD
from warpwise.sim.ir import AccessKind
from warpwise.sim.observers.footprints import Spans

# Most of NumPy reaches an array through a ufunc or an index. These go round both.
_READERS = {
    *(np.allclose, np.array2string, np.array_equal, np.array_equiv, np.array_repr, np.array_str, np.bincount),
    *(np.concatenate, np.copy, np.copyto, np.count_nonzero, np.dot, np.histogram, np.isclose, np.linalg.norm),
    *(np.median, np.save, np.savetxt, np.savez, np.sort, np.stack, np.unique, np.vdot, np.where),
}
_READING_METHODS = "argmax argmin argsort astype copy dot flatten item nonzero take tobytes tofile tolist"
_WRITING_METHODS = "fill partition put sort"


def _touch(array: np.ndarray, kind: AccessKind, index: Any = ...) -> None:
    """The host accesses `array[index]`."""

    def spans() -> Spans:
        low, high = byte_bounds(array)
        if index is ... and array.flags.forc:
            return Spans.one(low, high - low)
        # Mark the bytes by giving the same index to flags that are laid out as the array's bytes are.
        flags = np.zeros(high - low, bool)
        element = np.dtype((np.void, array.itemsize)) if not array.dtype.names else array.dtype
        laid_out = np.ndarray(array.shape, element, flags, array.ctypes.data - low, array.strides)
        chosen = laid_out[index].dtype if isinstance(index, str) else element
        laid_out[index] = np.ones(chosen.itemsize, bool).view(chosen)[0]
        return Spans.where(flags, low, 1)

    if array.size and CARD.ordering.is_busy:
        CARD.host_uses(array.ctypes.data, kind, spans)


def _plain(value: Any, kind: AccessKind) -> Any:
    """With any watched arrays in it as plain ones, which are accessed in that way."""
    if type(value) in (list, tuple):
        return type(value)(_plain(item, kind) for item in value)
    if not isinstance(value, Watched):
        return value
    array = np.asarray(value)
    _touch(array, kind)
    return array


def _plain_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: _plain(each, "store" if name == "out" else "load") for name, each in options.items()}


class Watched(np.ndarray):
    def __getitem__(self, index: Any) -> Any:
        if not CARD.ordering.is_busy:  # a loop over the elements has to stay quick
            return super().__getitem__(index)
        array = np.asarray(self)
        part = array[index]
        if isinstance(part, np.ndarray) and np.may_share_memory(part, array):
            return super().__getitem__(index)  # taking a view reads nothing
        _touch(array, "load", index)
        return array[index]

    def __setitem__(self, index: Any, value: Any) -> None:
        if CARD.ordering.is_busy:
            _touch(np.asarray(self), "store", index)
            value = _plain(value, "load")
        super().__setitem__(index, value)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        out = options.get("out", ())
        options = _plain_options(options)
        result = getattr(ufunc, method)(*_plain(inputs, "load"), **options)
        return out[0] if len(out) == 1 else result

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if function not in _READERS:
            return super().__array_function__(function, types, arguments, options)
        if function is np.copyto and arguments:
            arguments = (_plain(arguments[0], "store"), *arguments[1:])
        options = _plain_options(options)
        return function(*_plain(arguments, "load"), **options)


def _method(name: str, kind: AccessKind) -> Callable[..., Any]:
    return lambda self, *arguments, **options: getattr(_plain(self, kind), name)(*arguments, **options)


for _name in (*_READING_METHODS.split(), "__repr__", "__str__", "__float__", "__int__", "__bool__"):
    setattr(Watched, _name, _method(_name, "load"))
for _name in _WRITING_METHODS.split():
    setattr(Watched, _name, _method(_name, "store"))
