"""Which thread owns each cell, drawn from plain arrays. The pictures of layouts and of runs both use it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.wording import span
from warpwise.sim.geometry import Geometry, rank
from warpwise.viz.painter import legend, palette
from warpwise.viz.painter.drawing import Colour
from warpwise.viz.painter.grids import Grid, is_index, laid_out, require_drawable
from warpwise.viz.painter.page import Page


@dataclass(frozen=True)
class Owners:
    """One titled grid. Its arrays all have the shape of the tensor, in any number of dimensions."""

    title: str
    threads: np.ndarray  # the number of each cell's thread, or `NOBODY`
    values: np.ndarray | None = None  # which of that thread's values the cell is, unless negative
    marked: np.ndarray | None = None  # as differing
    several: np.ndarray | None = None  # the cells that have more threads than the one in `threads`
    outlined: np.ndarray | None = None
    tile: tuple[int, ...] | None = None  # thick lines cut the grid into pieces of this shape

    def __post_init__(self) -> None:
        shape = np.shape(self.threads)
        names = "threads", "values", "marked", "several", "outlined"
        arrays = {name: np.asarray(getattr(self, name)) for name in names if getattr(self, name) is not None}
        for name, array in arrays.items():
            kinds, noun = ("iu", "integers") if name in ("threads", "values") else ("b", "booleans")
            if array.dtype.kind not in kinds or array.shape != shape or not shape or not array.size:
                wanted = f"{noun}, one for each cell of a shape {shape} that has some"
                given = f"{array.dtype} of shape {array.shape}"
                raise BadOption(f"the {name} of {self.title!r} must be {wanted}, not {given}")
            object.__setattr__(self, name, array if kinds == "b" else array.astype(np.int64))
        require_drawable(self.threads.size)


def grids_of(owners: Owners, block: int | Geometry) -> list[Grid]:
    """`block` is the shape of the block that the threads are in, or just how many they are."""
    geometry = _geometry(block)
    threads = owners.threads.ravel("F")
    values = np.full(threads.size, -1) if owners.values is None else owners.values.ravel("F")
    several, marked, outlined = (
        np.zeros(threads.size, bool) if mask is None else mask.ravel("F")
        for mask in (owners.several, owners.marked, owners.outlined)
    )
    fills = palette.ramp(geometry.block_threads)[threads % geometry.block_threads]
    fills[several] = palette.SEVERAL
    fills[threads < 0] = palette.IDLE
    is_flat = rank(geometry.block) == 1
    along_row = len(owners.threads) if owners.threads.ndim > 1 else 1

    def label(first: int, last: int) -> str:
        if threads[first] < 0:
            return "–"
        name = f"T{threads[first]}" if is_flat else palette.thread_label(geometry, threads[first])
        if several[first]:
            name += "+"
        held = values[first : last + 1 : along_row].tolist()
        in_order = held[0] >= 0 and held == list(range(held[0], held[0] + len(held)))
        return f"{name}\nV{span(held[0], held[-1])}" if in_order else name

    whole = Grid(owners.title, threads, fills, label, tile=owners.tile, marked=marked, outlined=outlined)
    # Neighbours are alike if they agree in all three, which are packed into one number.
    return laid_out(whole, owners.threads.shape, alike=4 * threads + 2 * several + marked)


def owners_key(
    page: Page,
    owners: Sequence[Owners],
    block: int | Geometry,
    advice: str,
    mark: str = "differs from the goal",
) -> None:
    keys = {}
    if any((one.threads < 0).any() for one in owners):
        keys["no thread"] = palette.IDLE
    if any(one.several is not None and one.several.any() for one in owners):
        keys["several threads (+ follows the first)"] = palette.SEVERAL
    if any(one.marked is not None and one.marked.any() for one in owners):
        keys[mark] = palette.ALARM
    remark = "V counts that thread's values." if any(one.values is not None for one in owners) else ""
    thread_key(page, block, keys, (remark + advice).strip())


def thread_key(page: Page, block: int | Geometry, keys: dict[str, Colour], remark: str) -> None:
    legend.legend(page, _geometry(block), keys, remark)


def require_thread(thread: object, count: int) -> None:
    if not is_index(thread, count):
        raise BadOption(f"there is no thread {thread!r}: they run from 0 to {count - 1}")


def _geometry(block: int | Geometry) -> Geometry:
    return block if isinstance(block, Geometry) else Geometry((1, 1, 1), (block, 1, 1))
