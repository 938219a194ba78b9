"""What a profile says, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from warpwise.diagnostics.site import Site
from warpwise.profiler.occupancy import Occupancy

Limit = Literal[
    "memory bandwidth",
    "L2 traffic",
    "L1 traffic",
    "bank conflicts",
    "contended atomics",
    "instruction issue",
    "float64",
    "tensor cores",
    "latency",
    "too few blocks",
    "launch overhead",
]


class Accuracy(NamedTuple):
    """On kernels that played no part in making the model. A test holds it to their record."""

    median: float  # the factor by which half of them are off, or less
    within_two: float  # the share that are off by a factor of 2 or less


WITH_COMPILER, WITHOUT_COMPILER = Accuracy(1.13, 0.95), Accuracy(1.19, 0.9)


@dataclass(frozen=True)
class Line:
    """A line of the source that does some work."""

    site: Site
    share: float  # of the time, from 0 to 1
    waste: tuple[str, ...]  # in words
    counts: Mapping[str, float]  # for the whole launch

    @property
    def line(self) -> int:
        return self.site.line

    @property
    def text(self) -> str:
        return self.site.text


@dataclass(frozen=True)
class Roofline:
    """A kernel's place on one."""

    flops: float  # floating-point operations
    dram_bytes: float
    peak_flops: float  # in a second, of the kind that it does most
    kind: str  # "float32", "float64" or "tensor cores"


@dataclass(frozen=True, repr=False)
class Report:
    name: str
    seconds: float  # an estimate for an H100
    limit: Limit
    why: str  # one sentence
    cure: str
    puzzle: str  # the one that teaches the cure, as in "26 transpose"
    lines: tuple[Line, ...]  # in the order of the source
    demands: Mapping[str, float]  # the seconds that each part of the card would need by itself, longest first
    occupancy: Occupancy
    spills: bool  # whether it uses local memory
    roofline: Roofline
    sampled_blocks: int
    shortened_loops: tuple[Site, ...]
    not_compiled: str | None  # why the instructions are only guessed, if they are
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        lines = [
            {"line": each.line, "share": each.share, "waste": each.waste, "counts": each.counts}
            for each in self.lines
        ]
        words = {"limit": self.limit, "why": self.why, "cure": self.cure, "puzzle": self.puzzle}
        return {"seconds": self.seconds, **words, "lines": lines, "compiled": not self.not_compiled}

    @property
    def accuracy(self) -> Accuracy:
        return WITHOUT_COMPILER if self.not_compiled else WITH_COMPILER
