"""The layout playground: a tiled copy from global to shared memory, and what one warp's share of it costs."""

import contextlib
import math
import re
from dataclasses import astuple, dataclass
from typing import Any, Self

import numpy as np

from warpwise import layout as cute
from warpwise.analysis.requests import Request
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.wording import plural
from warpwise.hardware import MAX_BLOCK_THREADS, MAX_SHARED, WARP
from warpwise.layout import Layout, LayoutError, Swizzle, TiledCopy, rank, size
from warpwise.layout.algebra import offsets
from warpwise.layout.shapes import Nested, leaves, nested_like, text
from warpwise.layout.view import require_numbering
from warpwise.viz.stepper.colouring import require_colour

OPTIONS = ("swizzle", "global_stride", "shared_stride", "colour", "warp")
MOST_CELLS = 1 << 14
_MOST_GLOBAL_BYTES = 1 << 39
_LONGEST, _DEEPEST, _MOST_DIGITS = 200, 8, 9  # of a layout that is typed
ROW = 1024  # unless told otherwise, the tile is the corner of a row-major matrix with rows this long


@dataclass(frozen=True)
class Settings:
    """What the controls say. It need not make sense."""

    threads: str
    values: str
    element_bits: int
    atom_bits: int
    swizzle: tuple[int, int, int] = (0, 0, 0)
    global_stride: str = ""
    shared_stride: str = ""
    colour: str = "thread"
    warp: int = 0

    @classmethod
    def of(cls, copy: Any, **options: Any) -> Self:
        if not isinstance(copy, TiledCopy) or copy.atom.matrices:
            atoms = "universal_copy or cp_async"
            raise BadOption(f"the playground starts from a make_tiled_copy whose atom is {atoms}")
        options = {name: value for name, value in options.items() if value is not None}
        if unknown := sorted(set(options) - set(OPTIONS)):
            raise BadOption(f"the playground has no option {unknown[0]!r}: it takes {', '.join(OPTIONS)}")
        swizzle, colour = options.get("swizzle", Swizzle(0, 0, 0)), options.get("colour", "thread")
        warp = options.get("warp", 0)
        if not isinstance(swizzle, Swizzle):
            raise BadOption(f"swizzle must be a Swizzle, such as Swizzle(3, 2, 3), not {swizzle!r}")
        require_colour(colour)
        if not isinstance(warp, int | np.integer) or not 0 <= warp < MAX_BLOCK_THREADS // WARP:
            raise BadOption(f"there is no warp {warp!r}")
        threads, values = map(str, _threads_and_values(copy))
        strides = str(options.get("global_stride", "")), str(options.get("shared_stride", ""))
        bits = copy.atom.element_bits, copy.atom.bits
        return cls(threads, values, *bits, astuple(swizzle), *strides, colour, int(warp))


