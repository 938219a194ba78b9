"""Finds a diagram of the machine by its name."""

import importlib
import inspect
import pkgutil
from typing import Any

from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.views import diagrams

NAMES = sorted(module.name for module in pkgutil.iter_modules(diagrams.__path__))


def draw_diagram(name: object, **options: Any) -> Drawing:
    if not isinstance(name, str) or name not in NAMES:
        raise BadOption(f"there is no diagram {repr(name)[:60]}. There are: {', '.join(NAMES)}")
    draw = importlib.import_module(f"{diagrams.__name__}.{name}").draw
    known = inspect.signature(draw).parameters
    if unknown := sorted(options.keys() - known):
        others = f"its options are {', '.join(known)}" if known else "it has none"
        raise BadOption(f"the diagram {name!r} has no option {unknown[0]!r}: {others}")
    return draw(**options)
