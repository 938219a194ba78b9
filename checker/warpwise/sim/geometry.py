"""The shape of a launch and of its batches, and how their threads are numbered and named.

A thread's *id* is `block << 10 | thread`, each counted with x fastest. So `id >> 5` numbers warps.

Ids, warps and addresses are shifted and packed into keys, so they are int64 from the start. NumPy's default
integer would not do: in a browser it has 32 bits, and overflows in silence.
"""

import math
import operator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.diagnostics.wording import noun_for
from warpwise.hardware import MAX_BLOCK, MAX_BLOCK_THREADS, MAX_GRID, WARP, ceil_div

NOBODY = -1  # stands for no thread in an array of threads
THREAD_BITS = (MAX_BLOCK_THREADS - 1).bit_length()
_LANE_BITS = (WARP - 1).bit_length()
MAX_THREADS = MAX_BLOCKS = 1 << 24  # the simulator's own limits on one launch
MAX_PROGRAM_THREADS = 1 << 27  # on one by a whole program, which is not traced

Dims = tuple[int, int, int]


@dataclass(frozen=True)
class Geometry:
    grid: Dims
    block: Dims

    @classmethod
    def of(cls, grid: Any, block: Any) -> Self:
        return cls(_dims("grid", grid), _dims("block", block))

    @property
    def blocks(self) -> int:
        return math.prod(self.grid)

    @property
    def block_threads(self) -> int:
        return math.prod(self.block)

    @property
    def block_warps(self) -> int:
        return ceil_div(self.block_threads, WARP)

    @property
    def threads(self) -> int:
        return self.blocks * self.block_threads

    def require_launchable(self) -> None:
        """Refuse what a card would refuse."""
        if self.block_threads > MAX_BLOCK_THREADS:
            summary = f"a block of {self.block_threads:,} threads cannot be launched"
            why = f"A block holds at most {MAX_BLOCK_THREADS:,} threads. Use more blocks."
            raise Fault(Finding("error", summary, why))
        for what, dims, limits in (("block", self.block, MAX_BLOCK), ("grid", self.grid, MAX_GRID)):
            for axis, size, limit in zip("xyz", dims, limits, strict=True):
                if size > limit:
                    summary = f"a {what} of {size:,} along {axis} cannot be launched"
                    raise Fault(Finding("error", summary, f"The limit along {axis} is {limit:,}."))

    def require_simulable(self, max_threads: int = MAX_THREADS) -> None:
        """Refuse that too, and then what is too much for the simulator to run whole."""
        self.require_launchable()
        for what, size, limit in (
            ("threads", self.threads, max_threads),
            ("blocks", self.blocks, MAX_BLOCKS),
        ):
            if size > limit:
                why = f"The simulator runs at most {limit:,} {what}. Try a smaller input."
                raise Fault(Finding("unsupported", f"a launch of {size:,} {what} is too large", why))

    def ids(self, first_block: int, blocks: int) -> np.ndarray:
        return self.ids_in(np.arange(first_block, first_block + blocks))

    def ids_in(self, blocks: np.ndarray) -> np.ndarray:
        return ((blocks.astype(np.int64)[:, None] << THREAD_BITS) + np.arange(self.block_threads)).ravel()

    def block_name(self, block: int) -> str:
        return f"block {_coordinates(block, self.grid)}"

    def thread_name(self, thread_id: int, with_block: bool = True) -> str:
        """`thread 4`, or `thread (x=1, y=2) of block 3` in a launch that needs all that."""
        name = f"thread {_coordinates(thread_of(int(thread_id)), self.block)}"
        if with_block and self.blocks > 1:
            name += f" of {self.block_name(block_of(int(thread_id)))}"
        return name

    def __str__(self) -> str:
        blocks = f"{_extent(self.grid)} {noun_for(self.blocks, 'block')}"
        threads = f"{_extent(self.block)} {noun_for(self.block_threads, 'thread')}"
        axes = max(rank(self.grid), rank(self.block))
        if axes > 1:
            threads += f" ({' by '.join('xyz'[:axes])})"
        return f"{blocks} of {threads}"


