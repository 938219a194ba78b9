"""A kernel or device function, detached from the module or notebook that defined it."""

from __future__ import annotations

import ast
import enum
import re
from collections import ChainMap
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.site import Site, SourceError
from warpwise.source.definitions import Span, parse_definition, parse_lambda, source_of
from warpwise.source.history import History
from warpwise.source.jitted import enclosed_by, is_cached, is_helper, is_library, is_pasted_in, options_of
from warpwise.source.jitted import is_jitted as is_jitted
from warpwise.source.origin import Origin
from warpwise.source.scopes import outside_names


class GlobalArray(np.ndarray):
    """Marks a device array among a function's bindings. It is not copied into constant memory."""


@dataclass(frozen=True, eq=False)
class Function:
    """Source text, where it came from, and the value of each outside name that it uses.

    Helpers among the bindings are `Function`s too, so the whole is independent of later edits.
    """

    name: str
    file: str
    first_line: int
    lines: tuple[str, ...]
    bindings: dict[str, Any] = field(repr=False)
    defaults: tuple[Any, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    signatures: tuple[Any, ...] = ()  # the numba signatures that the decorator fixed, if any
    pasted_in: bool = False  # it has `inline="always"`
    library: bool = False  # findings inside a library's function are reported at the student's call
    span: Span | None = None  # where in `lines` it is, if it is a lambda
    origin: Origin | None = field(default=None, repr=False)  # how a kernel's values were made
    constants: Mapping[str, Any] = field(default_factory=dict, repr=False)  # what `specialise` was given
    doubt: Finding | None = None  # set if a value may be stale, and so a fault may not be the kernel's

    def __getstate__(self) -> dict[str, Any]:
        """The student's other variables stay in this process, so specialise a kernel before it is sent."""
        return vars(self) | {"origin": None, "constants": {}}

    @property
    def tree(self) -> ast.FunctionDef:
        """The definition, numbered with the lines of its file. Shared: do not change it."""
        return (
            parse_lambda(self.lines, self.span)
            if self.span
            else parse_definition(self.lines, self.first_line)
        )

    @property
    def parameters(self) -> list[str]:
        return [argument.arg for argument in (*self.tree.args.posonlyargs, *self.tree.args.args)]

    def argument_names(self, count: int) -> list[str]:
        """For that many arguments, of which some may have no parameter of their own."""
        names = self.parameters[:count]
        return names + [f"argument {k + 1}" for k in range(len(names), count)]

    def site(self, line: int | None = None) -> Site:
        """The given line, or else the line of `def`."""
        line = self.tree.lineno if line is None else line
        return Site(self.file, line, self.lines[line - self.first_line].rstrip())

    def family(self) -> Iterator[Function]:
        """This function and every helper that it reaches, once each."""
        found = [self]
        for function in found:
            yield function
            helpers = (each for each in function.bindings.values() if isinstance(each, Function))
            found += [helper for helper in helpers if helper not in found]

    def specialise(self, constants: Mapping[str, Any]) -> Function:
        """A copy in which these names have other values, and so has all that was derived from them.

        Raises `Fault` if a derived value cannot be worked out again.
        """
        if not constants:
            return self
        constants = {**self.constants, **constants}
        remade = self.origin.remade(constants) if self.origin else None
        kernel = capture_family(*remade) if remade else self
        doubt = self.origin.doubt(constants) if self.origin else None
        copies = {function: replace(function, bindings={}) for function in kernel.family()}
        copies[kernel] = replace(copies[kernel], origin=self.origin, constants=constants, doubt=doubt)
        for function, copy in copies.items():
            for name, value in function.bindings.items():
                kept = copies[value] if isinstance(value, Function) else value
                copy.bindings[name] = constants.get(name, kept)
        return copies[kernel]


Capture = Callable[[Any, History | None], Function]
"""`capture`, or its counterpart for a host function."""


def fingerprint(kernel: Function, only: Container[str] | None = None) -> tuple[object, ...]:
    """Equal for two kernels with the same code and constants, whatever their comments and layout.

    With `only`, the constants that have other names do not count.
    """

    def digest(value: Any) -> object:
        if isinstance(value, Function):
            return value.name
        if isinstance(value, tuple):
            return tuple(map(digest, value))
        if isinstance(value, enum.EnumType):
            return repr(value.__members__)
        if isinstance(value, ModuleType) and value.__spec__ is None:  # made for a case, by `Replay`
            return tuple((name, digest(each)) for name, each in vars(value).items())
        return (repr(value), value.tobytes()) if isinstance(value, np.ndarray) else repr(value)

    def summary(function: Function) -> tuple[object, ...]:
        code = [ast.dump(line) for line in function.tree.body if not is_filler(line)]
        names = [name for name in function.bindings if only is None or name in only]
        constants = [(name, digest(function.bindings[name])) for name in names]
        settings = digest((function.defaults, function.options, function.signatures, function.pasted_in))
        return ast.dump(function.tree.args), *code, *constants, settings

    return tuple(map(summary, kernel.family()))


def tuple_like(model: tuple[Any, ...], items: Iterable[Any]) -> tuple[Any, ...]:
    """A named tuple of the same class, if `model` is one."""
    return type(model)(*items) if hasattr(model, "_fields") else tuple(items)


def is_filler(statement: ast.stmt) -> bool:
    """`pass`, `...` or a docstring."""
    is_constant = isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
    return is_constant or isinstance(statement, ast.Pass)


def capture(kernel: Any, history: History | None = None) -> Function:
    """Freeze a `@cuda.jit` function. If it was loaded from a file, `history` says how."""
    if isinstance(kernel, Function):
        return kernel
    if isinstance(kernel, FunctionType):
        site = capture_plain(kernel).site()
        raise SourceError(f"`{kernel.__name__}` is not a kernel: put `@cuda.jit` on the line above it", site)
    if is_jitted(getattr(kernel, "dispatcher", None)):
        raise SourceError("pass the kernel itself, without `[grid, block]`")
    if is_jitted(kernel) and "cuda" not in type(kernel).__module__:
        name, site = kernel.py_func.__name__, capture_plain(kernel).site()
        raise SourceError(f"`{name}` is compiled for the CPU: its decorator must be `@cuda.jit`", site)
    if not is_jitted(kernel):
        raise SourceError(f"expected a `@cuda.jit` kernel, but got a value of type {type(kernel).__name__}")
    family: dict[FunctionType, Function] = {}
    function = capture_family(kernel, history.namespace if history else {}, family)

    def is_same(other: Any, namespace: Mapping[str, Any]) -> bool:
        """But for the addresses in the `repr` of such values as functions."""
        prints = fingerprint(function), fingerprint(capture_family(other, namespace))
        return len({re.sub(r" at 0x\w+", "", repr(each)) for each in prints}) == 1

    # In place, since a kernel that calls itself has to stay its own helper.
    object.__setattr__(function, "origin", Origin(kernel, family.keys(), history, is_same))
    object.__setattr__(function, "doubt", history.doubt if history else None)
    return function


def capture_plain(function: Any) -> Function:
    """Freeze a function as a device function, whichever jit decorator it has, if any."""
    return capture_family(function, {})


def capture_family(
    kernel: Any,
    overrides: Mapping[str, Any],
    seen: dict[FunctionType, Function] | None = None,
    follows: Callable[[Any], bool] = is_helper,
) -> Function:
    """`overrides` come before the globals of the module that they name. `seen` ends any recursion.

    The outside values that it `follows` are captured too.
    """
    python = kernel.__wrapped__ if is_cached(kernel) else getattr(kernel, "py_func", kernel)
    seen = {} if seen is None else seen
    if python in seen:
        return seen[python]
    # A signature in the decorator is compiled at once, and then numba compiles no others.
    declared = [] if getattr(kernel, "_can_compile", True) else kernel.nopython_signatures
    lines, first_line, span = source_of(python.__code__)
    function = seen[python] = Function(
        name=python.__code__.co_name,
        file=python.__code__.co_filename,
        first_line=first_line,
        lines=lines,
        bindings={},
        defaults=python.__defaults__ or (),
        options=options_of(kernel),
        signatures=tuple(declared),
        pasted_in=is_pasted_in(kernel),
        library=is_library(python.__module__ or ""),
        span=span,
    )
    is_theirs = python.__globals__.get("__name__") == overrides.get("__name__")
    scope = ChainMap(enclosed_by(python), dict(overrides) if is_theirs else {}, python.__globals__)
    for name in outside_names(function.tree):
        if name in scope:
            value = scope[name]
            function.bindings[name] = (
                capture_family(value, overrides, seen, follows) if follows(value) else value
            )
    return function
