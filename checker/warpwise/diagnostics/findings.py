"""What the simulator and the checker have to say about a kernel."""

from dataclasses import dataclass
from typing import Literal

from warpwise.diagnostics.site import Site

_OfAnswer = Literal["unsolved", "wrong-result", "rule"]
_OfMemory = Literal["out-of-bounds", "uninitialized-read", "race", "misaligned", "async-hazard"]
_OfControl = Literal["barrier-divergence", "warp-mask", "deadlock", "step-limit"]
Kind = Literal[_OfAnswer, _OfMemory, _OfControl, "unsupported", "compile-error", "error"]
SUSPECTS = "The slip may also be in a line that leads to this"


@dataclass(frozen=True)
class Remark:
    """A source line, and what happened on it."""

    site: Site
    text: str = ""


@dataclass(frozen=True)
class Cell:
    """An element of an array, under the name that the kernel gave the array."""

    array: str
    index: tuple[int, ...]

    def __str__(self) -> str:
        return f"{self.array}[{', '.join(map(str, self.index))}]"


@dataclass(frozen=True, repr=False)
class Finding:
    """A fault, or under `Run.notes` a remark that fails nothing."""

    kind: str  # a `Kind`, or a name that a check gives to findings or notes of its own
    summary: str
    explanation: str = ""
    remarks: tuple[Remark, ...] = ()
    cell: Cell | None = None
    threads: tuple[int, ...] = ()  # the threads involved, as `Geometry` numbers them
    suspects: tuple[Remark, ...] = ()  # other lines that lead to the fault, the likeliest first
    raises: BaseException | None = None  # what a launch on a card raises here, under `debug=True`

    @property
    def lines(self) -> tuple[int, ...]:
        """Line numbers in the kernel's file or cell."""
        return tuple(sorted({remark.site.line for remark in (*self.remarks, *self.suspects)}))

    @property
    def message(self) -> str:
        sentences = [f"{self.summary}.", *_in_words(self.remarks), self.explanation]
        if self.suspects:
            sentences += [f"{SUSPECTS}.", *_in_words(self.suspects)]
        return " ".join(filter(None, sentences)).strip()

    def __repr__(self) -> str:
        return f"Finding(kind={self.kind!r}, lines={self.lines}, message={self.message!r})"


def _in_words(remarks: tuple[Remark, ...]) -> list[str]:
    return [f"Line {remark.site.line}: {remark.text}." for remark in remarks if remark.text]


class Fault(Exception):
    """Ends a run, a compilation or a launch that cannot go on. Users get the finding, never the exception."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding
