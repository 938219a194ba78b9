"""TMA, the copy engine: one thread has a whole *box* of a matrix copied between global and shared memory.

A load fills with zeros past the matrix's edges, and signals an mbarrier. A store leaves out what is past
the edges, and is waited for in groups.
"""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.hardware import CHUNK, MAX_BOX_SIDE, TMA_ALIGNMENT
from warpwise.ptx.barriers import commit_group, mbarrier, wait_group
from warpwise.ptx.tiles import SWIZZLES, swizzled, tile_address
from warpwise.staging.actions import TMA_LOADS, TMA_STORES, Action
from warpwise.staging.forms import Operation
from warpwise.staging.instruction import HOPPER, Address, Instruction, Map, Value
from warpwise.staging.threads import Agent, Span, Threads
from warpwise.staging.values import CompileError, describe, one_of

__all__ = ["TensorMap", "tma_commit_group", "tma_load", "tma_store", "tma_wait_group"]

_FIRST_WITH_SHARED_CTA = (12, 8)  # the first CUDA whose TMA loads can name `.shared::cta`


@dataclass(frozen=True, eq=False, repr=False)
class TensorMap:
    """Tells TMA about a row-major matrix, on the host or the GPU. Pass it to the kernel as an argument.

    `box` is (rows, columns). In shared memory its rows lie one after another, swizzled if `swizzle` is not 0.
    """

    array: Any
    box: tuple[int, int]
    swizzle: int = 0

    def __post_init__(self) -> None:
        shape, itemsize = self.shape, self.itemsize
        dtype = np.dtype(self._interface["typestr"])
        if dtype.kind in "OSU":  # objects, bytes and strings
            raise ValueError(f"a tensor map needs a matrix of numbers, not of {dtype}")
        if len(shape) != 2 or itemsize not in (1, 2, 4, 8) or not min(shape):
            raise ValueError(f"a tensor map needs a matrix of numbers, not an array of shape {shape}")
        if self._interface.get("strides") not in (None, (shape[1] * itemsize, itemsize)):
            raise ValueError("a tensor map needs a contiguous, row-major matrix")
        if not isinstance(self.box, tuple) or len(self.box) != 2:
            raise ValueError(f"a box is (rows, columns), not {self.box!r}")
        try:
            one_of(self.swizzle, sorted(SWIZZLES), "the swizzle")
            for extent in self.box:
                one_of(extent, range(1, MAX_BOX_SIDE + 1), "each side of a box")
        except CompileError as error:
            raise ValueError(error.summary) from None
        for what, columns in ("matrix", shape[1]), ("box", self.box[1]):
            if columns * itemsize % CHUNK:
                rule = f"TMA needs rows of a multiple of {CHUNK} bytes, which is {CHUNK // itemsize} elements"
                raise ValueError(f"{rule}, but a row of this {what} has {columns}")
        if self.swizzle not in (0, self.box[1] * itemsize):
            wanted = f"a box is {self.swizzle // itemsize} columns wide"
            raise ValueError(f"with a {self.swizzle}-byte swizzle, {wanted}, not {self.box[1]}")

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self._interface["shape"])

    @property
    def itemsize(self) -> int:
        return np.dtype(self._interface["typestr"]).itemsize

    @property
    def nbytes(self) -> int:
        """Of one box, which is what a load counts on its mbarrier, even past the edge."""
        return self.box[0] * self.box[1] * self.itemsize

    def __repr__(self) -> str:
        matrix = f"{self.shape} of {self.itemsize}-byte elements"
        return f"TensorMap({matrix}, box={self.box}, swizzle={self.swizzle})"

    @property
    def _interface(self) -> dict[str, Any]:
        if isinstance(self.array, np.ndarray):
            return self.array.__array_interface__
        if not hasattr(self.array, "__cuda_array_interface__"):
            raise ValueError(f"a tensor map needs an array, not a {type(self.array).__name__}")
        return self.array.__cuda_array_interface__

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        """With its array on the GPU, a launch sees the map as the 128 bytes that the driver encodes."""
        if isinstance(self.array, np.ndarray):
            raise AttributeError("the array is not on the GPU")
        return self._encoded.__cuda_array_interface__ | {"stream": None}

    @property
    def _numba_type_(self) -> Any:
        """A kernel starts with a `fence.proxy.tensormap` for each argument of this type."""
        from warpwise.gpu.tensor_maps import NUMBA_TYPE

        return NUMBA_TYPE

    @functools.cached_property
    def _encoded(self) -> Any:
        from warpwise.gpu.tensor_maps import encode

        return encode(self)


