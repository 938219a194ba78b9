"""A tensor is an array, an offset into it, and a layout, which in a kernel costs nothing: it is the type."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from warpwise.hardware import MAX_ACCESS
from warpwise.layout.algebra import cosize, offsets
from warpwise.layout.atoms import CopyAtom, cp_async, universal_copy
from warpwise.layout.layout import Layout, make_layout, size
from warpwise.layout.shapes import LayoutError, Nested, counted, flattened, product, text, wrap
from warpwise.layout.swizzle import Swizzle, SwizzledLayout
from warpwise.layout.tiled_copy import TiledCopy
from warpwise.layout.view import SCALAR, View
from warpwise.ptx import copies
from warpwise.ptx.matrices import load_matrices
from warpwise.staging.forms import Operation
from warpwise.staging.values import Buffer, CompileError, array, compiler, describe, fixed, number, whole

MOST_VALUES = 1024  # A copy is unrolled, so in a kernel it has to be short.
_VECTORIZE_FIRST = "Always call `vectorize` before `distribute`, which spreads a thread's cells out."


@dataclass(frozen=True, eq=False, repr=False)
class Tensor(View):
    """A kernel can use any public name here, so those that only `copy` needs begin with `_`."""

    data: Any  # one row of memory: a `Buffer` in a kernel, and a NumPy array on the host
    offset: Any
    layout: Layout
    vector: Layout = SCALAR
    swizzle: Swizzle | None = None

    @property
    def dtype(self) -> np.dtype:
        return self.data.dtype

    @property
    def size(self) -> int:
        """How many elements it has. Each may be a vector."""
        return size(self.layout)

    def require_below(self, value: Any, limit: int, what: str) -> None:
        checker: Any = compiler() if isinstance(self.data, Buffer) else super()
        checker.require_below(whole(value, f"the {what}"), limit, what)

    def tile(self, shape: Nested, at: Any) -> Self:
        return super().tile(fixed(shape, "a tile's shape"), at)

    def vectorize(self, shape: Nested) -> Self:
        try:
            return super().vectorize(fixed(shape, "a vector's shape"))
        except LayoutError as error:
            if self._has_neighbours:
                raise
            raise LayoutError(f"{error} {_VECTORIZE_FIRST}") from None

    def __getitem__(self, coordinate: Any) -> Any:
        """A number, or a tuple of them if the tensor is vectorized."""
        self._require_inside(coordinate, self.shape)
        start = self.layout(coordinate)
        values: list[Any] = []
        for at in self._runs(self.vector, self._width):
            values += self._load(start + at, self._width)
        return tuple(values) if size(self.vector) > 1 else values[0]

    def __setitem__(self, coordinate: Any, value: Any) -> None:
        self._require_inside(coordinate, self.shape)
        start = self.layout(coordinate)
        values, width = wrap(value), self._width
        if len(values) != size(self.vector):
            wanted = f"a tuple of {size(self.vector)}" if size(self.vector) > 1 else "a number"
            raise CompileError(f"an element of this tensor is {wanted}, but it is given {describe(value)}")
        for run, at in enumerate(self._runs(self.vector, width)):
            self._store(start + at, values[run * width : (run + 1) * width])

    def __repr__(self) -> str:
        vectors = f", in vectors {self.vector}" if size(self.vector) > 1 else ""
        layout = SwizzledLayout(self.swizzle, self.layout) if self.swizzle else self.layout
        return f"Tensor of {self.dtype} at offset {self.offset} with the layout {layout}{vectors}"

    @property
    def _width(self) -> int:
        """The values in one access to a vector."""
        return math.gcd(size(self.vector), MAX_ACCESS // self.dtype.itemsize)

    @property
    def _scalars(self) -> Layout:
        """(place in a vector, which element) -> offset."""
        return make_layout(self.vector, self.layout)

    @property
    def _has_neighbours(self) -> bool:
        """Along some axis, its values are adjacent in memory."""
        modes = flattened(self._scalars.shape, self._scalars.stride)
        return any(extent > 1 and stride == 1 for extent, stride in modes)

    def _require_inside(self, place: Any, shape: Nested, where: str = "") -> None:
        """`where` says which mode of the tensor this is, as in "part 0 of axis 1 of "."""
        if not isinstance(place, tuple):
            index = f"index on {where}" if where else "index into "
            self.require_below(place, product(shape), f"{index}this {text(self.shape)} tensor")
            return
        if len(place) != len(wrap(shape)):
            parts, modes = counted(len(place), "part"), counted(len(wrap(shape)), "mode")
            problem = f"The shape {text(shape)} has {modes}, but the coordinate has {parts}."
            raise LayoutError(f"{problem} Give one part for each mode, or one index.")
        for axis, (each, extent) in enumerate(zip(place, wrap(shape), strict=True)):
            self._require_inside(each, extent, f"{'part' if where else 'axis'} {axis} of {where}")

    def _runs(self, scalars: Layout, width: int, side: str = "tensor") -> list[int]:
        """The offset of each run of `width` values, which one access is to move."""
        runs = offsets(scalars).reshape(-1, width)
        bits = 8 * width * self.dtype.itemsize
        has_gaps = (np.diff(runs) != 1).any(axis=1)
        if has_gaps.any():
            is_spread = size(self.vector) > 1 and not self._has_neighbours
            opening = f"{_VECTORIZE_FIRST} If you did, is" if is_spread else "Is"
            raise LayoutError(
                f"A {bits}-bit access moves {width} values that are adjacent in memory, but the {side} has "
                f"them at the offsets {', '.join(map(str, runs[has_gaps.argmax()]))}. "
                f"{opening} it column-major, or is the vector along the wrong axis?"
            )
        if self.swizzle and self.swizzle.bits and 2**self.swizzle.base < width:
            problem = f"{self.swizzle} keeps only {2**self.swizzle.base} together"
            advice = f"Give it a base of {width.bit_length() - 1}."
            raise LayoutError(f"A {bits}-bit access moves {width} adjacent values, but {problem}. {advice}")
        return runs[:, 0].tolist()

    def _index(self, offset: Any) -> Any:
        return self.swizzle(self.offset + offset) if self.swizzle else self.offset + offset

    def _load(self, offset: Any, count: int) -> Sequence[Any]:
        index = self._index(offset)
        if isinstance(self.data, Buffer):
            return compiler().load(self.data, index, count)
        return self.data[index : index + count].tolist()

    def _store(self, offset: Any, values: Sequence[Any]) -> None:
        index = self._index(offset)
        values = [number(value, "an element of a tensor") for value in values]
        if isinstance(self.data, Buffer):
            compiler().store(self.data, index, values)
        else:
            self.data[index : index + len(values)] = values


@Operation
def make_tensor(memory: Any, layout: Any) -> Tensor:
    """See a contiguous global, shared or local array through a layout. The array's own shape is ignored."""
    swizzle, plain = (layout.swizzle, layout.layout) if isinstance(layout, SwizzledLayout) else (None, layout)
    if not isinstance(plain, Layout):
        advice = "Make it outside the kernel, as in `MATRIX = Layout((4, 8), (8, 1))`."
        raise CompileError(f"a tensor needs a layout, but it is given {describe(layout)}", advice)
    needed = cosize(plain)
    if needed >= 2**31:
        raise LayoutError(f"The layout {plain} is too large: a tensor's offsets have 31 bits.")
    if not isinstance(memory, np.ndarray):
        memory = array(memory, "a tensor's memory")
        return Tensor(compiler().flat(memory), 0, plain, swizzle=swizzle)
    if not memory.flags.forc:
        raise LayoutError("A tensor needs a contiguous array. Its layout can then skip elements.")
    if needed > memory.size:
        raise LayoutError(f"The layout {plain} needs {needed} elements, but the array has {memory.size}.")
    return Tensor(memory.ravel("K"), 0, plain, swizzle=swizzle)


