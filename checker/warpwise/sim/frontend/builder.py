"""Emits operations and basic blocks, and keeps track of which registers hold each variable."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import numpy as np

from warpwise.diagnostics.findings import Finding, Kind
from warpwise.sim import ir, values
from warpwise.sim.allocation import Allocation
from warpwise.sim.frontend.context import Context, Edge, Typing, Untyped
from warpwise.sim.frontend.kinds import is_group
from warpwise.sim.frontend.scopes import name_in, qualified
from warpwise.sim.frontend.unification import Conflict, Variables, identical, register_for, unify_variables
from warpwise.sim.geometry import Geometry
from warpwise.sim.values import Array, Fixed, Scalar, Value, constant, is_none, map_scalars, register, scalars
from warpwise.source.function import Function
from warpwise.staging.instruction import Needs


class Builder(Context, ABC):
    """The program so far. Operations go at the end of its last block."""

    def __init__(
        self, kernel: Function, geometry: Geometry, dynamic_shared: int, notes: dict, keep_variables: bool
    ) -> None:
        super().__init__(kernel, notes)
        self.kernel = kernel
        self.geometry = geometry
        self.dynamic_shared = dynamic_shared
        self.keep_variables = keep_variables  # follow each assignment with a `Bind`, for the stepper to show
        self.blocks = [ir.Block()]
        self.reachable = True  # False after a `return` or a `break`, until another block is started
        self.target = ""  # what the current statement assigns to, which names any array that it declares
        self.wants_float64 = False  # the kernel uses float64 on purpose, so it gets no note about that
        self.allocations: dict[Hashable, Allocation] = {}
        self.tensor_maps: dict[Hashable, object] = {}
        self.typings: dict[Hashable, Typing] = {}
        self.implementations: dict[Hashable, Function] = {}  # of overloads, by the arguments' types
        self.fresh_types: dict[str, np.dtype] = {}
        self.cluster: int | None = None
        self.needs: dict[str, Needs] = {}
        self.unless_only_hopper: Finding | None = None  # a refusal that holds for any other card
        self._join_points: list[ir.Block] = []
        self._temporaries = (f"${number}" for number in itertools.count())

    @abstractmethod
    def inline(self, function: Function, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        """Lower a call of a device function. This is how an expression comes to hold statements."""

    @abstractmethod
    def lower_call(self) -> Value:
        """Lower the body of the current frame, whose parameters are bound, and go back to its caller."""

    # Operations and registers

    def emit(self, op: ir.Op) -> None:
        self.blocks[-1].ops.append(op)

    def fresh(self, dtype: np.dtype) -> tuple[str, Scalar]:
        """A new register: its name, and its value."""
        name = next(self._temporaries)
        self.fresh_types[name] = dtype
        return name, register(name, dtype)

    def require(
        self,
        condition: Scalar,
        kind: Kind,
        summary: str,
        why: str = "",
        *shown: Scalar,
        raises: BaseException | ir.Raised | None = None,
    ) -> None:
        """Emit a check for when the kernel runs. A `shown` value takes the place of `{}` in the summary.

        `raises` is what numba's code raises here, if it makes the same check.
        """
        if not condition.known:  # it is false, or not a constant
            finding = self.finding(kind, summary, why)
            self.emit(ir.Require(self.site, (condition, *shown), finding=finding, raised=self._seen(raises)))

    def advise(self, condition: Scalar, kind: str, summary: str, why: str = "") -> None:
        """Like `require`, but it gives a note, and the run goes on."""
        if not condition.known:
            finding = self.finding(kind, summary, why)
            self.emit(ir.Require(self.site, (condition,), finding=finding, is_advice=True))

    def _seen(self, raises: BaseException | ir.Raised | None) -> ir.Raised | None:
        """What the host sees of an exception. It gets a number, and has only the kernel's own table."""
        if raises is None or not self.kernel.options.get("debug"):
            return None
        if self.frame.compiled_in.caller:
            return ir.Raised(SystemError, ("unknown error in native function",))
        return raises if isinstance(raises, ir.Raised) else ir.Raised(type(raises), raises.args)

    def materialise(self, value: Value, path: str | None = None) -> Value:
        """Evaluate `value` now, into the registers of the variable at `path`, or else into new ones."""
        moves: dict[str, Scalar] = {}

        def move(place: str, scalar: Scalar) -> Scalar:
            if scalar.known is None:
                held = register_for(place, scalar)
                moves[str(held.register)] = scalar
                return held
            # A constant needs no register. Whether it can still prune a branch is decided where it is tested.
            return replace(scalar, fixed=Fixed.LITERAL) if scalar.fixed is Fixed.FROZEN else scalar

        held = map_scalars(value, path or next(self._temporaries), move)
        if moves:
            self.emit(ir.Assign(self.site, tuple(moves.values()), tuple(moves)))
        return held

    def bind(self, name: str, value: Value) -> None:
        """Assign to a variable of the current function."""
        frame = self.frame
        key = frame.scope.key(name)
        if key is None:
            self.refuse(f"`{name}` is outside the kernel, which cannot change it", "Store into an array.")
        held = frame.variables[key] = self.materialise(value, frame.prefix + key)
        spelling = _spelling(held) if self.keep_variables and not frame.function.library else ""
        if spelling:
            shown_as = frame.function.name, qualified(key)
            self.emit(ir.Bind(self.site, tuple(scalars(held)), key=shown_as, spelling=spelling))

    def allocate(self, key: Hashable, allocation: Allocation) -> Array:
        """A view of the whole allocation. The same key always gives the same allocation."""
        allocation = self.allocations.setdefault(key, allocation)
        which = constant(list(self.allocations).index(key))
        shape, strides = tuple(map(constant, allocation.shape)), tuple(map(constant, allocation.strides))
        return Array(
            allocation.dtype,
            frozenset([allocation]),
            which,
            constant(0),
            shape,
            strides,
            layout=allocation.layout,
        )

    # Basic blocks

    def start(self, block: ir.Block, variables: Variables) -> None:
        self.blocks.append(block)
        self.frame.variables = dict(variables)
        self.reachable = True

    def terminate(self, terminator: ir.Terminator) -> None:
        self.blocks[-1].end = terminator
        self.reachable = False

    def leave(self) -> list[Edge]:
        """Stop emitting here. Returns the edge for `join` to complete, or none if this is unreachable."""
        edges = [Edge(self.blocks[-1], self.frame.variables)] if self.reachable else []
        self.reachable = False
        return edges

    def return_to_caller(self, value: Value) -> None:
        frame = self.frame
        result = {frame.scope.path + ir.RESULT: self.materialise(value, frame.path + ir.RESULT)}
        # An inner function hands back the variables around it, which it may have changed.
        frame.variables = frame.variables | result if frame.scope.outer else result
        frame.returns += self.leave()

    def wait(self, op: ir.Wait) -> None:
        """Threads can be suspended only between blocks, so an operation that waits is a terminator."""
        resume = ir.Block()
        op.targets = (resume,)
        op.joins = tuple(self._join_points)
        self.terminate(op)
        self.start(resume, self.frame.variables)

    def branch(self, condition: Scalar) -> tuple[ir.Block, ir.Block]:
        """Returns the blocks, not yet started, for where the condition holds and where it does not."""
        yes, no = ir.Block(), ir.Block()
        self.terminate(ir.Branch(self.site, (condition,), targets=(yes, no)))
        return yes, no

    @contextmanager
    def join_point(self) -> Iterator[ir.Block]:
        """A block, not yet started, at which the paths that part inside the `with` come together."""
        self._join_points.append(ir.Block())
        try:
            yield self._join_points[-1]
        finally:
            self._join_points.pop()

    def join(self, edges: list[Edge], block: ir.Block) -> None:
        """Lead all these edges to `block`, and go on there."""
        if not edges:
            return
        variables = unify_variables(self.frame.prefix, [edge.variables for edge in edges])
        for edge in edges:
            self.connect(edge, variables, ir.Jump(self.site, targets=(block,)))
        self.start(block, variables)

    def connect(self, edge: Edge, wanted: Variables, terminator: ir.Terminator) -> None:
        """Terminate an edge, after copying its variables into the registers that its target expects.

        A compiler that uses SSA form has phi nodes for this, and in the end turns them into the same copies.
        """
        moves: dict[str, Scalar] = {}
        for name, want in wanted.items():
            have = edge.variables.get(name)
            if have is want:
                continue
            if have is None or (
                is_none(have) and isinstance(want, Scalar | Array)
            ):  # unassigned, or assigned None
                zeros = {each.register: constant(0, each.dtype) for each in scalars(want) if each.register}
                poison = ir.Poison(self.site, tuple(zeros.values()), tuple(zeros), variable=name_in(name))
                poison.none = have is not None
                edge.block.ops.append(poison)
            elif not isinstance(want, Conflict) and not identical(have, want):
                for source, target in zip(scalars(have), scalars(want), strict=True):
                    if target.register and source.register != target.register:
                        moves[target.register] = values.cast(source, target.dtype)
        if moves:
            edge.block.ops.append(ir.Assign(self.site, tuple(moves.values()), tuple(moves)))
        edge.block.end = terminator

    def select(self, condition: Scalar, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """`yes() if condition else no()`. Each thread evaluates only the side that it takes."""
        if condition.fixed is Fixed.FROZEN:
            return yes() if condition.known else no()
        variables = self.frame.variables
        key = f"{next(self._temporaries)}/{ir.CHOICE}"
        edges = []
        with self.join_point() as after:
            for block, side in zip(self.branch(condition), (yes, no), strict=True):
                self.start(block, variables)
                with suppress(Untyped):
                    value = self.materialise(side(), self.frame.prefix + key)
                    self.frame.variables[key] = value
                    edges += self.leave()
        if not edges:
            raise Untyped
        self.join(edges, after)
        return self.of_one_type(self.frame.variables.pop(key), "this expression")


def _spelling(value: Value) -> str:
    """A format for a number, or a tuple of them. Arrays and tensors are drawn as memory instead."""
    if isinstance(value, Scalar):
        return "{}"
    items = list(map(_spelling, value.items)) if is_group(value, "tuple") else []
    return f"({', '.join(items)})" if items and all(items) else ""