@Operation
def tma_load(
    tile: Any, index: Any, source: Any, at: Any, barriers: Any, barrier: Any, multicast: Any = None
) -> None:
    """Start copying the box that begins at `at = (row, column)` of the map `source` to `tile[index]`.

    `multicast` has a bit for each block of the cluster that gets the box and the signal, at the same address.
    """
    alone = multicast is None

    def meaning(
        threads: Threads, tile: Span, matrix: Any, row: Any, column: Any, barrier: Span, ranks: Any
    ) -> None:
        in_global, in_shared = _box(threads, tile, matrix, row, column)
        tensor_map, _ = matrix
        threads.count("tma_load_bytes", tensor_map.nbytes)
        if not alone:
            threads.require(ranks != 0, "error", "the mask of a multicast names no block")
        threads.deliver(in_global, in_shared, barrier, None if alone else ranks)

    def spelt(space: str) -> str:
        opcode = f"cp.async.bulk.tensor.2d.shared::{space}.global.mbarrier::complete_tx::bytes"
        places = "[<tile>], [<matrix>, {<column>, <row>}], [<barrier>]"
        return f"{opcode} {places};" if alone else f"{opcode}.multicast::cluster {places}, <ranks>;"

    # For compute capability 12, a load to `.shared::cluster` compiles to a call into the driver's code.
    ptx = spelt("cta" if alone else "cluster")
    fallback = _FIRST_WITH_SHARED_CTA, spelt("cluster")
    Instruction("tma_load", ptx, HOPPER, meaning, Action.COPY, TMA_LOADS, fallback=fallback).issue(
        **_operands(tile, index, source, at),
        barrier=mbarrier(barriers, barrier),
        ranks=Value(0 if alone else multicast, np.uint16, "`multicast`"),
    )


@Operation
def tma_store(target: Any, at: Any, tile: Any, index: Any) -> None:
    """Start copying a box from `tile[index]` to `at = (row, column)` of the map `target`."""

    def meaning(threads: Threads, tile: Span, matrix: Any, row: np.ndarray, column: np.ndarray) -> None:
        summary = "a TMA store cannot start before the matrix does"
        threads.require((row >= 0) & (column >= 0), "out-of-bounds", summary)
        in_global, in_shared = _box(threads, tile, matrix, row, column)
        tensor_map, _ = matrix
        threads.count("tma_store_bytes", tensor_map.nbytes)
        threads.write(in_global, threads.read(in_shared, Agent.TMA_STORE_READ), Agent.TMA_STORE_WRITE)

    ptx = "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [<matrix>, {<column>, <row>}], [<tile>];"
    store = Instruction("tma_store", ptx, HOPPER, meaning, Action.COPY, TMA_STORES)
    store.issue(**_operands(tile, index, target, at, written=True))


@Operation
def tma_commit_group() -> None:
    """Make one group of the stores that this thread has started since its last commit."""
    commit_group(TMA_STORES, "cp.async.bulk.commit_group;", HOPPER)


@Operation
def tma_wait_group(pending: Any, read: Any = False) -> None:
    """Wait until at most the latest `pending` groups are in flight; with `read`, still reading tiles."""
    wait_group(TMA_STORES, "cp.async.bulk.wait_group", pending, HOPPER, read=read)


def _operands(tile: Any, index: Any, matrix: Any, at: Any, written: bool = False) -> dict[str, Any]:
    if not isinstance(at, tuple) or len(at) != 2:
        raise CompileError(f"the place in the matrix must be (row, column), but it is {describe(at)}")
    return {
        "tile": Address(tile, index, "shared", CHUNK, alignment=TMA_ALIGNMENT),
        "matrix": Map(matrix, written),
        "row": Value(at[0], role="the row"),
        "column": Value(at[1], role="the column"),
    }


def _box(threads: Threads, tile: Span, mapped: Any, row: Any, column: Any) -> tuple[Span, Span]:
    """The box's chunks in global memory, and the same in shared memory."""
    tensor_map, matrix = mapped
    rows, columns = tensor_map.shape
    itemsize = tensor_map.itemsize
    tile_address(threads, tile, tensor_map.swizzle, within=1)  # for its check of the alignment
    summary = f"a box must start at a multiple of {CHUNK} bytes along a row"
    advice = f"Its column must be a multiple of {CHUNK // itemsize}. Is the place given as (row, column)?"
    threads.require(column * itemsize % CHUNK == 0, "misaligned", summary, advice)
    offsets = np.arange(0, tensor_map.nbytes, CHUNK, dtype=np.int64)
    box_row, box_column = np.divmod(offsets // itemsize, tensor_map.box[1])
    down, across = row[:, None] + box_row, column[:, None] + box_column
    inside = (down >= 0) & (down < rows) & (across >= 0) & (across < columns)
    in_global = matrix.chunks((down * columns + across) * itemsize, used=inside)
    return in_global, tile.chunks(swizzled(offsets, tensor_map.swizzle))
