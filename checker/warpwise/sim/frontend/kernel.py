"""Translates, or *lowers*, whole functions: the kernel for one launch, and a device function at each call."""

import enum
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding
from warpwise.diagnostics.wording import plural
from warpwise.hardware import MAX_CONSTANT, MAX_LOCAL, MAX_SHARED, round_up
from warpwise.ptx.tma import TensorMap
from warpwise.sim import ir
from warpwise.sim.allocation import Allocation
from warpwise.sim.frontend import recursion, signatures
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import Frame
from warpwise.sim.frontend.names import allocation_of, from_python, is_record
from warpwise.sim.frontend.passes import run_passes
from warpwise.sim.frontend.scopes import Scope
from warpwise.sim.frontend.statements import lower_body
from warpwise.sim.frontend.unification import Variables
from warpwise.sim.geometry import Geometry
from warpwise.sim.numeric import F64
from warpwise.sim.values import (
    NONE,
    TENSOR_MAP,
    Array,
    Fixed,
    Group,
    Name,
    Scalar,
    Value,
    describe,
    map_scalars,
    scalars,
)
from warpwise.source.function import Function
from warpwise.staging.instruction import HOPPER, ONLY_HOPPER


def translate(
    kernel: Function,
    geometry: Geometry,
    arguments: Sequence[Any],
    dynamic_shared: int,
    notes: dict[str, Finding],
    keep_variables: bool = False,
    late_bound: bool = False,
) -> ir.Program:
    """Raises `Fault` for what cannot be compiled. `notes` is filled in even then.

    If `late_bound`, the program reads the numbers among the arguments from its `parameters` as it runs.
    """
    bounds = kernel.options.get("launch_bounds", ())
    bounds = bounds if isinstance(bounds, tuple) else (bounds,)
    if bounds and geometry.block_threads > bounds[0]:
        summary = f"a block of {geometry.block_threads:,} threads cannot be launched"
        raise Fault(Finding("error", summary, f"The kernel's `launch_bounds` allow {bounds[0]:,}."))
    translator = Translator(kernel, geometry, dynamic_shared, notes, keep_variables)
    parameters = translator.lower_kernel(arguments, late_bound)
    # A kernel with `wgmma` is compiled for `sm_90a` alone, where it may declare all of an SM's shared memory.
    if translator.unless_only_hopper and ONLY_HOPPER not in translator.needs.values():
        raise Fault(translator.unless_only_hopper)

    allocations = list(translator.allocations.values())
    static_end = _lay_out(each for each in allocations if each.space == "shared" and not each.dynamic)
    dynamic = [each for each in allocations if each.dynamic]
    dynamic_base = round_up(static_end, max((each.alignment for each in dynamic), default=1))
    for each in dynamic:  # they all start at one address
        each.base = dynamic_base
    shared_bytes = dynamic_base + dynamic_shared
    local_bytes = _lay_out(each for each in allocations if each.space == "local")
    for space, size, limit in (("shared", shared_bytes, MAX_SHARED), ("local", local_bytes, MAX_LOCAL)):
        if size > limit:
            summary = f"{size:,} bytes of {space} memory are more than a card has"
            raise Fault(Finding("error", summary, f"The limit on an H100 is {limit:,}."))

    _require_constants_to_fit([each for each in allocations if each.space == "constant"])

    if translator.wants_float64:
        notes.pop("float64", None)
    cluster = translator.cluster or 1
    if geometry.grid[0] % cluster:
        summary = f"a grid of {geometry.grid[0]:,} blocks along x cannot be cut into clusters of {cluster}"
        raise Fault(Finding("error", summary))
    blocks = run_passes(translator.blocks)
    ops = [op for block in blocks for op in (*block.ops, block.end)]
    needs = translator.needs
    return ir.Program(blocks, allocations, shared_bytes, local_bytes, ops, cluster, needs, bounds, parameters)


def numbers_in(arguments: Iterable[Any]) -> Iterator[Any]:
    """The values for `Program.parameters`, in its order."""
    for given in arguments:
        if isinstance(given, enum.Enum):
            yield from numbers_in([given.value])
        elif isinstance(given, tuple):
            yield from numbers_in(given)
        elif isinstance(given, int | float | complex | np.generic) and not isinstance(given, np.flexible):
            yield given


