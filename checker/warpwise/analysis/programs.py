"""The order of a host function's copies and launches: what can run at once, and what repeats."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, Protocol, Self

_LONGEST_PERIOD = 200
_LEAST_FOLDED = 4  # Fewer operations are not worth a line that says that they repeat.


class Queued(Protocol):
    def precedes(self, other: Self) -> bool: ...


def earliest_steps(operations: Sequence[Queued], engines: Sequence[Hashable]) -> list[int]:
    """When each can start, if each takes one step, and an engine does one thing at a time."""
    steps: list[int] = []
    taken: set[tuple[Hashable, int]] = set()
    for operation, engine in zip(operations, engines, strict=True):
        earlier = zip(operations, steps, strict=False)
        step = max((at + 1 for each, at in earlier if each.precedes(operation)), default=0)
        while (engine, step) in taken:
            step += 1
        taken.add((engine, step))
        steps.append(step)
    return steps


class Stretch(NamedTuple):
    """`length` operations from `start`, which then come `repeats` more times."""

    start: int
    length: int
    repeats: int


def stretches(keys: Sequence[Hashable]) -> Iterator[Stretch]:
    """Finds the host's loops again. Operations with the same key count as the same."""
    start = 0
    while start < len(keys):
        following = keys[start + 1 : start + _LONGEST_PERIOD]
        periods = (length for length, key in enumerate(following, 1) if key == keys[start])
        found = [Stretch(start, length, _repeats(keys, start, length)) for length in periods]
        best = max(found, key=lambda each: each.length * each.repeats, default=None)
        if best is None or best.length * best.repeats < _LEAST_FOLDED:
            best = Stretch(start, 1, 0)
        yield best
        start += best.length * (best.repeats + 1)


def _repeats(keys: Sequence[Hashable], start: int, length: int) -> int:
    first, count = keys[start : start + length], 1
    while keys[start + count * length : start + (count + 1) * length] == first:
        count += 1
    return count - 1
