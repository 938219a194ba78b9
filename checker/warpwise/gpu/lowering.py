# mypy: allow-subclassing-any, allow-untyped-decorators
"""A `Compiler` that emits LLVM IR into the kernel that numba is lowering. Instructions become inline PTX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.cuda import cgutils, extending, types
from numba.cuda.core import imputils
from numba.cuda.np.numpy_support import as_dtype, from_dtype

from warpwise.gpu.machine import releases
from warpwise.hardware import MAX_ACCESS, REGISTER_BYTES
from warpwise.layout.shapes import wrap
from warpwise.staging.instruction import PLACEHOLDER, Address, Instruction, Map, Registers, Result, Value
from warpwise.staging.values import Buffer, CompileError, Native, Number, whole

_WORD, _BYTE = ir.IntType(32), ir.IntType(8)
_SPACES = {"global": (1, 64), "shared": (3, 32)}  # LLVM's number for each, and the bits of an address
_CONSTRAINTS = {"i16": "h", "i32": "r", "i64": "l", "float": "f"}  # the kind of register for each LLVM type
_ARITHMETIC = {"floordiv": "udiv", "mod": "urem", "rshift": "lshr", "lshift": "shl"}  # where LLVM's differ


@dataclass(frozen=True)
class Typed:
    """The handle of a `Number` or a `Buffer`."""

    type: Any
    value: Any


class _Output(NamedTuple):
    name: str
    type: Any
    pointer: Any = None  # where in a local array it is to be stored, if it is not a `Result`


class _Input(NamedTuple):
    name: str
    value: Any
    tied_to: int | None = None  # the output whose register it must be in, as an accumulator's old value must


@dataclass(frozen=True)
class Lowering:
    """`context` is numba's, and `builder` is llvmlite's. See `staging.compiler.Compiler` for the methods."""

    context: Any
    builder: Any

    def number(self, numba_type: Any, value: Any) -> Number:
        return Number(Typed(numba_type, value), as_dtype(numba_type))

    def converted(self, number: Any, wanted: Any) -> Any:
        if isinstance(number, Number):
            have, value = number.handle.type, number.handle.value
        elif isinstance(number, float | np.floating):
            have, value = types.float64, self.context.get_constant(types.float64, float(number))
        else:
            have, value = types.int64, self.context.get_constant(types.int64, int(number))
        return self.context.cast(self.builder, value, have, wanted)

    def arithmetic(self, operation: str, left: Any, right: Any) -> Number:
        emit = getattr(self.builder, _ARITHMETIC.get(operation, operation))
        result = emit(self.converted(left, types.int32), self.converted(right, types.int32))
        return self.number(types.int32, result)

    def require_below(self, value: Any, limit: int, what: str) -> None:
        """Only the simulator checks."""

    def flat(self, array: Buffer) -> Buffer:
        if array.handle.type.layout not in "CF":
            advice = "Pass the whole array, or a row of it, or a slice with no step."
            raise CompileError("numba cannot tell that this array is contiguous in memory", advice)
        view = self._view(array)
        return self._row(view.data, view.nitems, array.handle.type.dtype)

    def local(self, size: int, dtype: np.dtype) -> Buffer:
        element = from_dtype(dtype)
        data = cgutils.alloca_once(self.builder, self.context.get_data_type(element), size=size)
        data.align = MAX_ACCESS
        return self._row(data, self.context.get_constant(types.intp, size), element)

    def _view(self, array: Buffer) -> Any:
        return self.context.make_array(array.handle.type)(self.context, self.builder, array.handle.value)

    def _row(self, data: Any, size: Any, element: Any) -> Buffer:
        row_type, dtype = types.Array(element, 1, "C"), as_dtype(element)
        row = self.context.make_array(row_type)(self.context, self.builder)
        itemsize = self.context.get_constant(types.intp, dtype.itemsize)
        self.context.populate_array(
            row, data=data, shape=[size], strides=[itemsize], itemsize=itemsize, meminfo=None
        )
        return Buffer(Typed(row_type, row._getvalue()), dtype, 1)

    def _pointer(self, array: Buffer, index: Any, to: Any = None) -> Any:
        """To `array[index]`; with `to`, as a pointer to that type."""
        indices = [self.converted(whole(each, "an index"), types.intp) for each in wrap(index)]
        view = self._view(array)
        pointer = cgutils.get_item_pointer(self.context, self.builder, array.handle.type, view, indices)
        return pointer if to is None else self.builder.bitcast(pointer, to.as_pointer())

    def _vector_types(self, array: Buffer, count: int) -> tuple[Any, Any]:
        """As elements, and as it is moved: in whole registers where it fills any."""
        elements = ir.VectorType(self.context.get_data_type(array.handle.type.dtype), count)
        words = count * array.dtype.itemsize // REGISTER_BYTES
        is_packed = words > 0 and array.dtype.itemsize < REGISTER_BYTES
        return elements, (ir.VectorType(_WORD, words) if is_packed else elements)

    def load(self, array: Buffer, index: Any, count: int) -> tuple[Number, ...]:
        builder, element = self.builder, array.handle.type.dtype
        if count == 1:
            value = self.context.unpack_value(builder, element, self._pointer(array, index))
            return (self.number(element, value),)
        elements, moved = self._vector_types(array, count)
        loaded = builder.load(self._pointer(array, index, moved), align=count * array.dtype.itemsize)
        vector = builder.bitcast(loaded, elements)
        model = self.context.data_model_manager[element]
        data = (builder.extract_element(vector, _WORD(position)) for position in range(count))
        return tuple(self.number(element, model.from_data(builder, each)) for each in data)

    def store(self, array: Buffer, index: Any, values: Sequence[Any]) -> None:
        builder, element = self.builder, array.handle.type.dtype
        model = self.context.data_model_manager[element]
        data = [model.as_data(builder, self.converted(value, element)) for value in values]
        if len(data) == 1:
            builder.store(data[0], self._pointer(array, index))
            return
        elements, moved = self._vector_types(array, len(data))
        vector = ir.Constant(elements, ir.Undefined)
        for position, value in enumerate(data):
            vector = builder.insert_element(vector, value, _WORD(position))
        vector = builder.bitcast(vector, moved)
        builder.store(vector, self._pointer(array, index, moved), align=len(data) * array.dtype.itemsize)

    def unrolled(self, bounds: Sequence[Any]) -> Native:
        if len(bounds) == 1:
            bounds = [0, *bounds]
        start, stop, *step = (self.converted(each, types.int64) for each in bounds)
        counter = self.context.make_helper(self.builder, _COUNTER)
        counter.next = cgutils.alloca_once_value(self.builder, start)
        counter.stop = stop
        counter.step = step[0] if step else self.converted(1, types.int64)
        _request_unrolling(self.builder)
        return Native(Typed(_COUNTER, counter._getvalue()))

    def cluster(self, blocks: int) -> None:
        module = self.builder.module
        annotations = cgutils.get_or_insert_named_metadata(module, "nvvm.annotations")
        for axis, size in zip("xyz", (blocks, 1, 1), strict=True):
            name = ir.MetaDataString(module, f"cluster_dim_{axis}")
            annotations.add(module.add_metadata((self.builder.function, name, _WORD(size))))

    def issue(self, instruction: Instruction) -> tuple[Number, ...]:
        outputs: list[_Output] = []
        inputs: list[_Input] = []
        for name, operand in instruction.operands.items():
            if isinstance(operand, Result):
                element = from_dtype(np.dtype(operand.dtype))
                outputs.append(_Output(name, self.context.get_value_type(element)))
            elif isinstance(operand, Registers):
                for pointer in self._registers(operand):
                    if operand.mode != "out":
                        value = self.builder.load(pointer, align=operand.array.dtype.itemsize)
                        inputs.append(_Input(name, value, len(outputs) if operand.mode == "inout" else None))
                    if operand.mode != "in":
                        outputs.append(_Output(name, pointer.type.pointee, pointer))
            elif f"<{name}>" in instruction.ptx:  # Others are for the meaning alone.
                inputs.append(_Input(name, self._input(operand)))
        outcome = self.builder.call(_assembly(instruction, outputs, inputs), [each.value for each in inputs])
        results = []
        for position, output in enumerate(outputs):
            value = self.builder.extract_value(outcome, position) if len(outputs) > 1 else outcome
            operand = instruction.operands[output.name]
            if isinstance(operand, Registers):
                self.builder.store(value, output.pointer, align=operand.array.dtype.itemsize)
            elif isinstance(operand, Result):
                results.append(self.number(from_dtype(np.dtype(operand.dtype)), value))
        return tuple(results)

    def _registers(self, operand: Registers) -> list[Any]:
        """A pointer to each register's worth of the local array."""
        kind = ir.FloatType() if operand.dtype is np.float32 else _WORD
        first = self._pointer(self.flat(operand.array), 0 if operand.start is None else operand.start, kind)
        return [self.builder.gep(first, [_WORD(number)]) for number in range(operand.count)]

    def _input(self, operand: Value | Address | Map) -> Any:
        if isinstance(operand, Value):
            return self.converted(operand.number, from_dtype(np.dtype(operand.dtype)))
        if isinstance(operand, Map):
            encoded = operand.value
            if not isinstance(encoded, Buffer) or encoded.dtype != np.uint8 or encoded.ndim != 1:
                advice = "Make one on the host with `TensorMap(array, box)`."
                raise CompileError("TMA needs a tensor map", advice)
            return self.builder.ptrtoint(self._pointer(encoded, 0), ir.IntType(64))  # a generic address
        space, bits = _SPACES[operand.space]
        generic = self._pointer(operand.array, operand.index, _BYTE)
        pointer = self.builder.addrspacecast(generic, _BYTE.as_pointer(space))
        return self.builder.ptrtoint(pointer, ir.IntType(bits))


