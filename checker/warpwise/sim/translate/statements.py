"""Translates statements, and inlines device functions."""

from __future__ import annotations

import ast
import operator
from dataclasses import dataclass, field

from warpwise.sim import library
from warpwise.sim.findings import plural
from warpwise.sim.geometry import Geometry
from warpwise.sim.numeric import BOOL, I64
from warpwise.sim.program import Assign, Block, Enter, Exit, Jump, Loop, Repeat
from warpwise.sim.translate import arrays, sequences
from warpwise.sim.translate.builder import RESULT, Edge, Frame
from warpwise.sim.translate.expressions import Expressions, Unassigned, spell
from warpwise.sim.translate.merge import Variables, home, merge_variables, same
from warpwise.sim.translate.operators import operate
from warpwise.sim.translate.outside import as_dtype, from_python
from warpwise.sim.values import (
    NONE,
    Array,
    Fixed,
    Group,
    Name,
    Scalar,
    Static,
    Value,
    apply,
    cast,
    constant,
    describe,
)
from warpwise.source.function import Function, assigned_names


@dataclass
class OpenLoop:
    breaks: list[Edge] = field(default_factory=list)
    continues: list[Edge] = field(default_factory=list)
    unassigned: list[Unassigned] = field(default_factory=list)


class Translator(Expressions):
    def __init__(self, kernel: Function, geometry: Geometry, dynamic_shared: int) -> None:
        super().__init__(kernel, geometry, dynamic_shared)
        self._loops: list[OpenLoop] = []
        self._headers: dict[tuple[str, ast.AST], Variables] = {}

    def kernel(self, arguments: list[Value]) -> None:
        self._bind_parameters(arguments, {})
        self.body(self.frame.function.tree.body)
        if self.reachable:
            self.finish(Exit(self.site))

    def inline(self, function: Function, arguments: list[Value], keywords: dict[str, Value]) -> Value:
        caller: Frame | None = self.frame
        while caller:
            if caller.function.tree is function.tree and caller.function.bindings is function.bindings:
                self.unsupported(f"recursion (`{function.name}` calls itself)")
            caller = caller.caller
        outer, target = self.frame, self.target
        frame = self.frame = Frame(function, f"{outer.prefix}{function.name}@{id(self.node):x}/", outer)
        try:
            self._bind_parameters(arguments, keywords)
            with self.meeting_point() as after:
                self.body(function.tree.body)
                if self.reachable:
                    self._return(NONE)
            if frame.returns:
                self.join(frame.returns, after)
            else:  # it never returns, so what follows is never reached
                self.start(after, {RESULT: NONE})
        finally:
            self.frame, self.target = outer, target
        result = self.settled(frame.variables[RESULT], f"the result of `{function.name}`")
        return _declared(result, function.signature.return_type) if function.signature else result

    def _bind_parameters(self, arguments: list[Value], keywords: dict[str, Value]) -> None:
        function = self.frame.function
        names, rest = function.parameters, function.tree.args.vararg
        if function.signature:
            arguments = list(map(_declared, arguments, function.signature.args))
        given = dict(zip(names, arguments, strict=False))
        defaults = dict(zip(names[::-1], function.defaults[::-1], strict=False))
        values = (
            {name: from_python(self, default, name) for name, default in defaults.items()} | given | keywords
        )
        if set(values) != set(names) or given.keys() & keywords or (len(arguments) > len(names) and not rest):
            self.refuse(
                f"`{function.name}` takes {plural(len(names), 'argument')} ({', '.join(names)}), "
                f"but it is given {len(arguments) + len(keywords)}"
            )
        if rest:
            values[rest.arg] = Group(tuple(arguments[len(names) :]))
        for name, value in values.items():
            self.bind(name, value)

    def body(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if not self.reachable:
                return
            with self.at(statement):
                translate = getattr(self, f"_{type(statement).__name__}", None)
                if translate is None:
                    self.unsupported(f"`{spell(statement).split()[0].rstrip(':')}` inside a kernel")
                start, variables = len(self.blocks), dict(self.frame.variables)
                try:
                    translate(statement)
                except Unassigned as error:
                    # A later line of the loop may assign it. The next pass over the loop will know.
                    if not self._loops:
                        raise
                    self._loops[-1].unassigned.append(error)
                    del self.blocks[start:]
                    self.frame.variables, self.reachable = variables, True

    # Simple statements

    def _Pass(self, node: ast.Pass) -> None:
        pass

    def _Expr(self, node: ast.Expr) -> None:
        value = self.value(node.value)
        if isinstance(value, Name) and value.path in library.FUNCTIONS:
            name = spell(node.value)
            self.note("not-called", f"`{name}` is named here but not called", "Without `()` it does nothing.")

    def _Assign(self, node: ast.Assign) -> None:
        self.target = spell(node.targets[0])
        value = self.value(node.value)
        if len(node.targets) > 1 or isinstance(node.targets[0], ast.Tuple | ast.List):
            value = self.hold(value)
        for target in node.targets:
            self._assign(target, value)

    def _AnnAssign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.target = spell(node.target)
            self._assign(node.target, self.value(node.value))

    def _AugAssign(self, node: ast.AugAssign) -> None:
        if isinstance(node.target, ast.Name):
            self.bind(
                node.target.id, operate(self, type(node.op), self._Name(node.target), self.value(node.value))
            )
            return
        owner, index, label = self._place(node.target)
        old = self.get_item(owner, index, label)
        self._set_item(owner, index, label, operate(self, type(node.op), old, self.value(node.value)))

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            self.bind(target.id, value)
        elif isinstance(target, ast.Tuple | ast.List):
            count = None if isinstance(value, Scalar) else sequences.length(self, value).known
            if count != len(target.elts):
                self.refuse(f"{describe(value)} cannot be unpacked into {len(target.elts)} names")
            items = [sequences.item(self, value, constant(k, fixed=Fixed.FROZEN), "it") for k in range(count)]
            for part, item in zip(target.elts, items, strict=True):
                self._assign(part, item)
        else:
            self._set_item(*self._place(target), value)

    def _place(self, target: ast.expr) -> tuple[Value, Value, str]:
        if isinstance(target, ast.Subscript):
            return self.value(target.value), self.value(target.slice), spell(target.value)
        if isinstance(target, ast.Attribute):
            return self.value(target.value), Static(target.attr), spell(target.value)
        self.unsupported(f"assigning to `{spell(target)}`")

    def _set_item(self, owner: Value, index: Value, label: str, value: Value) -> None:
        if not isinstance(owner, Array):
            self.refuse(
                f"`{label}` is {describe(owner)}, which cannot be changed", "Only an array's elements can."
            )
        if isinstance(index, Static) and isinstance(index.value, str):
            owner, index = arrays.field(self, owner, index.value), Group(())
        if arrays.names_element(owner, index):
            arrays.access(self, "store", owner, index, label, (value,))
        else:
            library.fill(self, arrays.subarray(self, owner, index, label), value)

    def _Return(self, node: ast.Return) -> None:
        value = self.value(node.value) if node.value else NONE
        if self.frame.caller:
            self._return(value)
        elif same(value, NONE):
            self.finish(Exit(self.site))
        else:
            self.refuse("a kernel cannot return a value", "Store the result in an array that was passed in.")

    def _return(self, value: Value) -> None:
        self.frame.variables = {RESULT: self.hold(value, self.frame.prefix + RESULT)}
        self.frame.returns += self.leave()

    def _Assert(self, node: ast.Assert) -> None:
        self.require(self.condition(node.test), "error", f"`assert {spell(node.test)}` fails")

    def _Raise(self, node: ast.Raise) -> None:
        self.require(constant(False, BOOL), "error", f"the kernel reaches `{spell(node)}`")
        self.finish(Exit(self.site))

    # Branches and loops

    def _If(self, node: ast.If) -> None:
        condition = self.condition(node.test)
        if condition.fixed is Fixed.FROZEN:
            self.body(node.body if condition.known else node.orelse)
            return
        variables, edges = self.frame.variables, []
        with self.meeting_point() as after:
            for block, side in zip(self.branch(condition), (node.body, node.orelse), strict=True):
                self.start(block, variables)
                self.body(side)
                edges += self.leave()
        self.join(edges, after)

    def _Break(self, node: ast.Break) -> None:
        self._loops[-1].breaks += self.leave()

    def _Continue(self, node: ast.Continue) -> None:
        self._loops[-1].continues += self.leave()

    def _While(self, node: ast.While) -> None:
        self._loop(node, None)

    def _For(self, node: ast.For) -> None:
        sequence = self.hold(self.sequence(node.iter))
        total = self.number(self.hold(sequences.length(self, sequence)), "a length")
        counter, position = self.fresh(I64)
        self.emit(Assign(self.site, (constant(0),), (counter,)))
        self._loop(node, (sequence, total, position))

    def _loop(self, node: ast.While | ast.For, walk: tuple[Value, Scalar, Scalar] | None) -> None:
        """Translate the body until the types at the top of the loop no longer change."""
        loop, frame = Loop(self.site, counted=walk is not None), self.frame
        self.emit(Enter(self.site, loop=loop))
        (entry,) = self.leave()
        header = dict(entry.variables)
        for name in assigned_names(node) & header.keys():
            if isinstance(scalar := header[name], Scalar):
                header[name] = home(frame.prefix + name, scalar)
        # An inner loop starts from what it learnt in the outer loop's last pass.
        header = merge_variables(frame.prefix, [header, self._headers.get((frame.prefix, node), header)])
        blocks, returns = len(self.blocks), len(frame.returns)
        while True:
            top = Block()
            self.start(top, header)
            with self.meeting_point() as after:
                found, done = self._iteration(node, walk)
                back = self.leave()
                widened = merge_variables(frame.prefix, [header, *(edge.variables for edge in back)])
                if widened.keys() == header.keys() and all(same(widened[n], header[n]) for n in header):
                    break
            header = widened
            del self.blocks[blocks:], frame.returns[returns:]
        self._headers[frame.prefix, node] = header
        if found.unassigned:
            if not self._loops:
                raise found.unassigned[0]
            self._loops[-1].unassigned += found.unassigned
        self.connect(entry, header, Jump(self.site, targets=(top,)))
        for edge in back:
            self.connect(edge, header, Repeat(self.site, targets=(top,), loop=loop))
        if done:
            self.start(done, header)
            self.body(node.orelse)
        self.join(self.leave() + found.breaks, after)

    def _iteration(
        self, node: ast.While | ast.For, walk: tuple[Value, Scalar, Scalar] | None
    ) -> tuple[OpenLoop, Block | None]:
        """One pass over the loop. Returns what it met, and the block for when its condition fails."""
        if isinstance(node, ast.While):
            condition = self.condition(node.test)
        elif walk:
            condition = apply(operator.lt, BOOL, walk[2], walk[1])
        done = None
        if not (condition.fixed is Fixed.FROZEN and condition.known):
            again, done = self.branch(condition)
            self.start(again, self.frame.variables)
        if isinstance(node, ast.For) and walk:
            self._assign(node.target, self.hold(sequences.item(self, walk[0], walk[2], spell(node.iter))))
        self._loops.append(found := OpenLoop())
        try:
            with self.meeting_point() as latch:
                self.body(node.body)
        finally:
            self._loops.pop()
        self.join(self.leave() + found.continues, latch)
        if walk and self.reachable:
            self.emit(Assign(self.site, (arrays.add(walk[2], constant(1)),), (str(walk[2].register),)))
        return found, done


def _declared(value: Value, numba_type: object) -> Value:
    """`value` converted as a signature in the decorator demands."""
    dtype = as_dtype(numba_type)
    return cast(value, dtype) if dtype is not None and isinstance(value, Scalar) else value
