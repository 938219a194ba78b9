"""The device and the context that numba-cuda asks for memory, streams, events and the card's properties."""

import contextlib
import functools
import json
import sys
from collections.abc import Iterator
from importlib import resources
from typing import Any, NamedTuple, NoReturn

from warpwise.gpu import internals
from warpwise.hardware import GLOBAL_ALIGNMENT, H100_CAPABILITY, H100_MEMORY, H100_NAME
from warpwise.host import streams
from warpwise.host.card import CARD
from warpwise.host.errors import NotSimulated
from warpwise.host.memory import Buffer, Kind
from warpwise.host.streams import Event, Stream


class ComputeCapability(NamedTuple):
    major: int
    minor: int


@functools.cache
def _attributes() -> dict[str, int]:
    """All that the driver says of an H100, by the names that follow `CU_DEVICE_ATTRIBUTE_`."""
    return json.loads(resources.files("warpwise.host").joinpath("h100.json").read_bytes())


class Gpu:
    id = 0
    name = internals.device_name(H100_NAME)
    uuid = "GPU-00000000-0000-0000-0000-000000000000"
    compute_capability = ComputeCapability(*H100_CAPABILITY)
    supports_float16 = supports_bfloat16 = supports_fp8 = True

    def __getattr__(self, name: str) -> int:
        if name == "MULTIPROCESSOR_COUNT" and CARD.devices:
            return CARD.device.multiprocessors
        if name not in _attributes():
            raise AttributeError(f"a device has no attribute {name!r}")
        return _attributes()[name]

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} {self.name!r}>"

    def get_primary_context(self) -> "Context":
        return CONTEXT

    def reset(self) -> None:
        CONTEXT.reset()


class Context:
    device = Gpu()
    deallocations = internals.PendingDeallocations()  # always empty: memory is freed with its last array

    def memalloc(self, bytesize: int) -> Any:
        if bytesize > self.get_memory_info().free:
            raise internals.driver_error("CUDA_ERROR_OUT_OF_MEMORY", f"{bytesize:,} bytes are not free")
        return self._allocate("device", bytesize)

    def memallocmanaged(self, bytesize: int, attach_global: bool = True) -> Any:
        return self._allocate("managed", bytesize)

    def memhostalloc(
        self, bytesize: int, mapped: bool = False, portable: bool = False, wc: bool = False
    ) -> Any:
        return self._allocate("mapped" if mapped else "pinned", bytesize)

    def _allocate(self, kind: Kind, nbytes: int) -> Any:
        if nbytes + GLOBAL_ALIGNMENT > sys.maxsize:
            why = f"In a browser, an array has to be under {(sys.maxsize + 1) >> 30} GB."
            raise NotSimulated(f"an array of {nbytes:,} bytes here", why)
        with CARD.lock:
            buffer = CARD.memory.add(Buffer.allocate(kind, nbytes))
        return internals.Pointer(self, buffer.address, nbytes, buffer)

    def mempin(self, owner: Any, pointer: int, size: int, mapped: bool = False) -> Any:
        with CARD.lock:
            if CARD.memory.overlaps(pointer, size):
                raise internals.driver_error(
                    "CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED", "it is pinned already"
                )
            buffer = CARD.memory.add(Buffer("mapped" if mapped else "pinned", pointer, size, owner))
        return internals.Pointer(self, pointer, size, buffer, finalizer=functools.partial(_unpin, buffer))

    def get_memory_info(self) -> Any:
        return internals.MemoryInfo(H100_MEMORY - CARD.memory.device_bytes, H100_MEMORY)

    def create_stream(self) -> Stream:
        return Stream()

    def create_external_stream(self, ptr: int) -> Stream:
        if not isinstance(ptr, int):
            raise TypeError("ptr for external stream must be an int")
        return Stream(ptr)

    def get_default_stream(self) -> Stream:
        return Stream(streams.DEFAULT_HANDLE)

    def get_legacy_default_stream(self) -> Stream:
        return Stream(streams.LEGACY_HANDLE)

    def get_per_thread_default_stream(self) -> Stream:
        return Stream(streams.PER_THREAD_HANDLE)

    def create_event(self, timing: bool = True) -> Event:
        return Event(timing)

    def synchronize(self) -> None:
        CARD.synchronize()

    def reset(self) -> None:
        """As `cuda.close()` does."""
        with CARD.lock:
            CARD.synchronize()
            CARD.memory.free_device_memory()

    @property
    def memory_manager(self) -> "Context":
        return self

    def push(self) -> None:
        """There is one context, and it is always current."""

    pop = push

    @contextlib.contextmanager
    def defer_cleanup(self) -> Iterator[None]:
        yield

    def __repr__(self) -> str:
        return "<simulated CUDA context of device 0>"

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotSimulated(f"the context's `{name}`")


def _unpin(buffer: Buffer) -> None:
    with CARD.lock:
        if CARD.devices:
            CARD.finish([buffer])
        CARD.memory.remove(buffer)


CONTEXT = Context()
