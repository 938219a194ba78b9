"""The instructions that a kernel runs, each with how often."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

from warpwise.gpu.sass import MachineInstruction, Place


class Entry(NamedTuple):
    instruction: MachineInstruction
    runs: float  # by all the warps of the launch
    loop: object  # the innermost that it is in, or None


class Listing(list[Entry]):
    """In the order in which a warp meets them."""

    def __init__(self, first_line: Place) -> None:
        self._first_line = first_line
        self._opcodes: dict[Place, set[str]] = defaultdict(set)
        self._most_runs: dict[Place, float] = defaultdict(float)

    def opcodes_at(self, place: Place) -> set[str]:
        return self._opcodes[place]

    def most_runs_at(self, place: Place) -> float:
        """Those of the line's instruction that runs most."""
        return self._most_runs[place]

    def runs_by_line(
        self, chosen: Callable[[MachineInstruction], object] = lambda each: True
    ) -> dict[Place, float]:
        runs: dict[Place, float] = defaultdict(float)
        for entry in self:
            if chosen(entry.instruction):
                runs[entry.instruction.place] += entry.runs
        return runs

    def add(self, instruction: MachineInstruction, runs: float, loop: object) -> None:
        """One that has no line of its own goes with the one before."""
        if not instruction.place:
            instruction = instruction.at(self[-1].instruction.place if self else self._first_line)
        self._opcodes[instruction.place].add(instruction.opcode)
        self._most_runs[instruction.place] = max(self._most_runs[instruction.place], runs)
        self.append(Entry(instruction, runs, loop))
