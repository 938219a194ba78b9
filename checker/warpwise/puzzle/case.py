"""One launch of a kernel, and how close its results have to be."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.diagnostics.wording import plural
from warpwise.ptx.tma import TensorMap
from warpwise.puzzle.mistakes import calling_line
from warpwise.sim.geometry import Geometry


class Case:
    """One launch. Any keyword but those below is an input of the kernel; the inputs keep their order.

    `constants` gives other values to names that the kernel takes from outside, and `label` describes the case
    in their place. A grid of None, in a case for the GPU alone, is as many blocks as the card holds at once.
    `maps` has the box and the swizzle of each array, input or output, that the kernel gets as a tensor map.
    `formats` names the number format of each input that holds raw bits; the reference gets its values.
    """

    def __init__(
        self,
        *,
        block: Any,
        grid: Any = 1,
        constants: Mapping[str, Any] | None = None,
        shared_bytes: int = 0,
        maps: Mapping[str, tuple[tuple[int, int], int]] | None = None,
        formats: Mapping[str, str] | None = None,
        label: str = "",
        **inputs: Any,
    ) -> None:
        settings = {"grid": grid, "constants": constants, "maps": maps, "formats": formats, "label": label}
        for name, value in settings.items():
            if isinstance(value, np.ndarray):
                raise ValueError(f"`{name}` is a setting of a `Case`, so give that array another name")
        self.geometry = Geometry.of(grid or 1, block)
        self.fills_card = grid is None
        self.constants = dict(constants or {})
        self.shared_bytes = shared_bytes
        self.maps = dict(maps or {})
        self.formats = dict(formats or {})
        self.label = label
        self.inputs = inputs
        self.declared_at = calling_line()
        self.is_hidden = False  # whether it is one that a handout leaves out

    def __getattr__(self, name: str) -> Any:
        """`case.a` is the input `a`."""
        try:
            return vars(self)["inputs"][name]
        except KeyError:
            raise AttributeError(name) from None

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {name: each for name, each in self.inputs.items() if isinstance(each, np.ndarray)}

    def copied_inputs(self) -> dict[str, Any]:
        """For a kernel or a reference to change as it likes. Each array keeps its order in memory."""
        return self.inputs | {name: array.copy("K") for name, array in self.arrays.items()}

    def as_passed(self, arguments: Mapping[str, Any]) -> list[Any]:
        """The arguments, each wrapped in a tensor map where the kernel takes one."""
        maps = self.maps
        return [TensorMap(each, *maps[name]) if name in maps else each for name, each in arguments.items()]

    def describe(self, geometry: Geometry | None = None) -> str:
        """Such as `3 rows of 5, TILE = 8, 1 block of 32 threads`."""
        constants = [f"{name} = {value}" for name, value in self.constants.items()]
        settings = [self.label] if self.label else constants
        return ", ".join([*self._sizes(), *settings, str(geometry or self.geometry)])

    def _sizes(self) -> list[str]:
        extents = {name: "×".join(f"{n:,}" for n in array.shape) for name, array in self.arrays.items()}
        if len(set(extents.values())) != 1:
            return [f"{extent} in {name}" for name, extent in extents.items()]
        name, array = next(iter(self.arrays.items()))
        if array.ndim == 2:
            return [f"{plural(len(array), 'row')} of {array.shape[1]:,}"]
        return [plural(array.size, "element") if array.ndim < 2 else f"{extents[name]} elements"]


class Call(Case):
    """One call of a host function, which chooses its own launches. The keywords are its arguments.

    With `multiprocessors`, the simulated card says that it has so many SMs, and a small case can fill it.
    """

    def __init__(self, *, label: str = "", multiprocessors: int | None = None, **inputs: Any) -> None:
        super().__init__(block=1, label=label)
        if multiprocessors is not None and not (isinstance(multiprocessors, int) and multiprocessors > 0):
            raise ValueError(f"a card has a whole number of SMs, at least 1, and not {multiprocessors!r}")
        self.multiprocessors = multiprocessors
        self.inputs = inputs

    def describe(self, geometry: Geometry | None = None) -> str:
        """Such as `5 rows of 6, steps = 3`."""
        numbers = [f"{name} = {value}" for name, value in self.inputs.items() if name not in self.arrays]
        card = [f"a card with {plural(self.multiprocessors, 'SM')}"] if self.multiprocessors else []
        return ", ".join([self.label, *card] if self.label else [*self._sizes(), *numbers, *card])


@dataclass(frozen=True)
class Tolerance:
    """A result may be off by `relative * abs(expected) + absolute`. A NaN or an infinity must be matched."""

    relative: float = 0.0
    absolute: float = 0.0

    def __post_init__(self) -> None:
        if not (self.relative >= 0 and self.absolute >= 0):
            raise ValueError(f"a tolerance cannot be negative or NaN: {self}")

    def __call__(self, case: Case) -> "Tolerance":
        """Lets a plain tolerance stand wherever a function from a case to a tolerance can."""
        return self

    def allows(self, actual: np.ndarray, expected: np.ndarray) -> np.ndarray:
        both_nan = (actual != actual) & (expected != expected)  # unlike `isnan`, this takes any dtype
        same = (actual == expected) | both_nan
        if self == EXACT:
            return same
        wide = expected * np.float64(1)  # float16 would overflow
        with np.errstate(invalid="ignore"):
            error = abs(actual - wide)
            if actual.dtype.kind in "iu" and expected.dtype == actual.dtype:  # a float64 cannot hold them all
                error = (np.maximum(actual, expected) - np.minimum(actual, expected)).view(
                    f"u{actual.itemsize}"
                )
            near = error <= self.relative * abs(wide) + self.absolute
        return same | (near & np.isfinite(wide))


EXACT = Tolerance()
