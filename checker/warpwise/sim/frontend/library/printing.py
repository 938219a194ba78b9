"""`print`."""

from collections.abc import Iterator, Sequence

from warpwise.sim import ir
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group, is_text
from warpwise.sim.frontend.library.registry import function
from warpwise.sim.values import (
    Scalar,
    Value,
    describe,
)


@function("print")
def _print(builder: Builder, *arguments: Value) -> None:
    line = list(_pieces(builder, arguments, " "))
    numbers = tuple(piece for piece in line if isinstance(piece, Scalar))
    text = tuple(piece if isinstance(piece, str) else None for piece in line)
    builder.emit(ir.Print(builder.site, numbers, pieces=text))


def _pieces(builder: Builder, printed: Sequence[Value], separator: str) -> Iterator[str | Scalar]:
    for position, value in enumerate(printed):
        yield separator if position else ""
        if isinstance(value, Scalar) and value.dtype.kind != "c":
            yield value
        elif is_text(value):
            yield value.value
        elif is_group(value, "tuple"):
            yield from ("(", *_pieces(builder, value.items, ", "), ")")
        else:
            advice = "It can print real numbers and fixed text."
            builder.refuse(f"a kernel cannot print {describe(value)}", advice)
