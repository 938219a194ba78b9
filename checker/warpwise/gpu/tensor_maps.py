"""Has the driver encode a tensor map, and keeps the result in the GPU's memory."""

import ctypes
from typing import Any

import numpy as np

from warpwise.ptx.tma import TensorMap

ENCODED = np.zeros(128, np.uint8)
"""What a kernel's argument looks like to the compiler."""
_ELEMENTS = {1: "UINT8", 2: "UINT16", 4: "UINT32", 8: "UINT64"}


def encode(tensor_map: TensorMap) -> Any:
    from cuda.bindings import driver
    from numba import cuda

    (rows, columns), (height, width) = tensor_map.shape, tensor_map.box
    address, swizzle = tensor_map.array.__cuda_array_interface__["data"][0], tensor_map.swizzle
    if address % 16:
        raise ValueError("TMA needs a matrix that starts at a multiple of 16 bytes")
    cuda.current_context()
    status, encoded = driver.cuTensorMapEncodeTiled(
        getattr(driver.CUtensorMapDataType, f"CU_TENSOR_MAP_DATA_TYPE_{_ELEMENTS[tensor_map.itemsize]}"),
        2,
        address,
        [driver.cuuint64_t(columns), driver.cuuint64_t(rows)],
        [driver.cuuint64_t(columns * tensor_map.itemsize)],
        [driver.cuuint32_t(width), driver.cuuint32_t(height)],
        [driver.cuuint32_t(1)] * 2,
        driver.CUtensorMapInterleave.CU_TENSOR_MAP_INTERLEAVE_NONE,
        getattr(driver.CUtensorMapSwizzle, f"CU_TENSOR_MAP_SWIZZLE_{f'{swizzle}B' if swizzle else 'NONE'}"),
        driver.CUtensorMapL2promotion.CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
        driver.CUtensorMapFloatOOBfill.CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE,
    )
    if status != driver.CUresult.CUDA_SUCCESS:
        raise ValueError(f"the driver refuses {tensor_map}: {status.name}")
    return cuda.to_device(
        np.frombuffer(bytearray(ctypes.string_at(encoded.getPtr(), ENCODED.size)), np.uint8)
    )
