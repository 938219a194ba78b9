"""Lowers statements: branches and loops to basic blocks, and the others to operations in them."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from warpwise.diagnostics.wording import plural
from warpwise.sim import ir, values
from warpwise.sim.frontend import (
    closures,
    elements,
    exceptions,
    indexing,
    library,
    names,
    sequences,
    signatures,
)
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import Edge, Typing, Unassigned, Untyped, how_to_get_a_number, spell
from warpwise.sim.frontend.expressions import (
    assign_inline,
    get_item,
    lower,
    lower_condition,
    lower_iterable,
    make_function,
)
from warpwise.sim.frontend.kinds import is_group, is_staged
from warpwise.sim.frontend.library import halves, staged
from warpwise.sim.frontend.library.registry import first_label, function
from warpwise.sim.frontend.liveness import live_at_loop_headers
from warpwise.sim.frontend.matching import as_branches
from warpwise.sim.frontend.operators import operate
from warpwise.sim.frontend.scopes import assigned_names, captured_names, own_names
from warpwise.sim.frontend.unification import Variables, identical, register_for, unify_variables
from warpwise.sim.numeric import BOOL, I64
from warpwise.sim.values import Array, Fixed, Group, Name, Scalar, Static, Value, constant, describe


def lower_body(builder: Builder, body: list[ast.stmt]) -> None:
    frame = builder.frame
    for statement in body:
        if not builder.reachable:
            return
        outer = builder.move_to(statement)
        blocks_before = len(builder.blocks)
        variables_before = dict(frame.variables)
        try:
            _HANDLERS.get(type(statement), _unknown)(builder, statement)
        except Unassigned as error:
            # A later line of a loop may assign it, so it is poison only if the last pass meets it too.
            frame.typing.unassigned.add(error.args[0])
            del builder.blocks[blocks_before:]
            frame.variables = variables_before
            builder.reachable = True
        except Untyped:
            builder.reachable = False
        builder.site, builder.node = outer


def _unknown(builder: Builder, node: ast.stmt) -> None:
    keyword = spell(node).split()[0].rstrip(":")
    if isinstance(node, ast.Import | ast.ImportFrom):
        builder.refuse("an `import` does not work inside a kernel", "Move it to the top of the file.")
    if isinstance(node, ast.Try | ast.With | ast.Delete | ast.ClassDef):
        builder.refuse(f"`{keyword}` does not work inside a kernel")
    builder.unsupported(f"`{keyword}` inside a kernel")


def _if(builder: Builder, node: ast.If) -> None:
    condition = lower_condition(builder, node.test)
    if condition.fixed is Fixed.FROZEN:  # numba prunes the dead branch, so that need not even compile
        lower_body(builder, node.body if condition.known else node.orelse)
        return
    variables = builder.frame.variables
    edges = []
    with builder.join_point() as after:
        for block, body in zip(builder.branch(condition), (node.body, node.orelse), strict=True):
            builder.start(block, variables)
            lower_body(builder, body)
            edges += builder.leave()
    builder.join(edges, after)


def _match(builder: Builder, node: ast.Match) -> None:
    branches = as_branches(node)
    if branches is None:
        advice = "A `case` can have constants joined by `|`, or a name. Use `if` for the rest."
        builder.refuse("this kind of pattern does not work inside a kernel", advice)
    lower_body(builder, branches)


def _define(builder: Builder, node: ast.FunctionDef) -> None:
    if node.decorator_list:
        advice = "Remove it. A function that is defined inside a kernel needs none."
        builder.refuse("a decorator does not work inside a kernel", advice)
    builder.bind(node.name, make_function(builder, node))


def _for(builder: Builder, node: ast.For) -> None:
    sequence = builder.materialise(lower_iterable(builder, node.iter))
    length = builder.number(builder.materialise(sequences.length(builder, sequence)), "a length")
    counter, position = builder.fresh(I64)

    def iteration() -> list[Edge]:
        if is_group(sequence, sequences.UNROLLED):
            breaks = _unrolled_body(builder, node, sequence.items, position)
        else:
            item = sequences.item(builder, sequence, position, spell(node.iter))
            _assign(builder, node.target, builder.materialise(item))
            breaks = _loop_body(builder, node.body)
        if builder.reachable:
            builder.emit(ir.Assign(builder.site, (indexing.add(position, constant(1)),), (counter,)))
        return breaks

    def goes_on() -> Scalar:
        if is_group(sequence, sequences.STARTED):  # the body may take items too
            return sequences.has_more(builder, sequence)
        return values.apply(operator.lt, BOOL, position, length)

    builder.emit(ir.Assign(builder.site, (constant(0),), (counter,)))
    _loop(builder, node, goes_on, iteration)


def _unrolled_body(builder: Builder, node: ast.For, items: tuple[Value, ...], position: Scalar) -> list[Edge]:
    """A copy of the body for each item, with types of its own. `position` picks the one that runs."""
    frame, outer = builder.frame, builder.frame.typing
    variables, breaks, edges = frame.variables, [], []
    with builder.join_point() as after:
        for k, item in enumerate(items):
            is_last = k == len(items) - 1
            if not is_last:
                this, other = builder.branch(values.apply(operator.eq, BOOL, position, constant(k)))
                builder.start(this, variables)
            typing = frame.typing = builder.typings.setdefault((id(outer), node, k), Typing())
            typing.changed, typing.unassigned, typing.undefined = False, outer.unassigned, outer.undefined
            _assign(builder, node.target, item)
            breaks += _loop_body(builder, node.body)
            if typing.recursion:
                builder.unsupported("recursion inside `literal_unroll`")
            outer.changed |= typing.changed
            edges += builder.leave()
            if not is_last:
                builder.start(other, variables)
    frame.typing = outer
    builder.join(edges, after)
    return breaks


def _while(builder: Builder, node: ast.While) -> None:
    _loop(builder, node, lambda: lower_condition(builder, node.test), lambda: _loop_body(builder, node.body))


def _loop(builder: Builder, node: ast.While | ast.For, test: Callable, iteration: Callable) -> None:
    """The *header* block makes the test. After an iteration, a *back edge* leads to the header again."""
    frame = builder.frame
    loop = ir.Loop(builder.site, counted=isinstance(node, ast.For))
    builder.emit(ir.Enter(builder.site, loop=loop))
    (entry,) = builder.leave()
    header = ir.Block()
    assumed = _variables_at_header(builder, node, entry)
    builder.start(header, assumed)
    builder.connect(entry, assumed, ir.Jump(builder.site, targets=(header,)))

    done = None  # where a failed test leads, which `while True` does not have
    with builder.join_point() as after:
        condition = test()
        tested = {key: value for key, value in frame.variables.items() if value is not assumed.get(key)}
        is_pruned = condition.fixed is Fixed.FROZEN and not condition.known
        if is_pruned:
            done = ir.Block()
            builder.terminate(ir.Jump(builder.site, targets=(done,)))
        elif condition.fixed is not Fixed.FROZEN:
            body, done = builder.branch(condition)
            builder.start(body, frame.variables)
        breaks = [] if is_pruned else iteration()
    back_edges = builder.leave()

    # If the back edge brings wider types than the header assumed, the function is lowered again with those.
    brought = [_carried(builder, node, edge) for edge in back_edges]
    widened = frame.typing.headers[node] = unify_variables(frame.prefix, [assumed, *brought])
    if widened.keys() == assumed.keys() and all(identical(widened[name], assumed[name]) for name in assumed):
        for edge in back_edges:
            builder.connect(edge, assumed, ir.Repeat(builder.site, targets=(header,), loop=loop))
    else:
        frame.typing.changed = True
    if done:
        # Python tests a `while` again at its foot, so what follows sees the body's types at once.
        builder.start(done, assumed if loop.counted else widened | tested)
        lower_body(builder, node.orelse)
    builder.join(builder.leave() + breaks, after)


def _loop_body(builder: Builder, body: list[ast.stmt]) -> list[Edge]:
    """Lead each `continue` to the end of the body, and return the edges that `break` out of it."""
    builder.frame.breaks.append([])
    builder.frame.continues.append([])
    with builder.join_point() as latch:
        lower_body(builder, body)
    builder.join(builder.leave() + builder.frame.continues.pop(), latch)
    return builder.frame.breaks.pop()


def _variables_at_header(builder: Builder, loop: ast.stmt, entry: Edge) -> Variables:
    """Those that enter the loop, widened by what earlier passes saw on its back edge."""
    frame = builder.frame
    variables = _carried(builder, loop, entry)
    for key in filter(None, map(frame.scope.key, assigned_names(loop))):
        value = variables.get(key)
        if isinstance(value, Scalar):  # it changes, so even a constant needs a register
            variables[key] = register_for(frame.prefix + key, value)
    return unify_variables(frame.prefix, [variables, frame.typing.headers.get(loop, variables)])


def _carried(builder: Builder, loop: ast.stmt, edge: Edge) -> Variables:
    """The edge's variables, less those that the loop always assigns before they are read."""
    scope = builder.frame.scope
    private = own_names(scope.tree) - captured_names(scope.tree)  # any call may read the others
    dead = (assigned_names(loop) & private) - live_at_loop_headers(scope.tree)[loop]
    dropped = set(map(scope.key, dead))
    return {key: value for key, value in edge.variables.items() if key not in dropped}


