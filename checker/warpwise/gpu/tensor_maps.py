# mypy: allow-subclassing-any, allow-untyped-decorators
"""A tensor map on the card: 128 bytes of global memory, which the driver encodes and a kernel acquires."""

import ctypes
import functools
from typing import Any

import numpy as np
from numba import cuda
from numba.cuda import extending, types
from numba.cuda.descriptor import cuda_target

from warpwise.gpu.lowering import Lowering, Typed
from warpwise.hardware import CHUNK, TENSOR_MAP_BYTES
from warpwise.ptx.tma import TensorMap
from warpwise.staging import forms
from warpwise.staging.instruction import HOPPER, Instruction, Map
from warpwise.staging.values import Buffer

_KEPT_MAPS = 4096


class Encoded(types.Array):
    """An array of bytes, with a type of its own so that a kernel knows which of its arguments to acquire."""


NUMBA_TYPE = Encoded(types.uint8, 1, "C", name="TensorMap")


@forms.Operation
def _acquire(tensor_map: Any) -> None:
    """Let TMA see the map that the host has copied to global memory.

    TMA reads maps through a cache of its own, which may still hold an earlier map from the same address.
    One thread fences for its block, since the fences of many warps queue up for most of a microsecond.
    """
    ptx = (
        "{ .reg .pred p; .reg .b32 t; mov.u32 t, %tid.x; setp.ne.u32 p, t, 0; @p bra over; "
        f"fence.proxy.tensormap::generic.acquire.sys [<matrix>], {TENSOR_MAP_BYTES}; over: bar.sync 0; }}"
    )
    fence = Instruction("acquire_map", ptx, HOPPER, lambda threads, matrix: None)
    fence.issue(matrix=Map(tensor_map, written=False))


@extending.register_model(Encoded)
class _Model(extending.core_models.ArrayModel):
    def from_argument(self, builder: Any, value: Any) -> Any:
        """Runs for the start of each function that takes a map. Only the kernel acquires it.

        The fence makes TMA fetch the map again, so one before each copy would halve the speed of a product.
        """
        encoded = super().from_argument(builder, value)
        # numba compiles a device function while it is still typing the caller.
        is_kernel = not cuda_target.typing_context.callstack
        if is_kernel:
            buffer = Buffer(Typed(NUMBA_TYPE, encoded), np.dtype(np.uint8), 1)
            forms.call(Lowering(cuda_target.target_context, builder), _acquire, [buffer], {}, "TensorMap")
        return encoded


@extending.lower_cast(Encoded, types.Array)
def _as_plain_array(context: Any, builder: Any, given: Any, wanted: Any, value: Any) -> Any:
    """For a device function whose signature declares a map as `uint8[::1]`."""
    return value


cuda_target.target_context.refresh()


def encode(tensor_map: TensorMap) -> Any:
    address = tensor_map.array.__cuda_array_interface__["data"][0]
    if address % CHUNK:
        raise ValueError(f"TMA needs a matrix that starts at a multiple of {CHUNK} bytes")
    # Copying a map to the card waits for all earlier launches, so one that is made again is reused. The
    # context keeps them, since their memory goes when it does.
    kept = cuda.current_context().extras
    if __name__ not in kept:
        kept[__name__] = functools.lru_cache(_KEPT_MAPS)(_encoded_at)
    return kept[__name__](address, tensor_map.shape, tensor_map.itemsize, tensor_map.box, tensor_map.swizzle)


def _encoded_at(
    address: int, shape: tuple[int, int], itemsize: int, box: tuple[int, int], swizzle: int
) -> Any:
    from cuda.bindings import driver

    rows, columns = shape
    height, width = box
    pattern = f"{swizzle}B" if swizzle else "NONE"
    status, encoded = driver.cuTensorMapEncodeTiled(
        getattr(driver.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_UINT{8 * itemsize}"),
        2,  # dimensions, of which the fastest comes first below
        address,
        [driver.cuuint64_t(columns), driver.cuuint64_t(rows)],
        [driver.cuuint64_t(columns * itemsize)],  # bytes from one row to the next
        [driver.cuuint32_t(width), driver.cuuint32_t(height)],
        [driver.cuuint32_t(1)] * 2,  # A box skips no elements.
        driver.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
        getattr(driver.CUtensorMapSwizzle, f"CU_TENSOR_MAP_SWIZZLE_{pattern}"),
        driver.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        driver.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    )
    if status != driver.CUresult.CUDA_SUCCESS:
        raise ValueError(f"the driver refuses a tensor map of {shape} with the box {box}: {status.name}")
    data = bytearray(ctypes.string_at(encoded.getPtr(), TENSOR_MAP_BYTES))
    return cuda.to_device(np.frombuffer(data, np.uint8))