def _threads_and_values(copy: TiledCopy) -> tuple[Layout, Layout]:
    """Undoes `make_layout_tv`: guesses its arguments from thread 0's patch, and checks that they give it."""
    threads = size(copy.layout_tv[0])
    with contextlib.suppress(LayoutError):
        if len(copy.tiler) <= 2:
            cells_of_first = np.unravel_index(offsets(copy.layout_tv[1]), copy.tiler, order="F")
            patch = tuple(int(axis.max()) + 1 for axis in cells_of_first)
            owners = cute.right_inverse(copy.layout_tv).with_shape(copy.tiler)  # cell -> T + threads * V
            parts = cute.zipped_divide(owners, patch)
            inside, across = (cute.coalesce(part, (1,) * len(patch)) for part in parts)
            strides = (stride // threads for stride in leaves(inside.stride))
            guess = across, Layout(inside.shape, nested_like(inside.shape, strides))
            tiler, layout_tv = cute.make_layout_tv(*guess)
            if tiler == copy.tiler and np.array_equal(offsets(layout_tv), offsets(copy.layout_tv)):
                return guess
    wanted = "a copy of a row or a matrix that make_tiled_copy can make"
    raise BadOption(f"the playground needs {wanted}, in which each thread has one patch of the tile")


class Copy:
    """Settings that at least say who owns what. Otherwise it raises `LayoutError`, saying what to change."""

    def __init__(self, settings: Settings) -> None:
        threads = _numbering(settings.threads, "thread", MAX_BLOCK_THREADS, "A block")
        values = _numbering(settings.values, "value", MOST_CELLS, "A tile here")
        if (count := size(threads) * size(values)) > MOST_CELLS:
            limit = f"The playground draws up to {MOST_CELLS:,}."
            raise LayoutError(f"The tile would have {count:,} cells. {limit}")
        self.settings = settings
        tiler, self.layout_tv = cute.make_layout_tv(threads, values)
        self.tiler = tiler[0], math.prod(tiler[1:])
        # [thread, value] -> the column-major number of a cell
        self.cells = offsets(self.layout_tv).reshape((size(threads), size(values)), order="F")
        self.per_atom = settings.atom_bits // settings.element_bits
        self.warp = range(size(threads))[WARP * settings.warp :][:WARP]

    def require_atom(self) -> None:
        """Raises `LayoutError` if the atom does not suit the layouts, or the warp does not exist."""
        settings = self.settings
        TiledCopy(cute.universal_copy(settings.atom_bits, settings.element_bits), self.layout_tv, self.tiler)
        if not self.warp:
            raise LayoutError(f"There is no warp {settings.warp} among {plural(len(self.cells), 'thread')}.")


class Side:
    """A copy's tile in one memory."""

    def __init__(self, copy: Copy, space: str) -> None:
        self.copy, self.space = copy, space
        settings, is_shared = copy.settings, space == "shared"
        given = settings.shared_stride if is_shared else settings.global_stride
        columns = copy.tiler[1]
        usual = (columns if is_shared or columns == 1 else max(ROW, columns), 1)
        try:
            layout = self.layout = Layout(copy.tiler, read_numbers(given) if given.strip() else usual)
        except LayoutError as error:
            raise LayoutError(f"The {space} strides: {error}") from None
        places = offsets(layout).astype(np.int64)
        if is_shared:
            places = Swizzle(*settings.swizzle)(places)
            if len(np.unique(places)) < len(places):
                raise LayoutError(f"In shared memory, {layout} puts two cells of the tile in one place.")
        self.addresses = places * settings.element_bits // 8  # by the column-major number of a cell
        if self.addresses.max() >= (MAX_SHARED if is_shared else _MOST_GLOBAL_BYTES):
            raise LayoutError(f"With {layout}, the tile reaches beyond the {space} memory of any card.")
        self.problem = self._problem(places[copy.cells])

    def _problem(self, places: np.ndarray) -> str:
        """Why the atom cannot be used with these offsets, which are by thread and value."""
        count, bits = self.copy.per_atom, self.copy.settings.atom_bits
        if count < 2 or places.shape[1] % count:
            return ""
        atoms = places.reshape(len(places), -1, count)
        faulty, needs = (np.diff(atoms) != 1).any(axis=2), "side by side, in order"
        if not faulty.any():
            faulty, needs = atoms[..., 0] % count != 0, f"to start at a multiple of {count}"
        if not faulty.any():
            return ""
        thread, atom = np.argwhere(faulty)[0]
        found = f"T{thread}'s values V{atom * count} to V{atom * count + count - 1} lie at offsets"
        found += f" {text(tuple(atoms[thread, atom].tolist()))} in {self.space} memory."
        return f"{found} A {bits}-bit access needs them {needs}."

    def requests(self) -> list[Request]:
        """What the chosen warp asks of memory in each instruction."""
        copy = self.copy
        addresses = self.addresses[copy.cells[copy.warp, :: copy.per_atom]].T
        return [Request(np.array(copy.warp), row, copy.settings.atom_bits // 8) for row in addresses]


def _numbering(written: str, what: str, most: int, holder: str) -> Layout:
    """Reads a layout that numbers threads or values, of which `holder` has at most `most`."""
    try:
        layout = read_layout(written)
    except LayoutError as error:
        raise LayoutError(f"The {what} layout: {error}") from None
    name = f"The {what} layout {layout}"
    if rank(layout) > 2:
        raise LayoutError(f"{name} has {rank(layout)} modes. Give it two: rows and columns.")
    if size(layout) > most:
        raise LayoutError(f"{name} has {size(layout):,} {what}s. {holder} has at most {most:,}.")
    require_numbering(layout, what)
    return layout


def read_layout(written: str) -> Layout:
    """`shape` or `shape:stride`, as in `(4,8):(8,1)`. It is parsed, and never evaluated."""
    shape, colon, stride = written.partition(":")
    return Layout(read_numbers(shape), read_numbers(stride) if colon else None)


def read_numbers(written: str) -> Nested:
    """A whole number, or nested tuples of them. The outermost brackets may be left out."""
    if len(written) > _LONGEST:
        raise LayoutError(f"That is longer than {_LONGEST} characters.")
    if stray := re.search(r"[^0-9(),\s]", written):
        raise LayoutError(f"{stray[0]!r} does not belong here. Write whole numbers in brackets, as in (4,8).")
    stack: list[list[Nested]] = [[]]  # The items so far of the whole text, and of each open bracket.
    after_item = False
    for token in re.findall(r"[0-9]+|\S", written):
        if after_item and token not in ",)":
            raise LayoutError(f"A comma is missing before {token}.")
        ends_after_comma = token == ")" and stack[-1]  # As in (4,).
        if not after_item and token in ",)" and not ends_after_comma:
            raise LayoutError(f"A number is missing before {token!r}.")
        if token == "(":
            stack.append([])
        elif token == ")":
            if len(stack) == 1:
                raise LayoutError("There is a ')' with no '(' before it.")
            inner = tuple(stack.pop())
            stack[-1].append(inner)
        elif len(token) > _MOST_DIGITS:
            raise LayoutError(f"{token} is too large.")
        elif token != ",":
            stack[-1].append(int(token))
        if len(stack) > _DEEPEST:
            raise LayoutError(f"Brackets can be nested at most {_DEEPEST - 1} deep.")
        after_item = token not in ",("
    if len(stack) > 1:
        raise LayoutError("A ')' is missing.")
    if not stack[0]:
        raise LayoutError("There is no number here. Write something like (4,8).")
    return tuple(stack[0]) if len(stack[0]) > 1 or token == "," else stack[0][0]
