"""A tiled MMA shares a product out among warps, as a tiled copy shares a tile out among threads."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.hardware import ceil_div
from warpwise.layout.algebra import composition, offsets, right_inverse
from warpwise.layout.atoms import CopyAtom, universal_copy
from warpwise.layout.constant import Constant
from warpwise.layout.layout import Layout, make_layout, rank, size
from warpwise.layout.shapes import LayoutError, product_each, text
from warpwise.layout.tiled_copy import TiledCopy, Viewed
from warpwise.layout.view import require_numbering
from warpwise.ptx.mma import Mma
from warpwise.ptx.wgmma import Wgmma
from warpwise.staging.forms import Operation
from warpwise.staging.values import CompileError, describe
from warpwise.tensor.tensor import Tensor, as_tensor

_ONE_WARP = Layout((1, 1))
_ONE_VALUE = universal_copy(8, 8)  # A partition does not depend on how wide the values are.

Ownership = tuple[Layout, tuple[int, int]]  # a thread/value layout, and its tiler


@dataclass(frozen=True, repr=False)
class TiledMma(Constant):
    """`warps` seats the warps on C, each with one `atom`'s part. On a larger C, that pattern repeats."""

    atom: Mma | Wgmma
    warps: Layout

    def __post_init__(self) -> None:
        if not isinstance(self.atom, Mma | Wgmma):
            raise LayoutError(f'A tiled MMA needs an instruction first, such as Mma("f16"), not {self.atom}.')
        require_numbering(self.warps, "warp")
        if rank(self.warps) != 2:
            rule = "A warp layout has two modes, (down, across)"
            raise LayoutError(f"{rule}, but {self.warps} has {rank(self.warps)}.")

    def get_slice(self, thread: Any) -> "ThreadMma":
        """One thread's part in the product."""
        return ThreadMma(self, thread)

    def __repr__(self) -> str:
        return f"TiledMma({self.atom}, warps={self.warps})"

    def _ownership(self, operand: str) -> Ownership:
        atom = self.atom
        down, across = product_each(self.warps.shape)
        if operand == "A":  # Warps that sit side by side need the same rows of A, hence the stride 0.
            return self._seated(atom.a_layout, (atom.m, atom.k), (down * atom.m, atom.k), (atom.m, 0))
        if operand == "C":
            tiler = down * atom.m, across * atom.n
            return self._seated(atom.d_layout, (atom.m, atom.n), tiler, (atom.m, atom.n * tiler[0]))
        if isinstance(atom, Wgmma):
            raise LayoutError("`wgmma` reads B from shared memory, so no thread has a share of it.")
        return self._seated(atom.b_layout, (atom.n, atom.k), (across * atom.n, atom.k), (0, atom.n))

    def _seated(
        self, of_atom: Layout, shape: tuple[int, int], tiler: tuple[int, int], steps: tuple[int, int]
    ) -> Ownership:
        """`steps` are how far the index in the tile moves from a warp to the one below, and to its right."""
        lanes, values = composition(Layout(shape, (1, tiler[0])), of_atom)
        warps = composition(Layout(product_each(self.warps.shape), steps), right_inverse(self.warps))
        return make_layout(make_layout(lanes, warps), values), tiler


@dataclass(frozen=True)
class ThreadMma:
    """A partition's modes are (value in one instruction, repeats down, repeats across)."""

    mma: TiledMma
    thread: Any

    def partition_A(self, tensor: Viewed) -> Viewed:
        """The elements of an M×K tensor that this thread gives to the instructions."""
        return self._share(tensor, "A")

    def partition_B(self, tensor: Viewed) -> Viewed:
        """The same for an N×K tensor."""
        return self._share(tensor, "B")

    def partition_C(self, tensor: Viewed) -> Viewed:
        """The elements of an M×N tensor that this thread accumulates."""
        return self._share(tensor, "C")

    def _share(self, tensor: Viewed, operand: str) -> Viewed:
        by_value = TiledCopy(_ONE_VALUE, *self.mma._ownership(operand))
        share = by_value.get_slice(self.thread).partition_D(tensor)
        (_, values), *repeats = share.layout
        return share.moved(0, make_layout(values, *repeats), share.vector)


