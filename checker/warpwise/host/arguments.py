"""Turns what a program passes to a kernel into NumPy arrays on the simulated card's memory."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numba import cuda

from warpwise.gpu import internals
from warpwise.host import copies
from warpwise.host.card import CARD
from warpwise.host.errors import BadArgument
from warpwise.host.memory import bytes_at
from warpwise.sim.arguments import is_cpu_tensor, map_leaves, simulated_form
from warpwise.source.function import GlobalArray


def on_card(value: Any) -> Any:
    """A device array, or another library's array on the card, as a view of its memory. Otherwise None."""
    if isinstance(value, np.ndarray):  # mapped or managed, or else the host's alone
        if not getattr(value, "__cuda_ndarray__", False):
            return None
        if not hasattr(value, "gpu_data"):
            why = "Pass the whole array, or a slice of `cuda.as_cuda_array(array)`."
            raise TypeError(f"numba-cuda cannot pass a slice of a mapped or managed array to a kernel. {why}")
        return np.asarray(value)
    if not getattr(value, "__cuda_ndarray__", False):
        if is_cpu_tensor(value) or not cuda.is_cuda_array(value):
            return None
        value = cuda.as_cuda_array(value)
    if not value.size:
        return np.empty(value.shape, value.dtype)
    address = internals.device_address(value)
    last = sum((extent - 1) * stride for extent, stride in zip(value.shape, value.strides, strict=True))
    buffer = CARD.buffer_at(address, max(last, 0) + value.dtype.itemsize)
    whole = bytes_at(buffer.address, buffer.nbytes, buffer)
    array = np.ndarray(value.shape, value.dtype, whole, address - buffer.address, value.strides)
    return array[()] if isinstance(value, internals.DeviceRecord) else array


def as_device_array(tensor: Any) -> Any:
    """For `cuda.as_cuda_array`: a tensor on the CPU as a device array on the same memory. Otherwise None."""
    if not is_cpu_tensor(tensor):
        return None
    array = _checked("the tensor", tensor)
    with CARD.lock:
        loan = CARD.memory.borrow(array)
    pointer = internals.Pointer(cuda.current_context(), array.ctypes.data, loan.nbytes, loan)
    return internals.DeviceNDArray(array.shape, array.strides, array.dtype, gpu_data=pointer)


def captured(value: Any) -> Any:
    """For an outside name of a kernel."""
    array = on_card(value)
    return array.view(GlobalArray) if isinstance(array, np.ndarray) else None


class Arguments:
    """As on a card, a NumPy array is copied to the device before the launch, and back after it."""

    def __init__(self, kernel: Any, given: Sequence[Any], stream: Any) -> None:
        self._stream = stream
        self._afterwards: list[Callable[[], object]] = []
        code = kernel.py_func.__code__
        names = [*code.co_varnames[: code.co_argcount], *["*args"] * len(given)]
        given = [self._extended(kernel, each) for each in given] if kernel.extensions else given
        self.values = [map_leaves(partial(self._leaf, names[k]), each) for k, each in enumerate(given)]

    def _extended(self, kernel: Any, value: Any) -> Any:
        numba_type = kernel.typeof_pyval(value)
        for extension in reversed(kernel.extensions):
            numba_type, value = extension.prepare_args(
                numba_type, value, stream=self._stream, retr=self._afterwards
            )
        return value

    def _leaf(self, name: str, value: Any) -> Any:
        copies_in, copies_out = type(value) is not cuda.Out, not isinstance(value, cuda.In)
        if isinstance(value, cuda.In | cuda.Out | cuda.InOut):
            value = value.value
        array = on_card(value)
        if array is None and isinstance(value, np.ndarray | np.void):
            if isinstance(value, np.ma.MaskedArray):
                raise BadArgument(f"`{name}` is a masked array, which numba-cuda refuses")
            if value.dtype.hasobject or not value.dtype.isnative:
                _checked(name, value)
            copy, _ = internals.auto_device(value, self._stream, copy=copies_in)
            array = on_card(copy)
            if isinstance(value, np.ndarray) and not value.flags.writeable:
                array.flags.writeable = copies_out = False
            if copies_out and value.size:
                self._afterwards.append(partial(_copy_back, copy, value, self._stream))
        return _checked(name, value if array is None else array)

    def copy_back(self) -> None:
        for step in self._afterwards:
            step()


def _checked(name: str, value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "SU":  # numba-cuda has arrays of text
        return value
    try:
        return simulated_form(name, value)
    except TypeError as error:
        raise BadArgument(str(error).replace("a NumPy array or", "an array or")) from None


def _copy_back(copy: Any, host: Any, stream: Any) -> None:
    copies.device_to_host(host, copy, copy.alloc_size, stream, is_asked_for=False)