def _assembly(instruction: Instruction, outputs: list[_Output], inputs: list[_Input]) -> ir.InlineAsm:
    """LLVM calls the operands `$0`, `$1` and so on, with the outputs first."""
    names = [each.name for each in outputs] + [each.name if each.tied_to is None else "" for each in inputs]

    def spelt(placeholder: re.Match[str]) -> str:
        text = ", ".join(f"${number}" for number, name in enumerate(names) if name == placeholder[1])
        return "{" + text + "}" if isinstance(instruction.operands[placeholder[1]], Registers) else text

    constraints = [f"={_CONSTRAINTS[str(each.type)]}" for each in outputs]
    for each in inputs:
        constraints.append(_CONSTRAINTS[str(each.value.type)] if each.tied_to is None else str(each.tied_to))
    if not instruction.pure:
        constraints.append("~{memory}")  # No load or store may be moved across it.
    if len(outputs) > 1:
        returned = ir.LiteralStructType([each.type for each in outputs])
    else:
        returned = outputs[0].type if outputs else ir.VoidType()
    signature = ir.FunctionType(returned, [each.value.type for each in inputs])
    text = PLACEHOLDER.sub(spelt, _known_spelling(instruction))
    return ir.InlineAsm(signature, text, ",".join(constraints), side_effect=not instruction.pure)


