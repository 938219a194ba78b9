"""Where the compiler is, by function and line, and the compile errors and notes that it reports there."""

from __future__ import annotations

import ast
import functools
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding, Remark
from warpwise.diagnostics.site import Site
from warpwise.sim.frontend.scopes import Scope
from warpwise.sim.frontend.unification import Conflict, Variables
from warpwise.sim.ir import Block, Loop
from warpwise.sim.numeric import F64, IMPOSSIBLE, conversion, unify
from warpwise.sim.values import TENSOR_MAP, Array, Group, Name, Scalar, Static, Value, cast, describe
from warpwise.source.function import Function
from warpwise.source.jitted import heap_is_enabled


@dataclass(frozen=True)
class Edge:
    """A basic block that has no terminator yet, and the variables as they stand at its end."""

    block: Block
    variables: Variables


class Unassigned(Exception):
    """A variable is read that no path has assigned, so far as this pass knows. The argument is its key."""


@dataclass
class Recursion:
    """What the passes have inferred of a function that calls itself. `recursion.py` has the rest."""

    parameters: Variables
    result: Value | None = None
    top: Block = field(init=False)
    loop: Loop = field(init=False)


class Untyped(Exception):
    """A recursive call is met before any path has returned. This pass goes on without the call's path."""


@dataclass
class Typing:
    """What the passes over one function have inferred. Types only ever widen, so they reach a fixed point."""

    headers: dict[ast.AST, Variables] = field(default_factory=dict)  # the variables at the top of each loop
    dtypes: dict[ast.AST, np.dtype] = field(default_factory=dict)
    changed: bool = False  # this pass has widened a header, so another is needed
    unassigned: set[str] = field(default_factory=set)  # the variables that this pass found without a value
    undefined: set[str] = field(default_factory=set)  # those that the last pass did, which are poison there
    recursion: Recursion | None = None

    def widen(self, node: ast.AST, value: Value) -> Value:
        """numba gives an expression a type that covers all passes: uint64, then int64, makes float64."""
        if not isinstance(value, Scalar):
            return value
        dtype = self.dtypes.setdefault(node, value.dtype)
        if dtype != value.dtype:
            dtype = self.dtypes[node] = unify(dtype, value.dtype)
        return cast(value, dtype)


@dataclass
class Frame:
    """The kernel, or one inlined call. An inner function has the `function` and `prefix` of its outer one."""

    function: Function
    scope: Scope
    prefix: str = ""  # sets this call's registers apart from all others
    caller: Frame | None = None
    call: Site | None = None
    variables: Variables = field(default_factory=dict)
    returns: list[Edge] = field(default_factory=list)
    breaks: list[list[Edge]] = field(default_factory=list)  # of each enclosing loop, the innermost last
    continues: list[list[Edge]] = field(default_factory=list)
    typing: Typing = field(default_factory=Typing)
    parameters: Variables = field(default_factory=dict)  # the variables as they are on entry
    result_type: Any = None  # the numba type that a signature gives to the result

    @property
    def hides_lines(self) -> bool:
        """A library's lines are reported at the user's call, unless the kernel itself is the library's."""
        if not self.function.library or self.caller is None:
            return False
        return not self.caller.function.library or self.caller.hides_lines

    @property
    def compiled_in(self) -> Frame:
        """This frame, or the caller into which numba pastes it."""
        is_pasted = self.function.pasted_in or self.scope.outer is not None
        return self.caller.compiled_in if self.caller and is_pasted else self

    @property
    def path(self) -> str:
        """Names this call among all others."""
        return self.prefix + self.scope.path

    def is_inside(self, function: Function, tree: ast.FunctionDef) -> bool:
        """Whether this frame or one of its callers runs `tree`, which is `function` or a part of it."""
        if self.scope.tree is tree and self.function.bindings is function.bindings:
            return True
        return self.caller is not None and self.caller.is_inside(function, tree)


