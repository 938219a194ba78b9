"""How an instruction is declared: its operands, its PTX and its meaning, side by side."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Protocol


@dataclass(frozen=True)
class Address:
    """Two arguments, an array of 32-bit elements and an index, which PTX sees as that element's address."""

    space: Literal["global", "shared"]


@dataclass(frozen=True)
class Elements:
    """A tuple of values of the addressed array's type, a register each."""

    count: int


class Threads(Protocol):
    """What the simulator offers to an instruction's meaning. Each call acts for all running threads."""

    def load(self, address: Any, count: int) -> Any: ...

    def store(self, address: Any, values: Any) -> None: ...


@dataclass(eq=False, repr=False)
class Instruction:
    """In `ptx`, `$0`, `$1`… are the results and then the operands, and `.TYPE` is the elements' type."""

    ptx: str
    operands: tuple[Address | Elements, ...]
    result: Elements | None
    meaning: Callable[..., Any]

    def __post_init__(self) -> None:
        self.name = self.meaning.__name__
        self.__doc__ = self.meaning.__doc__

    @property
    def arity(self) -> int:
        return sum(2 if isinstance(operand, Address) else 1 for operand in self.operands)

    def __repr__(self) -> str:
        return f"ptx.{self.name}"

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.name,)

    def __call__(self, *arguments: Any) -> Any:
        raise TypeError(f"{self!r} can be called only inside a kernel")

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this when it compiles a kernel that names the instruction."""
        from warpwise.gpu.lowering import numba_type

        return numba_type(self)


def instruction(
    ptx: str, *operands: Address | Elements, result: Elements | None = None
) -> Callable[[Callable[..., Any]], Instruction]:
    """Declare an instruction. The decorated function is its meaning, and gives it its name and docstring."""
    return lambda meaning: Instruction(ptx, operands, result, meaning)


def _named(name: str) -> Instruction:
    from warpwise import ptx

    return getattr(ptx, name)
