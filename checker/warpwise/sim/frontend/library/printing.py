"""`print`."""

from collections.abc import Iterator, Sequence

from warpwise.sim import ir
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.kinds import is_group, is_text
from warpwise.sim.frontend.library.registry import VALUES, function
from warpwise.sim.values import (
    Group,
    Name,
    Scalar,
    Value,
    describe,
)

_MOST_PRINTED = 32


@function("print")
def _print(builder: Builder, *arguments: Value) -> None:
    if len(arguments) > _MOST_PRINTED:
        builder.fail(
            f"`print` takes at most {_MOST_PRINTED} values", "A card would print its format string instead."
        )
    line = list(_pieces(builder, arguments, " "))
    numbers = tuple(piece for piece in line if isinstance(piece, Scalar))
    text = tuple(piece if isinstance(piece, str) else None for piece in line)
    builder.emit(ir.Print(builder.site, numbers, pieces=text))


def _pieces(builder: Builder, printed: Sequence[Value], separator: str) -> Iterator[str | Scalar]:
    for position, value in enumerate(printed):
        yield separator if position else ""
        if isinstance(value, Scalar) and value.dtype.kind not in "cmM" and not value.enum:
            yield value
        elif is_text(value):
            yield value.value
        elif is_group(value, "tuple") and not value.fields:
            yield from ("(", *_pieces(builder, value.items, ", "), ",)" if len(value.items) == 1 else ")")
        elif isinstance(value, Name) and f"{value.path}.z" in VALUES:  # such as `cuda.threadIdx`
            yield from _pieces(
                builder, [Group(tuple(VALUES[f"{value.path}.{axis}"](builder) for axis in "xyz"))], ""
            )
        else:
            advice = "It can print real numbers, plain tuples and fixed text. Of an enum, print the `.value`."
            builder.refuse(f"a kernel cannot print {describe(value)}", advice)
