"""Lowers a device function that calls itself, which cannot be inlined, as a loop with a stack.

A call *pushes* the registers that are live across it, and the number of the call, onto a stack in local
memory, and jumps to the top of the function. A return *pops* them, and goes on after that call.
The types of the parameters and of the result are widened pass by pass, like those at a loop's header.
"""

import operator
from collections import Counter
from dataclasses import dataclass

import numpy as np

from warpwise.sim import ir
from warpwise.sim.allocation import Allocation
from warpwise.sim.frontend import indexing
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import Edge, Recursion, Untyped
from warpwise.sim.frontend.passes import live_registers
from warpwise.sim.frontend.unification import Variables, identical, register_for, unify_variables
from warpwise.sim.numeric import BOOL, I64
from warpwise.sim.values import (
    Array,
    Scalar,
    Value,
    apply,
    constant,
    describe,
    map_scalars,
    register,
    scalars,
)

MAX_DEPTH = 64  # more calls than fit in a thread's stack on a card, unless the compiler makes them a loop
_STACK = "call stack"


@dataclass(eq=False, kw_only=True)
class _Call(ir.Terminator):
    """Stands for a call until the whole function has been lowered. Its target is what follows the call."""

    arguments: Variables
    result: Value


def enter(builder: Builder, recursion: Recursion) -> None:
    """Start the block to which the calls jump."""
    builder.emit(ir.Assign(builder.site, (constant(0),), (str(_depth(builder).register),)))
    recursion.loop = ir.Loop(builder.site, counted=True)
    builder.emit(ir.Enter(builder.site, loop=recursion.loop))
    (entry,) = builder.leave()
    recursion.parameters = unify_variables(builder.frame.prefix, [entry.variables, recursion.parameters])
    recursion.top = ir.Block()
    builder.connect(entry, recursion.parameters, ir.Jump(builder.site, targets=(recursion.top,)))
    builder.start(recursion.top, recursion.parameters)


def call(builder: Builder, arguments: Variables) -> Value:
    frame, typing = builder.frame, builder.frame.typing
    for name, argument in arguments.items():
        _require_same_type(builder, name, frame.parameters[name], argument)
    arguments = {name: builder.materialise(value) for name, value in arguments.items()}
    if typing.recursion is None:
        typing.recursion, typing.changed = Recursion(frame.parameters), True
    recursion = typing.recursion
    widened = unify_variables(frame.prefix, [recursion.parameters, arguments])
    typing.changed |= not all(identical(widened[name], recursion.parameters[name]) for name in widened)
    recursion.parameters = widened
    if recursion.result is None:
        raise Untyped

    def held(place: str, scalar: Scalar) -> Scalar:
        return register_for(place, scalar) if scalar.known is None else scalar

    result = builder.of_one_type(recursion.result, f"the result of `{frame.function.name}`")
    result = map_scalars(result, builder.fresh(I64)[0], held)
    operands = tuple(scalar for value in arguments.values() for scalar in scalars(value))
    results = tuple(scalar.register for scalar in scalars(result) if scalar.register)
    after = ir.Block()
    builder.terminate(
        _Call(builder.site, operands, results, targets=(after,), arguments=arguments, result=result)
    )
    builder.start(after, frame.variables)
    return result


def _require_same_type(builder: Builder, name: str, first: Value, again: Value) -> None:
    """numba-cuda cannot link a call of a version of the function that it has yet to compile."""
    if _type_of(first) != _type_of(again):
        function = builder.frame.function.name
        summary = f"`{function}` calls itself with another type for `{name}`"
        why = f"It was {_type_of(first)}, and is now {_type_of(again)}. Give `{function}` a signature."
        builder.refuse(summary, why)


def _type_of(value: Value) -> str:
    if isinstance(value, Scalar) and value.fixed and value.dtype.kind in "ib":
        return f"the constant {value.known}"
    if isinstance(value, Array) and value.shape:
        return f"{describe(value)} with layout {value.layout}"
    return describe(value)


def infer_result(builder: Builder, recursion: Recursion) -> None:
    """After a pass: what the paths that could be typed return."""
    frame = builder.frame
    if not frame.returns:
        builder.refuse(f"`{frame.function.name}` calls itself on every path, and so never returns")
    assumed = [] if recursion.result is None else [{ir.RESULT: recursion.result}]
    result = unify_variables(frame.prefix, [*assumed, *(edge.variables for edge in frame.returns)])[ir.RESULT]
    frame.typing.changed |= recursion.result is None or not identical(result, recursion.result)
    recursion.result = result


