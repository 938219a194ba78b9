"""How a launch is declared: by a function of the scale that returns (kernel, grid, block, arguments)."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

Made = tuple[Any, Any, Any, tuple[Any, ...]]
Maker = Callable[..., Made]


@dataclass(frozen=True)
class Timed:
    family: str
    maker: Maker
    settings: tuple[Any, ...] = ()

    @property
    def held_out(self) -> bool:
        return "held_out" in self.maker.__module__.split(".")

    def make(self, scale: int = 1) -> Made:
        """The launch as it was timed, or about `scale` times smaller, where `scale` is a power of 4."""
        return self.maker(scale, *self.settings)


class Cases(dict[str, Timed]):
    """What the decorators below leave in a module, for `cases` to find."""


def family(**ways: Any) -> Callable[[Maker], Cases]:
    """Ways to do the same work on the same data. Each keyword names one, and gives the maker's settings."""
    return lambda maker: Cases(
        {name: Timed(maker.__name__, maker, _as_tuple(settings)) for name, settings in ways.items()}
    )


def separately(**launches: Any) -> Callable[[Maker], Cases]:
    """Launches that share a maker but do different work, so that each is a family of its own."""
    return lambda maker: Cases(
        {name: Timed(name, maker, _as_tuple(settings)) for name, settings in launches.items()}
    )


def alone(maker: Maker) -> Cases:
    """One launch, named after its maker."""
    return Cases({maker.__name__: Timed(maker.__name__, maker)})


def _as_tuple(settings: Any) -> tuple[Any, ...]:
    return settings if isinstance(settings, tuple) else (settings,)
