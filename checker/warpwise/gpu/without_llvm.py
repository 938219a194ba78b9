"""Lets numba be imported where its compiled parts do not exist, as in a browser.

The simulator needs numba's decorators, types and device arrays, which are plain Python. So those are the real
ones, and accept and refuse what they do anywhere. Only what lies under them is made up here.
"""

import ctypes
import sys
from collections.abc import Sequence
from types import ModuleType, SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.lib.stride_tricks import as_strided

_NEWEST_NUMPY = "2.5.0"  # that numba admits. It is its compiled parts that depend on the version.
_CONVERSIONS = {ord("p"): "promote", ord("s"): "safe", ord("u"): "unsafe"}


class Inert:
    """Takes any arguments, has any attribute, and does nothing."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        pass

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return Inert()

    def __call__(self, *arguments: Any, **options: Any) -> "Inert":
        return Inert()


class Dispatcher:
    """In C, this picks the compiled code for a call. Here, a function for the CPU runs as Python."""

    py_func: Any
    _compile_for_args: Any
    _can_compile = True

    def __init__(self, *arguments: Any) -> None:
        pass

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.py_func(*arguments, **options)

    def _cuda_call(self, *arguments: Any) -> Any:
        return self._compile_for_args(*arguments)  # which finds that there is no card

    def _insert(self, *arguments: Any, **options: Any) -> None:
        pass

    _clear = _insert


class MemAlloc:
    """Memory on which NumPy can make an array."""

    _bufptr_: int
    _buflen_: int

    def __buffer__(self, flags: int) -> memoryview:
        return memoryview((ctypes.c_ubyte * self._buflen_).from_address(self._bufptr_))


def _refuse_to_compile(*arguments: Any, **options: Any) -> NoReturn:
    raise NotImplementedError("numba has no compiler here. Kernels are simulated, and @njit runs as Python.")


def _declare(dispatcher: Any, declared: Any) -> None:
    """For `@njit` with a signature, to which a kernel that calls the function converts its arguments."""
    from numba.core import sigutils, typing

    arguments, result = sigutils.normalize_signature(declared)
    signature = typing.signature(result, *arguments)
    dispatcher.overloads[arguments] = SimpleNamespace(signature=signature, objectmode=False, entry_point=None)


def _as_array(memory: Any) -> np.ndarray:
    return memory if isinstance(memory, np.ndarray) else np.frombuffer(memory, np.uint8)


def _address(memory: Any, is_forced: bool, may_be_read_only: bool) -> int:
    array = _as_array(memory)
    if not (array.flags.writeable or is_forced or may_be_read_only):
        raise ValueError("buffer source array is read-only")
    return array.ctypes.data


def _extents(shape: Sequence[int], strides: Sequence[int], axes: int, itemsize: int) -> tuple[int, int]:
    """From the first element, the offsets of the lowest byte and of the one past the highest."""
    if 0 in shape:
        return 0, 0
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(min(reach, 0) for reach in reaches), sum(max(reach, 0) for reach in reaches) + itemsize


def _reshape_in_place(
    _: int, shape: Any, strides: Any, __: int, wanted: Any, new_strides: Any, itemsize: int, is_fortran: bool
) -> bool:
    """Whether such an array can take the `wanted` shape without a copy. If so, it fills in `new_strides`."""
    array = as_strided(np.empty(1, f"V{itemsize}"), shape, strides)  # whose elements are never touched
    try:
        new_strides[:] = array.reshape(wanted, order="F" if is_fortran else "C", copy=False).strides
    except ValueError:
        return False
    return True


def _set_compatible(table: dict, source: int, target: int, how: int) -> None:
    table[source, target] = _CONVERSIONS[how]


def _check_compatible(table: dict, source: int, target: int) -> str | None:
    return "exact" if source == target else table.get((source, target))


_MODULES: dict[str, dict[str, Any]] = {
    "llvmlite.binding": {"llvm_version_info": (22, 0, 0)},
    "numba._devicearray": {"DeviceArray": object},
    "numba._dispatcher": {"Dispatcher": Dispatcher},
    "numba._dynfunc": {"Environment": object},
    "numba._helperlib": {"c_helpers": {"attempt_nocopy_reshape": 0}},
    "numba.core.runtime._nrt_python": {"_MemInfo": Inert},
    "numba.core.typeconv._typeconv": {
        "new_type_manager": dict,
        "set_compatible": _set_compatible,
        "check_compatible": _check_compatible,
    },
    "numba.cuda.cudadrv._extras": {"CUDA_IPC_HANDLE_SIZE": 64},
    "numba.mviewbuf": {
        "MemAlloc": MemAlloc,
        "memoryview_get_buffer": _address,
        "memoryview_get_extents": lambda memory: byte_bounds(_as_array(memory)),
        "memoryview_get_extents_info": _extents,
    },
    "numba.np.ufunc._internal": {
        "_DUFunc": type("_DUFunc", (), {"__new__": _refuse_to_compile}),
        "PyUFunc_Zero": 0,
        "PyUFunc_One": 1,
    },
    # These are Python, but compile as they are imported. No kernel can use them.
    "numba.experimental": {},
    "numba.typed": {},
}


def import_numba() -> None:
    for name, members in _MODULES.items():
        sys.modules[name] = module = ModuleType(name)
        vars(module).update(members, __getattr__=Inert().__getattr__)
    version, np.__version__ = np.__version__, _NEWEST_NUMPY  # type: ignore[misc]
    try:
        import numba
    finally:
        np.__version__ = version  # type: ignore[misc]
    from numba.core import base, compiler, registry, types

    base.BaseContext.__init__ = Inert.__init__  # Each decorator makes a context, which would start LLVM.
    base.BaseContext.remove_user_function = Inert()
    compiler.CompilerBase.__init__ = _refuse_to_compile
    registry.CPUDispatcher.compile = _declare
    for module in numba, types:  # A card's addresses have 64 bits, though a browser's have 32.
        vars(module).update(dict.fromkeys(("intp", "int_", "long_", "ssize_t"), types.int64))
        vars(module).update(dict.fromkeys(("uintp", "uint", "ulong", "size_t"), types.uint64))
    from numba.cuda.cudadrv import driver, dummyarray

    dummyarray.attempt_nocopy_reshape = _reshape_in_place
    driver.driver.is_initialized = True
    driver.driver.initialization_error = "there is no GPU here. Inside `warpwise.simulated()` there is one"
