"""What a kernel can be given, as the simulator needs it: NumPy arrays, numbers, and tuples of these."""

import ctypes
import enum
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from warpwise.ptx.tma import TensorMap
from warpwise.sim import numeric
from warpwise.source.function import Function, tuple_like

# From dlpack.h
_ON_THE_CPU = (1, 3)  # `kDLCPU`, and `kDLCUDAHost` for pinned memory
_UNSIGNED, _BFLOAT = 1, 4  # codes of types
_TYPE_OFFSETS = {b"dltensor": 20, b"dltensor_versioned": 52}  # where each kind of capsule has that code
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def named(kernel: Function, arguments: Sequence[Any]) -> list[tuple[str, Any]]:
    """Each argument with its parameter's name."""
    return list(zip(kernel.argument_names(len(arguments)), arguments, strict=True))


def leaves(argument: Any) -> list[Any]:
    """The arrays and numbers in it."""
    if isinstance(argument, tuple):
        return [leaf for item in argument for leaf in leaves(item)]
    return [argument.array if isinstance(argument, TensorMap) else argument]


def map_leaves(change: Callable[[Any], Any], argument: Any) -> Any:
    if isinstance(argument, tuple):
        return tuple_like(argument, (map_leaves(change, item) for item in argument))
    if isinstance(argument, TensorMap):
        array = change(argument.array)
        return argument if array is argument.array else replace(argument, array=array)
    return change(argument)


def simulated_form(name: str, argument: Any) -> Any:
    """The leaf as the simulator takes it, on the same memory. Raises `TypeError` if there is no such form."""
    if is_cpu_tensor(argument):
        argument = from_dlpack(name, argument)
    if isinstance(argument, np.ndarray):
        _check_array(name, argument)
    elif argument is not None and not isinstance(argument, int | float | complex | np.generic | enum.Enum):
        if hasattr(argument, "__cuda_array_interface__") or hasattr(argument, "__dlpack__"):
            raise TypeError(f"`{name}` is on the GPU, but the simulator needs a NumPy array")
        raise TypeError(f"`{name}` must be a NumPy array or a number, not a {type(argument).__name__}")
    return argument


def _check_array(name: str, array: np.ndarray) -> None:
    dtype = array.dtype
    is_small_float = (dtype.kind == "V" and not dtype.names) or dtype.name.startswith("float8")
    if is_small_float and not numeric.is_bfloat16(dtype):
        bits = f"`{name}.view('uint{8 * dtype.itemsize}')`"
        raise TypeError(f"numba has no arrays of {dtype}: pass its bits, {bits}")
    if dtype.hasobject or dtype.kind in "SU":
        raise TypeError(f"`{name}` must be an array of numbers, not of {dtype}")
    if not (array.flags.aligned and dtype.isnative):
        raise TypeError(f"`{name}` is misaligned or byte-swapped: pass `{name}.astype('{dtype.name}')`")


def is_cpu_tensor(argument: Any) -> bool:
    """Whether it is another library's array, such as a PyTorch tensor, that lies in the host's memory."""
    if isinstance(argument, np.ndarray | np.generic) or not hasattr(argument, "__dlpack_device__"):
        return False
    return argument.__dlpack_device__()[0] in _ON_THE_CPU


def from_dlpack(name: str, tensor: Any) -> np.ndarray:
    """A NumPy array on the tensor's own memory."""
    exporter = _Exporter(tensor)
    try:
        array = np.from_dlpack(exporter)
    except (BufferError, RuntimeError) as error:
        raise TypeError(f"`{name}` cannot be shared with a kernel: {error}") from None
    if not exporter.is_versioned:
        # The older protocol cannot say whether a tensor may be written. NumPy assumes not, but numba does.
        interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
    return array.view(numeric.small_float(numeric.BF16)) if exporter.is_bfloat16 else array


class _Exporter:
    """Passes a tensor on, with bfloat16 relabelled as uint16, since NumPy refuses a type that it lacks."""

    def __init__(self, tensor: Any) -> None:
        self._tensor = tensor
        self.is_bfloat16 = self.is_versioned = False

    def __dlpack_device__(self) -> Any:
        return self._tensor.__dlpack_device__()

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._tensor.__dlpack__(**options)
        name = _capsule_name(capsule)
        code = ctypes.c_uint8.from_address(_capsule_address(capsule, name) + _TYPE_OFFSETS[name])
        self.is_versioned, self.is_bfloat16 = name != b"dltensor", code.value == _BFLOAT
        if self.is_bfloat16:
            code.value = _UNSIGNED
        return capsule