class Context:
    def __init__(self, kernel: Function, notes: dict[str, Finding]) -> None:
        self.frame = Frame(kernel, Scope(kernel.tree))
        self.site = kernel.site()
        self.node: ast.AST = kernel.tree
        self.notes = notes  # the first of each kind
        self.has_heap = heap_is_enabled()

    @property
    def debug(self) -> bool:
        """Whether the current function has `debug=True`, with which a division by zero raises."""
        return bool(self.frame.compiled_in.function.options.get("debug"))

    def move_to(self, node: ast.expr | ast.stmt) -> tuple[Site, ast.AST]:
        """Attribute operations and findings to `node`. Returns the site and node to restore afterwards."""
        outer = self.site, self.node
        function = self.frame.function
        self.node = node
        is_elsewhere = node.lineno != self.site.line or function.file != self.site.file
        if is_elsewhere and not self.frame.hides_lines:
            site = function.site(node.lineno)
            self.site = replace(site, caller=self.frame.call) if self.frame.call else site
        return outer

    def finding(self, kind: str, summary: str, explanation: str = "") -> Finding:
        return Finding(kind, summary, explanation, (Remark(self.site),))

    def refuse(self, summary: str, explanation: str = "") -> NoReturn:
        """A compile error: numba-cuda would not compile this."""
        raise Fault(self.finding("compile-error", summary, explanation))

    def fail(self, summary: str, explanation: str = "") -> NoReturn:
        """numba-cuda would compile this, but it cannot work on a card."""
        raise Fault(self.finding("error", summary, explanation))

    def unsupported(self, what: str) -> NoReturn:
        explanation = (
            "That is a limit of the simulator, and not a mistake of yours. It may well run on a card. "
            "docs/simulator.md lists what the simulator covers."
        )
        raise Fault(self.finding("unsupported", f"the simulator does not support {what}", explanation))

    def note(self, kind: str, summary: str, explanation: str) -> None:
        self.notes.setdefault(kind, self.finding(kind, summary, explanation))

    # Type checks. A `role` says what the value is for, such as "an index".

    def number(self, value: Value, role: str) -> Scalar:
        if not isinstance(value, Scalar):
            self.refuse(f"{role} must be a number, but it is {describe(value)}", how_to_get_a_number(value))
        return value

    def integer(self, value: Value, role: str, advice: str = "") -> Scalar:
        number = self.number(value, role)
        if number.dtype.kind in "iu":
            return number
        if number.dtype != F64:
            usual_advice = "Convert it with `int(…)`."
        elif any(isinstance(node, ast.Div) for node in ast.walk(self.frame.function.tree)):
            usual_advice = "`/` always gives a float; `//` divides whole numbers."
        else:
            usual_advice = (
                "A variable becomes float64 if it is ever given a float, or if it is unsigned at one time "
                "and signed at another. `int32(…)` makes an unsigned value signed."
            )
        self.refuse(f"{role} must be an integer, but it is {describe(number)}", advice or usual_advice)

    def converted(self, value: Value, dtype: np.dtype, role: str) -> Scalar:
        number = self.number(value, role)
        if conversion(number.dtype, dtype) == IMPOSSIBLE:
            advice = "Take its `.real`, its `.imag` or its `abs`." if number.dtype.kind == "c" else ""
            self.refuse(f"{role} cannot be {describe(number)}", advice)
        return cast(number, dtype)

    def of_one_type(self, value: Value, role: str) -> Value:
        """`value`, unless the paths that lead here gave it types that cannot be unified."""
        if not isinstance(value, Conflict):
            return value
        first, second = value.value
        if first == second == f"a {TENSOR_MAP}":
            self.unsupported("choosing between tensor maps that differ in shape, type, box or swizzle")
        if {first, second} <= {"a str", "a bytes", "a string", "a byte string"}:
            self.unsupported("choosing between strings while the kernel runs")
        if "None" in (first, second):
            other = second if first == "None" else first
            self.unsupported(f"a value that is None on one path and {other} on another")
        summary = f"{role} is {first} on one path and {second} on another"
        self.refuse(summary, "numba needs one type that covers every path.")


def how_to_get_a_number(value: Value) -> str:
    match value:
        case Array():
            return "A thread works on one element at a time: pick it with an index."
        case Name(path=path) if path.endswith(("Idx", "Dim")):
            return f"Pick an axis, as in `{path}.x`."
        case Name() | Group(kind="closure"):
            return "Is a call missing its `()`?"
        case Group() if value.kind == TENSOR_MAP:
            return "Only `tma_load` and `tma_store` can use a tensor map."
        case Group(kind="tuple"):
            return "Work on a tuple's entries one at a time: pick each with an index, or unpack them."
        case Static(value=None):
            return "Does it come from a function that returns nothing?"
    return ""


spell = functools.lru_cache(maxsize=4096)(ast.unparse)  # a node as source text