def _expression(builder: Builder, node: ast.Expr) -> None:
    value = _lower_whole(builder, node.value)
    is_function = isinstance(value, Name) and value.path in library.FUNCTIONS
    if is_function or is_group(value, closures.FUNCTION):
        summary = f"`{spell(node.value)}` is named here but not called"
        builder.note("no-effect", summary, "Without `()` it does nothing.")
    elif isinstance(node.value, ast.Compare | ast.BinOp):
        summary = "this line computes a value and drops it"
        builder.note("no-effect", summary, "To store a value, use a single `=`.")


def _assignment(builder: Builder, node: ast.Assign) -> None:
    value = _lower_for(builder, node.targets[0], node.value)
    if len(node.targets) > 1 or isinstance(node.targets[0], ast.Tuple | ast.List):
        value = builder.materialise(value)  # in `x, y = y, x`, both are read before either is written
    for target in node.targets:
        _assign(builder, target, value)


def _annotated_assignment(builder: Builder, node: ast.AnnAssign) -> None:
    if node.value:
        _assign(builder, node.target, _lower_for(builder, node.target, node.value))


def _augmented_assignment(builder: Builder, node: ast.AugAssign) -> None:
    if isinstance(node.target, ast.Name):
        old = names.resolve(builder, node.target.id)
        new = operate(builder, type(node.op), old, lower(builder, node.value))
        builder.bind(node.target.id, builder.frame.typing.widen(node, new))
    else:
        owner, index, label = _place(builder, node.target)
        old = get_item(builder, owner, index, label)
        new = operate(builder, type(node.op), old, lower(builder, node.value))
        _set_item(builder, owner, index, label, new)