def result_type(function: Function, argument_dtypes: Sequence[np.dtype]) -> np.dtype:
    """The type that numba infers for the result of a function of numbers. It may raise `Fault`."""
    translator = Translator(function, Geometry.of(1, 1), 0, {}, False)
    translator.frame = Frame(replace(function, bindings={}), translator.frame.scope)  # the caller
    arguments = [translator.fresh(np.dtype(dtype))[1] for dtype in argument_dtypes]
    with np.errstate(all="ignore"):
        result = translator.inline(function, arguments, {})
    if not isinstance(result, Scalar):
        translator.refuse(f"`{function.name}` must return a number, but it returns {describe(result)}")
    return result.dtype


def _require_constants_to_fit(constants: list[Allocation]) -> None:
    size = sum(each.nbytes for each in constants)
    if size > MAX_CONSTANT:
        summary = f"the constant arrays take {size:,} bytes, but the limit is {MAX_CONSTANT:,}"
        largest = max(constants, key=lambda each: each.nbytes)
        why = "A NumPy array from outside a kernel is copied into constant memory. "
        raise Fault(Finding("compile-error", summary, f"{why}Pass `{largest.name}` as an argument."))


def _lay_out(allocations: Iterable[Allocation]) -> int:
    """Place the arrays one after another, and return where the last one ends."""
    end = 0
    for allocation in allocations:
        allocation.base = round_up(end, allocation.alignment)
        end = allocation.base + allocation.nbytes
    return end