def _known_spelling(instruction: Instruction) -> str:
    """Its PTX, or its fallback if the toolchain is too old for that."""
    if instruction.fallback:
        first_release, older_ptx = instruction.fallback
        if min(releases()) < first_release:
            return older_ptx
    return instruction.ptx


class Counter(types.SimpleIteratorType):
    """What `unrolled` gives. LLVM cannot always see through numba's `range`, which takes no pragma."""


_COUNTER = Counter("unrolled", types.int64)


@extending.register_model(Counter)
class _Model(extending.core_models.StructModel):
    def __init__(self, manager: Any, counter: Counter) -> None:
        number = types.int64
        members = [("next", types.EphemeralPointer(number)), ("stop", number), ("step", number)]
        super().__init__(manager, counter, members)


@extending.lower_builtin("iternext", Counter)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _advance(context: Any, builder: Any, signature: Any, values: Any, result: Any) -> None:
    counter = context.make_helper(builder, _COUNTER, values[0])
    value = builder.load(counter.next)
    rising = builder.icmp_signed(">", counter.step, counter.step.type(0))
    below, above = (builder.icmp_signed(order, value, counter.stop) for order in "<>")
    result.set_valid(builder.select(rising, below, above))
    result.yield_(value)
    builder.store(builder.add(value, counter.step), counter.next)


def _request_unrolling(builder: Any) -> None:
    """LLVM wants the pragma on each jump back to a loop's header, so watch the jumps that numba emits."""
    module = builder.module
    pragma = ir.MDValue(module, [], str(len(module.metadata)))
    pragma.operands = pragma, module.add_metadata(["llvm.loop.unroll.full"])  # It must name itself first.
    set_terminator = builder._set_terminator
    header = None

    def marking(jump: Any) -> Any:
        nonlocal header
        if header is None and jump.operands:  # The next jump is the one that enters the loop.
            header = jump.operands[-1]
        elif any(target is header for target in jump.operands):
            jump.set_metadata("llvm.loop", pragma)
        return set_terminator(jump)

    builder._set_terminator = marking
