"""One launch on the card, in whichever process runs it."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np

from warpwise.gpu.compiler import dispatcher
from warpwise.gpu.machine import DoesNotFit
from warpwise.ptx.tma import TensorMap
from warpwise.sim.geometry import Geometry
from warpwise.source.function import Function, fingerprint

_kernels: dict[object, Any] = {}  # numba's dispatcher for each kernel, which keeps what it has compiled


class Task(Protocol):
    """What the worker process can be asked to do."""

    @property
    def kernel(self) -> Function:
        """Who is to blame for a fault."""

    @property
    def arguments(self) -> Sequence[Any]: ...

    def perform(self, compiled: Callable[[], None]) -> Any:
        """The time limit runs from the call of `compiled`."""


@dataclass(frozen=True)
class Job:
    kernel: Function
    geometry: Geometry
    arguments: Sequence[Any]
    shared_bytes: int = 0
    fill_card: bool = False  # instead of the geometry's grid, launch as many blocks as the card holds at once
    timed: bool = False

    def perform(self, compiled: Callable[[], None] = lambda: None) -> "Outcome":
        """Compile, call `compiled`, and launch."""
        from numba import cuda

        from warpwise.gpu.timing import median_seconds

        with warnings.catch_warnings(action="ignore"):  # numba warns of every small grid
            launch = Launch(self)
            compiled()
            launch()
            cuda.synchronize()
            arrays = {position: each.copy_to_host() for position, each in launch.arrays.items()}
            seconds = median_seconds({"": launch})[""] if self.timed else None
        return Outcome(arrays, launch.geometry, launch.blocks_per_sm, seconds)


@dataclass(frozen=True)
class Outcome:
    arrays: dict[int, np.ndarray]  # each NumPy argument after the launch, by position
    geometry: Geometry
    blocks_per_sm: int
    seconds: float | None


def host_arrays(arguments: Sequence[Any]) -> dict[int, np.ndarray]:
    """The NumPy arrays among a launch's arguments, or behind its tensor maps, by position."""
    arrays = (each.array if isinstance(each, TensorMap) else each for each in arguments)
    return {position: each for position, each in enumerate(arrays) if isinstance(each, np.ndarray)}


class Launch:
    """A job, compiled, with its arrays on the card. Calling it queues the kernel."""

    def __init__(self, job: Job) -> None:
        from numba import cuda

        hosts = host_arrays(job.arguments)
        # By identity, so that an array that is passed twice is one array on the card too.
        copies = {id(a): cuda.to_device(a if a.flags.forc else a.copy()) for a in hosts.values()}
        self.arrays = {position: copies[id(each)] for position, each in hosts.items()}
        self._arguments = [self._on_card(position, each) for position, each in enumerate(job.arguments)]
        key = fingerprint(job.kernel)
        if key not in _kernels:
            _kernels[key] = dispatcher(job.kernel)
        kernel = _kernels[key]
        device = cuda.get_current_device()
        compiled = kernel.compile(tuple(map(kernel.typeof_pyval, self._arguments)))
        function = compiled._codelibrary.get_cufunc()
        if job.shared_bytes:
            _allow_shared_memory(function, device, job.shared_bytes)
        self.blocks_per_sm = cuda.current_context().get_active_blocks_per_multiprocessor(
            function, job.geometry.block_threads, job.shared_bytes
        )
        resident = self.blocks_per_sm * device.MULTIPROCESSOR_COUNT
        self.geometry = Geometry.of(resident, job.geometry.block) if job.fill_card else job.geometry
        if compiled.cooperative and 0 < resident < self.geometry.blocks:
            wanted = f"a grid that synchronises needs all its {self.geometry.blocks:,} blocks at once"
            raise DoesNotFit(f"{wanted}, and the card holds {resident:,}")
        self._configured = kernel[self.geometry.grid, self.geometry.block, 0, job.shared_bytes]

    def _on_card(self, position: int, argument: Any) -> Any:
        if not isinstance(argument, TensorMap):
            return self.arrays.get(position, argument)
        if position in self.arrays:
            argument = replace(argument, array=self.arrays[position])
        return argument

    def __call__(self) -> None:
        self._configured(*self._arguments)


def _allow_shared_memory(function: Any, device: Any, nbytes: int) -> None:
    """Past 48 KB with the static arrays, a kernel has to ask. numba has no public way to."""
    from cuda.bindings import driver

    attribute = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    (status,) = driver.cuKernelSetAttribute(attribute, nbytes, function.handle, device.id)
    if status != driver.CUresult.CUDA_SUCCESS:
        raise DoesNotFit(f"the card cannot give a block {nbytes:,} bytes of shared memory")
