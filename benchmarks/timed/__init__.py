"""Plain numba-cuda launches, whose times on an H100 are in `benchmarks/records/timed.json`.

`warpwise.profile` is tuned on those in `tuning`, and judged on those in `held_out`.
"""

import importlib
import pkgutil

import warpwise.gpu  # noqa: F401  (it prepares NumPy for numba-cuda's compiler)
from benchmarks.timed.case import Cases, Timed

__all__ = ["Timed", "cases"]


def cases() -> dict[str, Timed]:
    """Every launch, by name. Nothing is made or compiled until it is asked for."""
    found: dict[str, Timed] = {}
    for part in "tuning", "held_out":
        package = importlib.import_module(f"{__name__}.{part}")
        for topic in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
            for each in vars(importlib.import_module(topic.name)).values():
                if isinstance(each, Cases):
                    if repeated := found.keys() & each.keys():
                        raise ValueError(f"{topic.name} repeats the name {min(repeated)}")
                    found |= each
    return found