def link(builder: Builder, recursion: Recursion) -> None:
    """Where the function's returns have just joined: emit the pushes and the pops."""
    returned, depth = builder.frame.variables, _depth(builder)
    body = builder.blocks[builder.blocks.index(recursion.top) : -1]
    callers = [block for block in body if isinstance(block.end, _Call)]
    live = live_registers(body, (name for scalar in scalars(returned[ir.RESULT]) for name in scalar.reads))
    dtypes = _written_in(builder, body, recursion.parameters)
    for block in body:
        if isinstance(block.end, ir.Repeat):  # its registers may repeat from call to call, and yet it ends
            block.end.loop.counted = True

    is_outermost = apply(operator.eq, BOOL, depth, constant(0))
    done, nested = builder.branch(is_outermost)
    builder.start(nested, returned)
    builder.emit(ir.Assign(builder.site, (indexing.add(depth, constant(-1)),), (str(depth.register),)))
    (number,) = _pop(builder, [I64])
    for position, caller in enumerate(callers):
        call = caller.end
        assert isinstance(call, _Call)
        names = sorted(live[call.targets[0]].intersection(dtypes).difference(call.results))
        saved = [register(name, dtypes[name]) for name in names]
        is_last = position == len(callers) - 1
        if not is_last:
            this, other = builder.branch(apply(operator.eq, BOOL, number, constant(position)))
            builder.start(this, returned)
        _resume(builder, call, returned, saved)
        caller.end = ir.Jump(call.site, targets=(ir.Block(),))
        builder.start(caller.end.targets[0], call.arguments)
        _descend(builder, recursion, call, [constant(position), *saved])
        if not is_last:
            builder.start(other, returned)
    builder.start(done, returned)


def _descend(builder: Builder, recursion: Recursion, call: _Call, saved: list[Scalar]) -> None:
    depth, site = _depth(builder), builder.site
    builder.site = call.site
    summary = f"the simulator follows at most {MAX_DEPTH} nested calls of `{builder.frame.function.name}`"
    why = "Does the recursion end? On a card a thread has 1 KB of stack, so this many are likely to crash."
    builder.require(apply(operator.lt, BOOL, depth, constant(MAX_DEPTH)), "unsupported", summary, why)
    for stack, value in zip(_stacks(builder, [each.dtype for each in saved]), saved, strict=True):
        indexing.access(builder, "store", stack, depth, _STACK, value)
    builder.emit(ir.Assign(call.site, (indexing.add(depth, constant(1)),), (str(depth.register),)))
    (edge,) = builder.leave()
    builder.connect(
        edge, recursion.parameters, ir.Repeat(call.site, targets=(recursion.top,), loop=recursion.loop)
    )
    builder.site = site


def _resume(builder: Builder, call: _Call, returned: Variables, saved: list[Scalar]) -> None:
    """The result is copied first, since it may lie in a register that is about to be restored."""
    restoring = ir.Block()
    (edge,) = builder.leave()
    builder.connect(
        Edge(edge.block, returned), {ir.RESULT: call.result}, ir.Jump(call.site, targets=(restoring,))
    )
    builder.start(restoring, {})
    _, *values = _pop(builder, [I64, *(each.dtype for each in saved)])
    builder.emit(ir.Assign(call.site, tuple(values), tuple(str(each.register) for each in saved)))
    builder.terminate(ir.Jump(call.site, targets=call.targets))


def _pop(builder: Builder, dtypes: list[np.dtype]) -> list[Scalar]:
    depth = _depth(builder)
    return [indexing.access(builder, "load", stack, depth, _STACK)[0] for stack in _stacks(builder, dtypes)]


def _stacks(builder: Builder, dtypes: list[np.dtype]) -> list[Array]:
    """An array for each value that is saved, with an element for each depth. All the calls share them."""
    stacks, taken = [], Counter[np.dtype]()
    for dtype in dtypes:
        allocation = Allocation(_STACK, "local", dtype, (MAX_DEPTH,), (dtype.itemsize,), dtype.itemsize)
        stacks.append(builder.allocate((_STACK, builder.frame.path, dtype, taken[dtype]), allocation))
        taken[dtype] += 1
    return stacks


def _depth(builder: Builder) -> Scalar:
    return register(f"{builder.frame.path}$depth", I64)


def _written_in(builder: Builder, body: list[ir.Block], parameters: Variables) -> dict[str, np.dtype]:
    """The registers that a call may overwrite, and their types."""
    held = [scalar for value in parameters.values() for scalar in scalars(value)]
    dtypes: dict[str, np.dtype] = {}
    for op in (op for block in body for op in (*block.ops, block.end)):
        if isinstance(op, ir.Assign | ir.Poison):
            dtypes.update(zip(op.results, (operand.dtype for operand in op.operands), strict=True))
        elif isinstance(op, _Call):
            held += scalars(op.result)
        else:
            dtypes.update({name: builder.fresh_types[name] for name in op.results})
    return dtypes | {scalar.register: scalar.dtype for scalar in held if scalar.register}
