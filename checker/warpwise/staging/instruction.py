"""How an instruction is declared: its PTX, its operands and its meaning for the simulator, side by side."""

import re
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from warpwise.hardware import REGISTER_BYTES, WARP, Capability, Release
from warpwise.staging.actions import MATRIX_MOVES, Action, Engine
from warpwise.staging.values import Buffer, CompileError, Number, array, compiler, describe, number, whole

PLACEHOLDER = re.compile(r"<(\w+)>")  # in PTX, `<name>` stands for the operand of that name


@dataclass(frozen=True, order=True)
class Needs:
    """The cards that have an instruction."""

    capability: Capability
    exactly: bool = False

    def met_by(self, capability: Capability) -> bool:
        return capability == self.capability if self.exactly else capability >= self.capability

    def __str__(self) -> str:
        major, minor = self.capability
        return f"compute capability {major}.{minor} {'exactly' if self.exactly else 'or later'}"


ANY_CARD = Needs((0, 0))
VOLTA = Needs((7, 0))
TURING = Needs((7, 5))
AMPERE = Needs((8, 0))
ADA = Needs((8, 9))
HOPPER = Needs((9, 0))
ONLY_HOPPER = Needs((9, 0), exactly=True)


@dataclass(frozen=True)
class Value:
    """A number in a register. The meaning gets a NumPy vector, with an entry for each thread."""

    number: Any
    dtype: type = np.int32
    role: str = "an operand"  # what a compile error calls it
    is_data: bool = False  # then a float may become an integer, as when it is stored in an array

    def __post_init__(self) -> None:
        check = number if self.is_data or np.dtype(self.dtype).kind == "f" else whole
        check(self.number, self.role)


@dataclass(frozen=True)
class Stored(Value):
    """A number that is only stored, so it may be undefined. The meaning gets `Bytes`, with their poison."""

    is_data: bool = True


@dataclass(frozen=True)
class Result:
    """A number that the instruction leaves in a register."""

    dtype: Any


@dataclass(frozen=True)
class Address:
    """Where `array[index]` lies. The meaning gets a `Span` of `size` bytes from there."""

    array: Buffer
    index: Any
    space: Literal["global", "shared"]
    size: int
    alignment: int = 0  # in bytes, or 0 for the same as `size`
    when: Any = True
    lanes: int = WARP  # Only so many of a warp's lanes, and only where `when` holds, need a valid address.

    def __post_init__(self) -> None:
        array(self.array, f"the {self.space} memory")
        given = len(self.index) if isinstance(self.index, tuple) else 1
        if given != self.array.ndim:
            indices = "1 index" if given == 1 else f"{given} indices"
            raise CompileError(f"`{self.array.label}` is {describe(self.array)}, but it is given {indices}")


@dataclass(frozen=True)
class Registers:
    """A local array as `count` registers of 32 bits. The meaning gets a `Span`."""

    array: Buffer
    count: int
    mode: Literal["in", "out", "inout"]
    role: str
    dtype: type = np.uint32
    start: Any = None  # the first element, if they are only a part of the array

    def __post_init__(self) -> None:
        if not isinstance(self.array, Buffer):
            advice = "Declare it with `cuda.local.array`."
            raise CompileError(f"{self.role} must be a local array, but it is {describe(self.array)}", advice)
        if self.array.dtype.itemsize > REGISTER_BYTES:
            summary = f"{self.role} cannot be {describe(self.array)}, whose elements do not fit a register"
            raise CompileError(summary)


@dataclass(frozen=True)
class Map:
    """A kernel's tensor map. The meaning gets a pair: the `TensorMap`, and a `Span` of its array."""

    value: Any
    written: bool


Operand = Value | Result | Address | Registers | Map


@dataclass(frozen=True)
class Instruction:
    """One use of an instruction, with its constants settled. `docs/extending.md` has an example."""

    name: str
    ptx: str
    needs: Needs
    meaning: Callable[..., Any] | None = None  # what threads do, given a `Threads` and all but the results
    action: Action = Action.OTHER
    engine: Engine | None = None  # the engine that it starts, commits, fences or waits for
    _: KW_ONLY
    computes: Callable[..., Any] | None = None  # instead of a meaning: the results, from the operands alone
    same_as: Callable[[], Any] | None = None  # instead of a meaning: simpler operations that do the same
    fallback: tuple[Release, str] | None = None  # the first CUDA to know `ptx`, and PTX for older ones
    team: int = 1  # how many threads do it together: 1, `WARP` or `WARPGROUP`
    pure: bool = False  # it accesses no memory and waits for nobody, so the compiler may move it or drop it
    label: str = ""  # what the timeline calls it, which `issue` makes its name by default
    pending: int = 0  # of a wait for groups: how many it leaves in flight
    product: Any = None  # of a product: the `Mma` or `Wgmma`, which has its shape, formats and layouts
    matrices: int = 0  # of a matrix load or store: how many it moves
    transposed: bool = False  # and whether it transposes them
    operands: Mapping[str, Operand] = field(default_factory=dict)  # filled in by `issue`

    @property
    def starts_engine(self) -> bool:
        """Whether it begins an operation that stays in flight until some later wait."""
        return self.engine is not None and self.action in (Action.COPY, Action.PRODUCT)

    @property
    def asynchronous(self) -> bool:
        """Whether it orders threads, or goes on by itself, in a way that plain barriers do not describe."""
        return self.engine is not None or self.action not in (Action.OTHER, Action.PRODUCT, *MATRIX_MOVES)

    def issue(self, **operands: Operand) -> tuple[Number, ...]:
        """Put it into the kernel that is being compiled. Returns a number for each `Result`, in order."""
        if [self.meaning, self.computes, self.same_as].count(None) != 2:
            raise ValueError("an instruction has exactly one of `meaning`, `computes` and `same_as`")
        if unknown := set(PLACEHOLDER.findall(self.ptx)) - set(operands):
            raise ValueError(f"its PTX has <{min(unknown)}>, but it has no operand of that name")
        pure = self.pure or self.computes is not None
        return compiler().issue(replace(self, operands=operands, pure=pure, label=self.label or self.name))
