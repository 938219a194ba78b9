"""What a picture is to show: a run, its fault, and the part that `block=`, `thread=` and `cell=` pick out."""

import functools
import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.analysis.accesses import cell_at, locate
from warpwise.analysis.focus import Focus
from warpwise.analysis.ownership import users_of
from warpwise.diagnostics.errors import BadOption
from warpwise.diagnostics.findings import Cell, Finding
from warpwise.diagnostics.wording import plural
from warpwise.sim.allocation import Allocation
from warpwise.sim.geometry import THREAD_BITS, Dims, Geometry, block_of, rank
from warpwise.sim.ir import Op
from warpwise.sim.run import Run

_CELL = re.compile(r"\s*(?P<array>.+?)\s*\[(?P<index>[\d\s,]*)\]\s*")
_LONGEST_CELL = 200


@dataclass
class Scene(Focus):
    title: str = ""
    subtitle: str = ""
    with_lines: bool = True  # False for a goal, which tells nothing of the solution's source
    answer: str = ""  # who uses the cell that is asked about
    solve: Callable[[], Run] | None = None  # for an answer to a puzzle: runs the solution on the same case

    @functools.cached_property
    def goal(self) -> Focus | None:
        return Focus(self.solve(), block=self.block) if self.solve else None

    @property
    def block_name(self) -> str:
        return self.run.geometry.block_name(self.block)

    @property
    def of_block(self) -> str:
        """To put after the name of something that each block has."""
        return f" of {self.block_name}" if self.run.geometry.blocks > 1 else ""

    def line_of(self, op: Op) -> str:
        """To put before the name of an operation."""
        return f"Line {op.site.line}, " if self.with_lines else ""

    def focus(self, block: Any = None, thread: Any = None, cell: str | None = None) -> None:
        """Follow what was asked for, or else the threads at fault."""
        geometry = self.run.geometry
        self.threads = self.finding.threads if self.finding else ()
        if block is not None:
            self.block = number_of("block", block, geometry.grid)
            self.threads = tuple(each for each in self.threads if block_of(each) == self.block)
        elif self.threads:
            self.block = block_of(self.threads[0])
        if cell is not None:
            self._ask(cell)
        if thread is not None:
            self.threads = (self.block << THREAD_BITS | number_of("thread", thread, geometry.block),)

    def _ask(self, text: str) -> None:
        arrays = {each.name: each for each in self.run.allocations if each.space in ("global", "shared")}
        array, cell = parse_cell(text, arrays.values(), is_goal=not self.with_lines)
        writers, readers = (users_of(self, array, cell, verb) for verb in ("written", "read"))
        self.asked = cell_at(array, cell)
        self.answer = f"{self.asked} is written by {crowd(self.run.geometry, writers)}"
        self.answer += f" and read by {crowd(self.run.geometry, readers)}."
        if everyone := writers + readers:
            self.threads, self.block = (everyone[0],), block_of(everyone[0])


def parse_place(text: str | None) -> int | tuple[int, ...] | None:
    """A thread or a block that is written like `5` or `2,1`."""
    if text is None:
        return None
    try:
        numbers = tuple(map(int, text.strip("()").split(",")))
    except ValueError:
        raise BadOption(f"a thread or a block is a number, or x,y; not {text!r}") from None
    return numbers if len(numbers) > 1 else numbers[0]


def parse_cell(text: Any, arrays: Collection[Allocation], is_goal: bool = False) -> tuple[Allocation, int]:
    """The array and the row-major number of a cell that is written like `out[3, 4]`."""
    names = dict.fromkeys(array.name for array in arrays)
    match = _CELL.fullmatch(str(text)[:_LONGEST_CELL])
    if not match or match["array"] not in names:
        listed = ", ".join(names) or "none"
        raise BadOption(f"a cell is written like 'out[3]', and the arrays are {listed}; not {text!r}")
    cell = Cell(match["array"], tuple(map(int, re.findall(r"\d+", match["index"]))))
    place = locate(cell, arrays)
    if place is None:
        array = next(each for each in arrays if each.name == cell.array)
        if is_goal and array.space == "shared":  # Its shape is part of the answer.
            raise BadOption(f"{text} is not in `{cell.array}`")
        raise BadOption(f"{text} is not in `{cell.array}`, whose shape is {array.shape}")
    return place


def number_of(what: str, given: Any, dims: Dims) -> int:
    """The number of a block, warp or thread, which is given either as that or as coordinates, x first."""
    try:
        if isinstance(given, tuple):
            coordinates = given + (0,) * (len(dims) - len(given))
            return int(np.ravel_multi_index(coordinates, dims, order="F"))
        return range(math.prod(dims)).index(given)
    except (ValueError, TypeError):
        last = tuple(size - 1 for size in dims[: rank(dims)]) if rank(dims) > 1 else dims[0] - 1
        raise BadOption(f"there is no {what} {given!r}: the last is {last}") from None


def crowd(geometry: Geometry, threads: Sequence[int]) -> str:
    """The first few by name, and a count of the rest."""
    names = ", ".join(map(geometry.thread_name, threads[:3])) or "no thread"
    return f"{names} and {plural(len(threads) - 3, 'other')}" if len(threads) > 3 else names


def caption(finding: Finding) -> str:
    where = [f"Line {remark.site.line}: {remark.text}." for remark in finding.remarks[:2] if remark.text]
    return " ".join([f"✗ {finding.summary}.", *where])
