"""The instructions that a kernel runs, each with how often."""

from typing import NamedTuple

from warpwise.gpu.sass import MachineInstruction, Place


class Entry(NamedTuple):
    instruction: MachineInstruction
    runs: float  # by all the warps of the launch
    loop: object  # the innermost that it is in, or None


class Listing(list[Entry]):
    """In the order in which a warp meets them."""

    def opcodes_at(self, place: Place) -> set[str]:
        return {entry.instruction.opcode for entry in self if entry.instruction.place == place}

    def add(self, instruction: MachineInstruction, runs: float, loop: object) -> None:
        """One that has no line of its own goes with the one before."""
        if not instruction.place and self:
            instruction = instruction.at(self[-1].instruction.place)
        self.append(Entry(instruction, runs, loop))