class Batch:
    """The blocks that the simulator runs together.

    Within it, threads are numbered from 0 with no gaps, so a thread's number is its place in every vector.
    `threads` is a sorted array of such numbers. `block` and `warp` count within the batch too.
    """

    def __init__(self, geometry: Geometry, numbers: np.ndarray) -> None:
        self.geometry = geometry
        self.numbers = numbers.astype(np.int64)  # of its blocks in the grid: consecutive, unless sampled
        self.first_block = int(numbers[0])
        self.blocks = blocks = len(numbers)
        self.size = blocks * geometry.block_threads
        self.ids = geometry.ids_in(numbers)
        self.everyone = np.arange(self.size, dtype=np.int64)
        self.block = np.arange(blocks, dtype=np.int64).repeat(geometry.block_threads)
        first_warps = np.arange(blocks, dtype=np.int64) * geometry.block_warps
        self.warp = (first_warps[:, None] + np.arange(geometry.block_threads) // WARP).ravel()
        self.alive = np.ones(self.size, bool)
        self.living = self.size
        self._latest_ids = self.everyone, self.ids

    @cached_property
    def bit(self) -> np.ndarray:
        """Each thread's bit in a warp mask."""
        return 1 << lane_of(self.ids)

    def pick(self, per_thread: np.ndarray, threads: np.ndarray) -> np.ndarray:
        """`per_thread[threads]`, with no copy in the usual case that all threads run together."""
        return per_thread if threads is self.everyone else per_thread[threads]

    def ids_of(self, threads: np.ndarray) -> np.ndarray:
        """The latest answer is kept, since each observer asks about the same group."""
        if threads is not self._latest_ids[0]:
            self._latest_ids = threads, self.pick(self.ids, threads)
        return self._latest_ids[1]

    def masks_of(self, chosen: np.ndarray) -> np.ndarray:
        """For each warp, the bits of its lanes that are among the chosen threads."""
        warps = self.blocks * self.geometry.block_warps
        return np.bincount(self.warp[chosen], weights=self.bit[chosen], minlength=warps).astype(np.int64)

    def union(self, waiting: np.ndarray | None, arriving: np.ndarray) -> np.ndarray:
        """One group from two that have no thread in common."""
        if waiting is None:
            return arriving
        if len(waiting) + len(arriving) == self.size:
            return self.everyone
        return np.sort(np.concatenate((waiting, arriving)), kind="stable")


def block_of(thread_id: Any) -> Any:
    return thread_id >> THREAD_BITS


def thread_of(thread_id: Any) -> Any:
    return thread_id & (MAX_BLOCK_THREADS - 1)


def warp_of(thread_id: Any) -> Any:
    return thread_id >> _LANE_BITS


def lane_of(thread_id: Any) -> Any:
    return thread_id & (WARP - 1)


def _dims(what: str, value: Any) -> Dims:
    try:
        sizes = [operator.index(size) for size in (value if isinstance(value, tuple | list) else [value])]
    except TypeError:
        raise TypeError(f"the {what} must be an integer or a tuple of integers, not {value!r}") from None
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise ValueError(f"the {what} needs one to three sizes, each at least 1, not {value!r}")
    x, y, z = [*sizes, 1, 1][:3]
    return x, y, z


def position_in(dims: Dims, number: Any) -> tuple[Any, Any, Any]:
    """The x, y and z of a block in its grid, or of a thread in its block."""
    rest, x = divmod(number, dims[0])
    z, y = divmod(rest, dims[1])
    return x, y, z


def rank(dims: Dims) -> int:
    """How many of the three axes are in use."""
    if dims[2] > 1:
        return 3
    return 2 if dims[1] > 1 else 1


def _extent(dims: Dims) -> str:
    return "×".join(map(str, dims[: rank(dims)]))


def _coordinates(number: int, dims: Dims) -> str:
    if rank(dims) == 1:
        return str(number)
    position = position_in(dims, number)[: rank(dims)]
    return "(" + ", ".join(f"{axis}={at}" for axis, at in zip("xyz", position, strict=False)) + ")"