def _lower_for(builder: Builder, target: ast.expr, node: ast.expr) -> Value:
    """The value of `node`. Arrays that it declares are named after their part of `target`."""
    if isinstance(target, ast.Tuple) and isinstance(node, ast.Tuple) and len(target.elts) == len(node.elts):
        pairs = zip(target.elts, node.elts, strict=True)
        if not any(isinstance(each, ast.Starred) for each in node.elts):
            return Group(tuple(_lower_for(builder, *pair) for pair in pairs))
    builder.target = spell(target)
    return _lower_whole(builder, node)


def _lower_whole(builder: Builder, node: ast.expr) -> Value:
    """An expression that is no part of another, which is where numba-cuda can compile any `:=`."""
    return assign_inline(builder, node) if isinstance(node, ast.NamedExpr) else lower(builder, node)


def _assign(builder: Builder, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        name = target.id
        held = builder.frame.variables.get(builder.frame.scope.key(name) or name)
        if isinstance(held, Array) and isinstance(value, Scalar):
            advice = f"To store into the array, write `{name}[…] = …`. For a new variable, pick another name."
            builder.note("replaced-array", f"`{name}` was an array, but this line makes it a number", advice)
        if is_group(value, sequences.FLAT, *sequences.ITERATORS):  # used again, it goes on from where it was
            value = sequences.start(builder, value, name)
        builder.bind(name, value)
    elif isinstance(target, ast.Tuple | ast.List):
        if any(isinstance(part, ast.Starred) for part in target.elts):
            builder.refuse("`*` does not work among the names to assign", "Name each item.")
        for part, item in zip(target.elts, _unpack(builder, value, len(target.elts)), strict=True):
            _assign(builder, part, item)
    else:
        _set_item(builder, *_place(builder, target), value)


def _unpack(builder: Builder, value: Value, count: int) -> list[Value]:
    """Only a tuple's length is a part of its type. That of anything else is checked when the kernel runs."""
    names = plural(count, "name")
    if isinstance(value, Scalar) or (is_group(value, "tuple") and len(value.items) != count):
        builder.refuse(f"{describe(value)} cannot be unpacked into {names}")
    length = sequences.length(builder, value)
    fits = values.apply(operator.eq, BOOL, length, constant(count))
    summary = f"{describe(value)}, of length {{}}, cannot be unpacked into {names}"
    builder.require(fits, "error", summary, "", length, raises=exceptions.raised(builder, ValueError, []))
    return [sequences.item(builder, value, constant(k, fixed=Fixed.FROZEN), "it") for k in range(count)]


@function("operator.setitem")
def _operator_setitem(builder: Builder, owner: Value, index: Value, value: Value) -> None:
    _set_item(builder, owner, index, first_label(builder), value)


def _place(builder: Builder, target: ast.expr) -> tuple[Value, Value, str]:
    """For `owner[index]` or `owner.field`: the owner, the index or field, and how the owner is spelt."""
    if isinstance(target, ast.Subscript):
        return lower(builder, target.value), lower(builder, target.slice), spell(target.value)
    if isinstance(target, ast.Attribute):
        return lower(builder, target.value), Static(target.attr), spell(target.value)
    builder.unsupported(f"assigning to `{spell(target)}`")


def _set_item(builder: Builder, owner: Value, index: Value, label: str, value: Value) -> None:
    if is_staged(owner):
        staged.special_method(builder, owner, "__setitem__", label, index, value)
        return
    owner = sequences.for_indexing(owner)
    if is_group(owner, sequences.FLAT):
        owner, index = sequences.flat_place(owner, builder.integer(index, "an index"))
    if not isinstance(owner, Array):
        advice = how_to_get_a_number(owner) or "Only an array's elements can."
        builder.refuse(f"`{label}` is {describe(owner)}, which cannot be changed", advice)
    if not indexing.selects_element(owner, index):
        halves.require_right_conversion(builder, value, owner.dtype)
    elements.put(builder, owner, index, label, value)


def _return(builder: Builder, node: ast.Return) -> None:
    value = lower(builder, node.value) if node.value else values.NONE
    if builder.frame.caller:
        _require_returnable(builder, node, value)
        if builder.frame.result_type is not None:
            value = signatures.as_result(builder, value, builder.frame.result_type)
        builder.return_to_caller(value)
    elif values.is_none(value):
        builder.terminate(ir.Exit(builder.site))
    else:
        builder.refuse("a kernel cannot return a value", "Store the result in an array that was passed in.")


def _require_returnable(builder: Builder, node: ast.Return, value: Value) -> None:
    """With no heap numba cannot count who uses an array, so the only ones to return are the parameters."""
    frame = builder.frame
    is_checked = frame.compiled_in is frame and not (builder.has_heap or frame.function.library)
    if not (is_checked and isinstance(value, Array) and value.shape) or _may_return_none(frame.scope.tree):
        return
    if not (isinstance(node.value, ast.Name) and node.value.id in frame.parameters):
        summary = "a device function can return an array only if that is one of its parameters"
        builder.refuse(summary, 'Make the array in the caller, or add `inline="always"` to the decorator.')


def _may_return_none(tree: ast.FunctionDef) -> bool:
    returns = [node for node in ast.walk(tree) if isinstance(node, ast.Return)]
    is_none = any(node.value is None or "None" in spell(node.value) for node in returns)
    return is_none or not isinstance(tree.body[-1], ast.Return)


_HANDLERS: dict[type[ast.stmt], Callable[[Builder, Any], None]] = {
    ast.If: _if,
    ast.Match: _match,
    ast.For: _for,
    ast.While: _while,
    ast.Break: lambda builder, node: builder.frame.breaks[-1].extend(builder.leave()),
    ast.Continue: lambda builder, node: builder.frame.continues[-1].extend(builder.leave()),
    ast.Pass: lambda builder, node: None,
    ast.Global: lambda builder, node: None,  # these two only tell `scopes` whose a name is
    ast.Nonlocal: lambda builder, node: None,
    ast.FunctionDef: _define,
    ast.Expr: _expression,
    ast.Assign: _assignment,
    ast.AnnAssign: _annotated_assignment,
    ast.AugAssign: _augmented_assignment,
    ast.Return: _return,
    ast.Assert: exceptions.lower_assert,
    ast.Raise: exceptions.lower_raise,
}
