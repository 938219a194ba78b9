"""Makes each instruction of `warpwise.ptx` a numba intrinsic that emits its PTX inline."""

import functools
from typing import Any

from llvmlite import ir
from numba.cuda import cgutils, types
from numba.cuda.core.errors import TypingError
from numba.cuda.descriptor import cuda_target
from numba.cuda.extending import intrinsic

from warpwise.ptx.instruction import Address, Instruction

_BYTE_POINTER = ir.IntType(8).as_pointer
_SPACES = {"global": (1, 64, "l"), "shared": (3, 32, "r")}
"""LLVM's number for the address space, the bits of an address, and its register constraint."""
_ELEMENTS = {types.float32: ("f32", "f"), types.int32: ("s32", "r"), types.uint32: ("u32", "r")}


@functools.cache
def numba_type(instruction: Instruction) -> Any:
    def typer(context: Any, *given: Any) -> Any:
        array = given[0]
        if not isinstance(array, types.Array) or array.dtype not in _ELEMENTS:
            raise TypingError(f"{instruction!r} needs an array of float32, int32 or uint32, not {array}")
        result = types.UniTuple(array.dtype, instruction.result.count) if instruction.result else types.void
        return result(*given), functools.partial(_emit, instruction)

    # numba reads the number of parameters from the definition, so it cannot be `*given`.
    names = ", ".join(f"operand{number}" for number in range(instruction.arity))
    namespace = {"typer": typer, "__name__": __name__}
    exec(f"def {instruction.name}(context, {names}): return typer(context, {names})", namespace)
    function = intrinsic(namespace[instruction.name])
    cuda_target.typing_context.refresh()
    return cuda_target.typing_context.resolve_value_type(function)


def _emit(instruction: Instruction, context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    element = signature.args[0].dtype
    suffix, constraint = _ELEMENTS[element]
    given = iter(zip(signature.args, arguments, strict=True))
    values, constraints = [], []
    for operand in instruction.operands:
        if isinstance(operand, Address):
            space, bits, letter = _SPACES[operand.space]
            pointer = builder.bitcast(_pointer(context, builder, *next(given), *next(given)), _BYTE_POINTER())
            values.append(
                builder.ptrtoint(builder.addrspacecast(pointer, _BYTE_POINTER(space)), ir.IntType(bits))
            )
            constraints.append(letter)
        else:
            values += _converted(context, builder, *next(given), element)
            constraints += [constraint] * operand.count
    count = instruction.result.count if instruction.result else 0
    result_type = ir.LiteralStructType([context.get_value_type(element)] * count) if count else ir.VoidType()
    assembly = ir.InlineAsm(
        ir.FunctionType(result_type, [value.type for value in values]),
        instruction.ptx.replace("TYPE", suffix),
        ",".join([*[f"={constraint}"] * count, *constraints, "~{memory}"]),
        side_effect=True,
    )
    result = builder.call(assembly, values)
    if not count:
        return context.get_dummy_value()
    return context.make_tuple(
        builder, signature.return_type, [builder.extract_value(result, k) for k in range(count)]
    )


def _pointer(context: Any, builder: Any, array_type: Any, array: Any, index_type: Any, index: Any) -> Any:
    view = context.make_array(array_type)(context, builder, array)
    indices = _converted(context, builder, index_type, index, types.intp)
    return cgutils.get_item_pointer(context, builder, array_type, view, indices, wraparound=False)


def _converted(context: Any, builder: Any, given: Any, value: Any, wanted: Any) -> list[Any]:
    """The items of a tuple, or one number, each as the wanted type."""
    if not isinstance(given, types.BaseTuple):
        return [context.cast(builder, value, given, wanted)]
    items = zip(given, cgutils.unpack_tuple(builder, value), strict=True)
    return [context.cast(builder, item, have, wanted) for have, item in items]
