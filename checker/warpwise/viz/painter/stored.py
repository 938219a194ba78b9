"""A drawing as JSON's types, and back. A handout keeps its goals so."""

import dataclasses
from typing import Any

import numpy as np

from warpwise.viz.painter.drawing import LAYERS, Drawing, Image, Shape

_KINDS: dict[str, Any] = {kind.__name__: kind for kind in LAYERS}
_DECIMALS = 3


def stored(drawing: Drawing) -> dict[str, Any]:
    shapes = [{"kind": type(shape).__name__, **_fields(shape)} for shape in drawing.shapes]
    return _fields(dataclasses.replace(drawing, shapes=())) | {"shapes": shapes}


def restored(data: dict[str, Any]) -> Drawing:
    return dataclasses.replace(Drawing(**data), shapes=tuple(_shape(**each) for each in data["shapes"]))


def _fields(thing: Drawing | Shape) -> dict[str, Any]:
    return {field.name: _plain(getattr(thing, field.name)) for field in dataclasses.fields(thing)}


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return [_plain(each) for each in value]
    return round(value, _DECIMALS) if isinstance(value, float) else value


def _shape(kind: str, **fields: Any) -> Shape:
    convert = np.array if _KINDS[kind] is Image else _tuples
    return _KINDS[kind](
        **{name: convert(value) if isinstance(value, list) else value for name, value in fields.items()}
    )


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value
