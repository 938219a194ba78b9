"""The questions about a shape that a kernel can ask too. There, a shape and a stride must be constants."""

from typing import Any

from warpwise.layout import layout, shapes
from warpwise.layout.constant import Query
from warpwise.layout.shapes import Nested


@Query
def size(shaped: Any) -> int:
    """How many coordinates a layout, a tensor or a shape has."""
    return layout.size(shaped)


@Query
def rank(shaped: Any) -> int:
    """How many modes a layout, a tensor or a shape has at its top level."""
    return layout.rank(shaped)


@Query
def crd2idx(coordinate: Any, shape: Nested, stride: Nested = None) -> Any:
    """A coordinate times the strides, summed. An index may stand for the coordinate of any nested mode."""
    return shapes.crd2idx(coordinate, shape, stride)


@Query
def idx2crd(index: Any, shape: Nested, stride: Nested = None) -> Nested:
    """The coordinate that `crd2idx` takes to `index`, where the strides leave no gaps."""
    return shapes.idx2crd(index, shape, stride)
