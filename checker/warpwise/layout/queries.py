"""The questions about a shape that a kernel can ask too. There, a shape and a stride must be constants."""

from typing import Any

from warpwise.layout import layout, shapes
from warpwise.layout.constant import Operation
from warpwise.layout.shapes import Nested
from warpwise.staging.compiler import Refusal
from warpwise.staging.values import Buffer, fixed


@Operation
def size(shaped: Any) -> int:
    """How many coordinates a layout, a tensor or a shape has."""
    return layout.size(_constant(shaped, ".size"))


@Operation
def rank(shaped: Any) -> int:
    """How many modes a layout, a tensor or a shape has at its top level."""
    return layout.rank(_constant(shaped, ".ndim"))


@Operation
def crd2idx(coordinate: Any, shape: Nested, stride: Nested = None) -> Any:
    """A coordinate times the strides, summed. An index may stand for the coordinate of any nested mode."""
    return shapes.crd2idx(coordinate, fixed(shape, "the shape"), fixed(stride, "the stride"))


@Operation
def idx2crd(index: Any, shape: Nested, stride: Nested = None) -> Nested:
    """The coordinate that `crd2idx` takes to `index`, where the strides leave no gaps."""
    return shapes.idx2crd(index, fixed(shape, "the shape"), fixed(stride, "the stride"))


def _constant(shaped: Any, instead: str) -> Any:
    if isinstance(shaped, Buffer):
        raise Refusal("an array's shape is known only when the kernel runs", f"Use its `{instead}`.")
    return fixed(shaped, "the shape")
