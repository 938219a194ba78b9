"""One launch on the card, in whichever process runs it."""

import statistics
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from warpwise.gpu.dispatch import dispatcher
from warpwise.ptx.tma import TensorMap
from warpwise.sim.geometry import Geometry
from warpwise.source.function import Function, fingerprint

_ROUNDS, _LAUNCHES = 5, 10

_kernels: dict[object, Any] = {}


@dataclass(frozen=True)
class Job:
    kernel: Function
    geometry: Geometry
    arguments: Sequence[Any]
    shared_bytes: int = 0
    fill_card: bool = False
    """Instead of the geometry's grid, launch as many blocks as the card holds at once."""
    timed: bool = False


@dataclass(frozen=True)
class Outcome:
    arrays: dict[int, np.ndarray]
    """Each NumPy argument after the launch, by position."""
    geometry: Geometry
    blocks_per_sm: int
    seconds: float | None


def host_arrays(arguments: Sequence[Any]) -> dict[int, np.ndarray]:
    """The NumPy arrays among a launch's arguments, or behind its tensor maps, by position."""
    arrays = (each.array if isinstance(each, TensorMap) else each for each in arguments)
    return {position: each for position, each in enumerate(arrays) if isinstance(each, np.ndarray)}


def perform(job: Job, compiled: Callable[[], None] = lambda: None) -> Outcome:
    """Compile, call `compiled`, and launch."""
    from cuda.bindings import driver
    from numba import cuda

    hosts = host_arrays(job.arguments)
    copies = {id(each): cuda.to_device(each if each.flags.forc else each.copy()) for each in hosts.values()}
    arguments = [
        replace(each, array=copies[id(each.array)])
        if isinstance(each, TensorMap) and position in hosts
        else copies.get(id(each), each)
        for position, each in enumerate(job.arguments)
    ]
    key = fingerprint(job.kernel)
    if key not in _kernels:
        _kernels[key] = dispatcher(job.kernel)
    kernel, device, geometry = _kernels[key], cuda.get_current_device(), job.geometry
    with warnings.catch_warnings(action="ignore"):  # numba warns of every small grid
        function = kernel.compile(tuple(map(kernel.typeof_pyval, arguments)))._codelibrary.get_cufunc()
        if job.shared_bytes:
            # Past 48 KB with the static arrays, a kernel has to ask. numba has no public way to.
            attribute = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            (status,) = driver.cuKernelSetAttribute(attribute, job.shared_bytes, function.handle, device.id)
            if status != driver.CUresult.CUDA_SUCCESS:
                raise ValueError(f"this card cannot give a block {job.shared_bytes:,} bytes of shared memory")
        context = cuda.current_context()
        resident = context.get_active_blocks_per_multiprocessor(
            function, geometry.block_threads, job.shared_bytes
        )
        if job.fill_card:
            geometry = Geometry.of(resident * device.MULTIPROCESSOR_COUNT, geometry.block)
        configured = kernel[geometry.grid, geometry.block, 0, job.shared_bytes]
        compiled()
        configured(*arguments)
        cuda.synchronize()
        arrays = {position: copies[id(each)].copy_to_host() for position, each in hosts.items()}
        return Outcome(
            arrays, geometry, resident, _time(lambda: configured(*arguments)) if job.timed else None
        )


def _time(launch: Callable[[], None]) -> float:
    """The median time of one launch. They are queued back to back, which hides the host's share."""
    from numba import cuda

    rounds = []
    for _ in range(_ROUNDS):
        start, end = cuda.event(), cuda.event()
        launch()
        start.record()
        for _ in range(_LAUNCHES):
            launch()
        end.record()
        end.synchronize()
        rounds.append(cuda.event_elapsed_time(start, end) / _LAUNCHES / 1000)
    return statistics.median(rounds)
