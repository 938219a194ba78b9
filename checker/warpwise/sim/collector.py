"""Keeps Python's garbage collector from searching, again and again, among objects that are all in use."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 50_000  # between two searches. Python's own figure is 700, or 2,000 from 3.13 on.


@contextmanager
def collecting_seldom() -> Iterator[None]:
    """For importing numba, translating and compiling, which all make many small objects that last."""
    thresholds = gc.get_threshold()
    if thresholds[0]:  # 0 means that the program has turned the collector off
        gc.set_threshold(max(thresholds[0], _NEW_OBJECTS))
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
