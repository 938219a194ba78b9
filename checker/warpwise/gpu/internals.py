# mypy: allow-subclassing-any
"""The parts of numba-cuda's internals that `host/` builds on. Plain numba, as on macOS, has the same ones."""

import ctypes
import traceback
from collections.abc import Callable
from typing import Any

from numba import cuda
from numba.cuda.cudadrv import devicearray, driver

IS_NUMBA_CUDA = getattr(cuda, "implementation", "") == "NVIDIA"
if IS_NUMBA_CUDA:
    from cuda.core._utils.cuda_utils import CUDAError as LaunchError
    from numba.cuda.core.errors import TypingError
else:
    from numba.core.errors import TypingError
    from numba.cuda.cudadrv.error import CudaDriverError as LaunchError

__all__ = ["LaunchError", "TypingError"]
Stream = driver.Stream
MemoryInfo = driver.MemoryInfo
PendingDeallocations = driver._PendingDeallocs
DeviceNDArray = devicearray.DeviceNDArray
DeviceRecord = devicearray.DeviceRecord
host_address = driver.host_pointer
auto_device = devicearray.auto_device
_ERROR_CODES = {
    "CUDA_ERROR_INVALID_VALUE": 1,
    "CUDA_ERROR_OUT_OF_MEMORY": 2,
    "CUDA_ERROR_INVALID_HANDLE": 400,
    "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED": 712,
}


class Pointer(driver.MemoryPointer, driver.mviewbuf.MemAlloc):
    """Serves for every kind of memory: the second base lets NumPy make an array on it."""

    def __init__(
        self, context: Any, address: int, size: int, owner: Any, finalizer: Callable[[], None] | None = None
    ) -> None:
        super().__init__(context, ctypes.c_void_p(address), size, owner, finalizer)
        self._bufptr_, self._buflen_ = address, size


def device_address(memory: Any) -> int:
    """Of a device array or a pointer."""
    return driver.device_pointer(memory) or 0


def is_measuring_a_broadcast() -> bool:
    """Before it copies an array whose strides are all zero, numba reads one element of the target."""
    return any(frame.f_code is devicearray.array_core.__code__ for frame, _ in traceback.walk_stack(None))


def device_name(name: str) -> str | bytes:
    return name if IS_NUMBA_CUDA else name.encode()


def driver_error(code: str, why: str) -> Exception:
    return driver.CudaAPIError(_ERROR_CODES[code], f"{code}: {why}")
