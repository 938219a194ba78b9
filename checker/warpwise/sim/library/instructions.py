"""Gives the instructions of `warpwise.ptx` the operations that their meanings are written in."""

from dataclasses import dataclass, replace

from warpwise.ptx.instruction import Address, Instruction
from warpwise.sim.findings import plural
from warpwise.sim.library.table import array_argument
from warpwise.sim.translate.arrays import access
from warpwise.sim.translate.builder import Builder, items_of
from warpwise.sim.values import NONE, Array, Fixed, Group, Value, describe, map_scalars


@dataclass(frozen=True)
class Place:
    array: Array
    index: Value
    label: str


@dataclass(frozen=True)
class RunningThreads:
    builder: Builder

    def load(self, address: Place, count: int) -> Value:
        return Group(
            tuple(access(self.builder, "load", address.array, address.index, address.label, count=count))
        )

    def store(self, address: Place, values: tuple[Value, ...]) -> None:
        access(self.builder, "store", address.array, address.index, address.label, values, len(values))


def call_instruction(builder: Builder, instruction: Instruction, arguments: list[Value]) -> Value:
    name = f"`{instruction.name}`"
    if len(arguments) != instruction.arity:
        builder.refuse(f"{name} takes {plural(instruction.arity, 'argument')}", instruction.__doc__ or "")
    given = iter(arguments)
    operands: list[object] = []
    for operand in instruction.operands:
        if isinstance(operand, Address):
            array, label = array_argument(builder, next(given))
            if array.dtype.itemsize != 4:
                builder.refuse(f"{name} needs 32-bit elements, but `{label}` is {describe(array)}")
            for origin in array.origins:
                if origin.space != operand.space:
                    builder.refuse(
                        f"{name} needs {operand.space} memory, but `{label}` is in {origin.space} memory"
                    )
            # Here not even a literal index counts from the end.
            index = map_scalars(next(given), "", lambda _, part: replace(part, fixed=Fixed.NO))
            operands.append(Place(array, index, label))
        else:
            values = next(given)
            if len(items_of(values)) != operand.count:
                builder.refuse(f"{name} needs a tuple of {operand.count}, but it is given {describe(values)}")
            operands.append(items_of(values))
    return instruction.meaning(RunningThreads(builder), *operands) or NONE
