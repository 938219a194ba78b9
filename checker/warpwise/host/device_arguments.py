"""The arguments of a host function that works on device arrays: the check makes them, and reads them back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numba import cuda

from warpwise.diagnostics.site import Site
from warpwise.gpu.internals import device_address
from warpwise.host.arguments import on_card
from warpwise.host.card import CARD
from warpwise.host.memory import Buffer


@dataclass(frozen=True)
class Afterwards:
    """One of those arrays, as the call has left it."""

    values: np.ndarray
    is_written: np.ndarray  # for each element
    buffer: Buffer


def placed(outputs: Sequence[np.ndarray], inputs: Sequence[Any], site: Site) -> list[Any]:
    """An output gives only its shape and dtype, and starts unwritten. Messages will say `site` made them."""
    arguments = [cuda.device_array_like(each) for each in outputs]
    arguments += [cuda.to_device(each) if isinstance(each, np.ndarray) else each for each in inputs]
    for array in filter(cuda.is_cuda_array, arguments):
        _buffer_of(array).site = site
    return arguments


def read_back(array: Any) -> Afterwards:
    buffer, values = _buffer_of(array), np.array(on_card(array))
    flags = buffer.written(buffer.address, values.nbytes)
    if flags is None:
        return Afterwards(values, np.ones(values.shape, bool), buffer)
    by_element = flags.reshape(*values.shape, values.itemsize)
    return Afterwards(values, np.asarray(by_element.all(axis=-1)), buffer)


def _buffer_of(array: Any) -> Buffer:
    return CARD.buffer_at(device_address(array), array.nbytes)