def make_tiled_mma(atom: Mma | Wgmma, warps: Layout = _ONE_WARP) -> TiledMma:
    """The product in which warps, arranged like `warps`, each run `atom`. For `wgmma` they are warpgroups."""
    return TiledMma(atom, warps)


def make_tiled_copy_A(atom: CopyAtom, mma: TiledMma) -> TiledCopy:
    """The copy that gives each thread just the values of A that `mma` wants from it."""
    return _copy_for(atom, mma, "A")


def make_tiled_copy_B(atom: CopyAtom, mma: TiledMma) -> TiledCopy:
    """The same for B."""
    return _copy_for(atom, mma, "B")


def _copy_for(atom: CopyAtom, mma: TiledMma, operand: str) -> TiledCopy:
    if not isinstance(atom, CopyAtom) or not isinstance(mma, TiledMma):
        usage = f"make_tiled_copy_{operand} takes a copy atom and then a tiled MMA"
        raise LayoutError(f"{usage}, but it is given {describe(atom)} and {describe(mma)}.")
    layout_tv, (rows, depth) = mma._ownership(operand)
    # One atom may bring the values of several instructions, as `ldmatrix.x4` does for B. It then takes
    # them from the next repeats down, so they arrive in the order of the fragment.
    repeats = ceil_div(size(atom.ref[1]), size(layout_tv[1]))
    threads, values = composition(Layout((rows, depth), (1, repeats * rows)), layout_tv)
    values = make_layout(values, Layout(repeats, rows))
    return TiledCopy(atom, make_layout(threads, values), (repeats * rows, depth))


@Operation
def gemm(mma: Any, a: Any, b: Any, c: Any) -> None:
    """`c += a @ b.T` on a thread's three fragments, with an `mma` for each repeat along M, N and K."""
    if not isinstance(mma, TiledMma):
        raise CompileError(f"`gemm` takes a tiled MMA first, but it is given {describe(mma)}")
    atom = mma.atom
    if not isinstance(atom, Mma):
        raise CompileError("`gemm` is for `mma`", "Call a `Wgmma` yourself, with a descriptor for each step.")
    down, steps = _repeats(a, atom.a_values, "A")
    across, b_steps = _repeats(b, atom.b_values, "B")
    c_down, c_across = _repeats(c, atom.d_values, "C")
    if (b_steps, c_down, c_across) != (steps, down, across):
        found = f"A has {down}×{steps} repeats, B {across}×{b_steps} and C {c_down}×{c_across}"
        raise LayoutError(f"{found}, but they must have M×K, N×K and M×N.")
    for k, m, n in itertools.product(range(steps), range(down), range(across)):
        starts = c.offset + c.layout(0, m, n), a.offset + a.layout(0, m, k), b.offset + b.layout(0, n, k)
        atom._issue(c.data, a.data, b.data, *starts)


def _repeats(fragment: Tensor, values: int, operand: str) -> tuple[int, ...]:
    """How many instructions' operands a fragment holds, down and across."""
    layout = as_tensor(fragment, f"the fragment of {operand}").layout
    advice = f"Make it with `make_fragment_like`, from the result of `partition_{operand}`."
    if rank(layout) != 3 or size(layout[0]) != values:
        wanted = f"The fragment of {operand} must have the modes ({values} values, down, across)"
        raise LayoutError(f"{wanted}, but its shape is {text(layout.shape)}. {advice}")
    if fragment.swizzle or not np.array_equal(offsets(layout[0]), np.arange(values)):
        raise LayoutError(f"One instruction's values of {operand} must be adjacent registers. {advice}")
    return product_each(layout.shape)[1:]