class Translator(Builder):
    def lower_kernel(self, arguments: Sequence[Any], late_bound: bool) -> list[Any]:
        """Returns the program's `parameters`."""
        names = self.kernel.argument_names(len(arguments))
        values = list(map(self._argument, names, arguments))
        parameters: list[Any] = []
        if late_bound:
            values = [_read_late(value, parameters) for value in values]
        self._bind_parameters(self._parameters(values, {}))
        self._lower_to_fixed_point()
        if self.reachable:
            self.terminate(ir.Exit(self.site))
        return parameters

    def _argument(self, name: str, given: Any) -> Value:
        if is_record(given):
            given = np.asarray(given)  # a view with no axes
        if isinstance(given, np.ndarray):
            self.wants_float64 |= given.dtype == F64
            return self.allocate(name, allocation_of(given, name, "global"))
        if isinstance(given, TensorMap):
            self.needs["TensorMap"] = HOPPER
            # Maps that differ only in where their matrix lies share a form, so a variable can hold either.
            key = given.shape, given.array.dtype, given.box, given.swizzle
            form = self.tensor_maps.setdefault(key, given)
            return Group((self._argument(name, given.array),), TENSOR_MAP, form=form)
        if isinstance(given, tuple):
            items = tuple(self._argument(f"{name}[{k}]", each) for k, each in enumerate(given))
            return Group(items, fields=getattr(given, "_fields", ()))
        # numba compiles for an argument's type, and never sees its value.
        value = from_python(self, given, name)
        return map_scalars(value, name, lambda _, number: replace(number, fixed=Fixed.NO, foldable=False))

    def inline(self, function: Function, arguments: Sequence[Value], keywords: dict[str, Value]) -> Value:
        caller = self.frame
        if caller.is_inside(function, function.tree):
            return self._recur(function, arguments, keywords)
        prefix = f"{caller.path}{function.name}@{id(self.node):x}/"
        self.frame = Frame(function, Scope(function.tree), prefix, caller, self.site)
        self._bind_parameters(self._parameters(arguments, keywords))
        return self.lower_call()

    def _recur(self, function: Function, arguments: Sequence[Value], keywords: Variables) -> Value:
        frame = self.frame
        if frame.caller is None:
            self.unsupported(f"recursion in a kernel (`{function.name}` calls itself)")
        if frame.function.bindings is not function.bindings:
            why = "numba-cuda can compile only a function that calls itself directly."
            self.refuse(f"`{function.name}` and `{frame.function.name}` call each other", why)
        if frame.compiled_in is not frame:
            self.unsupported(f"recursion in an inlined function (`{function.name}` calls itself)")
        return recursion.call(self, self._parameters(arguments, keywords))

    def lower_call(self) -> Value:
        frame, target = self.frame, self.target
        assert frame.caller
        key = frame.scope.path + ir.RESULT
        # numba compiles a device function afresh for each set of argument types.
        given = frame.variables.values()
        dtypes = tuple(scalar.dtype for value in given for scalar in scalars(value))
        arrays = tuple((value.dtype, value.layout) for value in given if isinstance(value, Array))
        functions = tuple(value for value in given if isinstance(value, Name))
        frame.typing = self.typings.setdefault((frame.path, dtypes, arrays, functions), frame.typing)
        with self.join_point() as after:
            self._lower_to_fixed_point()
        if frame.returns:
            self.join(frame.returns, after)
        else:  # it never returns, so what follows is never reached
            self.start(after, frame.variables | {key: NONE})
        if frame.typing.recursion:
            recursion.link(self, frame.typing.recursion)
        self.frame, self.target = frame.caller, target
        return self.of_one_type(frame.variables.pop(key), f"the result of `{frame.scope.tree.name}`")

    def _lower_to_fixed_point(self) -> None:
        """Lower the body again and again, until the types at its loops' headers no longer change."""
        frame, typing = self.frame, self.frame.typing
        frame.parameters = frame.variables
        blocks_before, ops_before = len(self.blocks), len(self.blocks[-1].ops)
        while True:
            typing.changed = False
            typing.unassigned.clear()
            frame.returns.clear()
            frame.variables = dict(frame.parameters)
            self.reachable = True
            if typing.recursion:
                recursion.enter(self, typing.recursion)
            lower_body(self, frame.scope.tree.body)
            if frame.caller and self.reachable:
                self.return_to_caller(NONE)
            if typing.recursion:
                recursion.infer_result(self, typing.recursion)
            if not typing.changed:
                if not typing.unassigned:
                    break
                typing.undefined |= typing.unassigned
            del self.blocks[blocks_before:]
            del self.blocks[-1].ops[ops_before:]

    def _parameters(self, arguments: Sequence[Value], keywords: Variables) -> Variables:
        """The value of each parameter of the current function, for a call with these arguments."""
        function = self.frame.function
        starred = function.tree.args.vararg
        defaults = zip(reversed(function.parameters), reversed(function.defaults), strict=False)
        values = {name: from_python(self, default, name) for name, default in defaults}
        # To numba, a parameter after `*` is like any other, but has no default.
        names = function.parameters + [each.arg for each in function.tree.args.kwonlyargs]
        positional = dict(zip(names, arguments, strict=False))
        values |= positional | keywords
        surplus = arguments[len(names) :]
        given_twice = positional.keys() & keywords
        if set(values) != set(names) or given_twice or (surplus and not starred):
            takes = f"`{function.name}` takes {plural(len(names), 'argument')} ({', '.join(names)})"
            self.refuse(f"{takes}, but it is given {len(arguments) + len(keywords)}")
        values = {name: values[name] for name in names}
        if starred:
            values[starred.arg] = Group(tuple(surplus))
        # numba pastes a function in before it looks at types, so then its signatures play no part.
        if not function.signatures or self.frame.compiled_in is not self.frame:
            return values
        signature = signatures.choose(self, function, list(values.values()))
        self.frame.result_type = signature.return_type
        declared = zip(values.items(), signature.args, strict=True)
        return {name: signatures.as_declared(self, value, wanted) for (name, value), wanted in declared}

    def _bind_parameters(self, values: Variables) -> None:
        for name, value in values.items():
            self.bind(name, value)


def _read_late(value: Value, parameters: list[Any]) -> Value:
    """`value`, with each of its numbers moved to the end of `parameters`. An array's shape stays as it is."""
    if isinstance(value, Group):
        return replace(value, items=tuple(_read_late(item, parameters) for item in value.items))
    if not isinstance(value, Scalar):
        return value
    position, convert = len(parameters), value.dtype.type
    parameters.append(value.known)
    return replace(value, evaluate=lambda registers: convert(parameters[position]), known=None)