@Operation
def make_fragment_like(tensor: Any) -> Tensor:
    """A tensor of the same shape and type in the thread's own registers. It starts uninitialised."""
    tensor = as_tensor(tensor, "the model of a fragment")
    allocate = compiler().local if isinstance(tensor.data, Buffer) else np.empty
    data = allocate(size(tensor._scalars), tensor.dtype)
    vector, layout = Layout(tensor._scalars.shape)  # The default stride leaves no gaps.
    return Tensor(data, 0, layout, vector if size(vector) > 1 else SCALAR)


@Operation
def clear(tensor: Any) -> None:
    """Set every value to zero."""
    tensor = as_tensor(tensor, "what is cleared")
    _require_short(tensor, "clear")
    for offset in offsets(tensor._scalars).tolist():
        tensor._store(offset, [0])


def _require_short(tensor: Tensor, verb: str) -> None:
    values = size(tensor._scalars)
    if values > MOST_VALUES and isinstance(tensor.data, Buffer):
        problem = f"Each thread would {verb} {values:,} values, but the limit is {MOST_VALUES:,}."
        raise LayoutError(f"{problem} Take this thread's share first, with `distribute` or a partition.")


def as_tensor(value: Any, role: str) -> Tensor:
    if not isinstance(value, Tensor):
        advice = "Make one with `make_tensor(array, layout)`."
        raise CompileError(f"{role} must be a tensor, but it is {describe(value)}", advice)
    return value


@Operation
def copy(*arguments: Any) -> None:
    """`copy(source, target)` moves an element at a time. A tiled copy or an atom before them says how."""
    if len(arguments) not in (2, 3):
        usage = "a source and a target, after a tiled copy or an atom if there is one"
        raise CompileError(f"`copy` takes {usage}")
    source, target = _tensors(*arguments[-2:])
    how = arguments[0] if len(arguments) == 3 else universal_copy(_bits(source, target), source.dtype)
    if not isinstance(how, TiledCopy | CopyAtom):
        summary = f"the first of three arguments must be a tiled copy or an atom, but it is {describe(how)}"
        raise CompileError(summary)
    _move(how.atom if isinstance(how, TiledCopy) else how, source, target)


@Operation
def copy_async(source: Any, target: Any) -> None:
    """Start copying from global to shared memory with `cp.async`, by elements. Commit and wait for it."""
    source, target = _tensors(source, target)
    _move(cp_async(_bits(source, target), source.dtype), source, target)


def _tensors(source: Any, target: Any) -> tuple[Tensor, Tensor]:
    source, target = as_tensor(source, "the source"), as_tensor(target, "the target")
    if source.dtype != target.dtype:
        types = f"the source holds {source.dtype} and the target {target.dtype}"
        raise CompileError(f"a copy does not convert, but {types}")
    return source, target


def _bits(source: Tensor, target: Tensor) -> int:
    """The widest access into which an element of the more vectorized tensor divides."""
    element_bytes = max(size(source.vector), size(target.vector)) * source.dtype.itemsize
    return 8 * math.gcd(MAX_ACCESS, element_bytes)


def _move(atom: CopyAtom, source: Tensor, target: Tensor) -> None:
    """Copies a thread's share, value by value in the order of the tensors' coordinates."""
    if atom.element_bits != 8 * source.dtype.itemsize:
        raise LayoutError(f"The atom is a {atom}, but the tensors hold {source.dtype}.")
    if atom.kind != "universal" and not isinstance(source.data, Buffer):
        raise CompileError(f"`{atom.kind}` works only inside a kernel")
    reads, writes = size(atom.src[1]), size(atom.dst[1])  # values, by one thread in one atom
    have, room = size(source._scalars), size(target._scalars)
    if have * writes != room * reads:
        given = f"The source has the shape {text(source.shape)} and {have} values"
        advice = "Share both out among the threads in the same way."
        raise LayoutError(f"{given}, but the target has the shape {text(target.shape)} and {room}. {advice}")
    if have % reads:
        raise LayoutError(f"One {atom} moves {reads} values, which does not divide this thread's {have}.")
    _require_short(source, "copy")
    source_runs = source._runs(source._scalars, reads, "source")
    target_runs = target._runs(target._scalars, writes, "target")
    for here, there in zip(source_runs, target_runs, strict=True):
        if atom.kind == "universal":
            target._store(there, source._load(here, reads))
        elif atom.kind == "cp.async":
            at, index = target._index(there), source._index(here)
            copies.cp_async(target.data, at, source.data, index, atom.bits // 8)
        else:
            row = source._index(here)
            load_matrices(target.data, target._index(there), source.data, row, atom.matrices, atom.transposed)
