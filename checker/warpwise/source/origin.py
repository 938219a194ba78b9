"""Makes a kernel again for a case, if a value that it uses was derived from one of the case's constants."""

import ast
import contextlib
import functools
from collections import ChainMap
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from types import FunctionType
from typing import Any

from warpwise.diagnostics.findings import Fault, Finding, Remark
from warpwise.diagnostics.site import SourceError
from warpwise.source.changes import callee
from warpwise.source.history import History, first_line_of, history_of, with_running_functions
from warpwise.source.jitted import enclosed_by, is_jitted
from warpwise.source.replay import Replay
from warpwise.source.scopes import in_scope, locals_of
from warpwise.source.statements import statements_of

_UNNAMED = "__kernel__"  # stands for a kernel that was passed on as soon as it was made
_ADVICE = (
    "This says nothing about whether the kernel is right. Work the value out from the constants in a plain "
    "assignment above the kernel, or inside it. In a notebook, run those cells again."
)

Made = tuple[Any, Mapping[str, Any]]
"""A `@cuda.jit` kernel, and the values of the names around it."""


@dataclass(eq=False)
class Origin:
    """Where a kernel came from. Nothing is read or run until a case rebinds a constant."""

    kernel: Any
    family: Collection[FunctionType]  # its own function, and those of its helpers
    loaded: History | None  # if the checker ran its file
    is_same: Callable[[Any, Mapping[str, Any]], bool]  # whether what was `Made` is this kernel over again
    _replays: dict[frozenset[str], list[tuple[str, Replay]]] = field(default_factory=dict)
    _faithful: set[Replay] = field(default_factory=set)

    def remade(self, constants: Mapping[str, Any]) -> Made | None:
        """None if no value is stale. Raises `Fault` if one is, but cannot be derived again."""
        failure = None
        for name, replay in self._replays_for(constants):
            if not replay.stale:
                return None
            try:
                self._require_faithful(name, replay)
                return _made(name, replay, constants)
            except SourceError as error:
                failure = failure or self._refusal(replay, constants, error)
        if failure:
            raise Fault(failure)
        return None

    def doubt(self, constants: Mapping[str, Any]) -> Finding | None:
        """What to say in place of a fault, if the kernel uses a value whose making cannot be seen."""
        if self.loaded and self.loaded.doubt:
            return self.loaded.doubt
        replays = self._replays_for(constants)
        if replays:
            names = replays[0][1].unexplained
        else:
            names = sorted(enclosed_by(self.kernel.py_func).keys() - constants.keys())
        changed = self._changed(constants, constants)
        if not (names and changed):
            return None
        summary = (
            f"the check changes `{changed[0]}`, and cannot tell whether `{names[0]}` was derived from it"
        )
        why = (
            f"The code that gave `{names[0]}` its value cannot be found, and with that value the case fails."
        )
        return Finding("unsupported", summary, f"{why} {_ADVICE}")

    @functools.cached_property
    def history(self) -> History:
        python = self.kernel.py_func
        history = self.loaded or history_of(python.__globals__, python.__code__.co_filename)
        if self.loaded or any(value is self.kernel for value in history.namespace.values()):
            return history
        return with_running_functions(history, python.__globals__)

    @property
    def _values(self) -> Mapping[str, Any]:
        closures = map(enclosed_by, self.family)
        return ChainMap(*closures, dict(self.history.namespace), *(each.__globals__ for each in self.family))

    def _changed(self, names: Collection[str], constants: Mapping[str, Any]) -> list[str]:
        """Those that the student has, with another value than the case's."""
        values = self._values
        return sorted(
            name for name in names if name in values and repr(values[name]) != repr(constants[name])
        )

    def _replays_for(self, constants: Collection[str]) -> list[tuple[str, Replay]]:
        key = frozenset(constants)
        if key not in self._replays:
            self._replays[key] = [
                (name, Replay(history, [name], key, self._shared)) for name, history in self._ways_to_make()
            ]
        return self._replays[key]

    def _ways_to_make(self) -> Iterator[tuple[str, History]]:
        """The kernel's name, or if it has none the calls that may have made it, latest first."""
        history = self.history
        names = [name for name, value in history.namespace.items() if value is self.kernel]
        assigned = {name for statement in history.statements for name in statement.binds}
        if named := [name for name in names if name in assigned]:
            yield named[0], history
            return
        makers = set(self.kernel.py_func.__code__.co_qualname.split("."))
        for position, statement in reversed(list(enumerate(history.statements))):
            for call in in_scope(statement.node):
                if isinstance(call, ast.Call) and _may_make(call, makers):
                    assignment = ast.copy_location(ast.Assign([ast.Name(_UNNAMED, ast.Store())], call), call)
                    made = statements_of([assignment], statement.file, statement.lines)
                    statements = [*history.statements[:position], *made, *history.statements[position:]]
                    yield _UNNAMED, replace(history, statements=statements, position=history.position + 1)

    def _shared(self, file: str, function: ast.FunctionDef) -> Collection[str]:
        """A case rebinds the variables of a kernel's factory, and those that a helper takes from its own."""
        names = set[str]()
        for member in self.family:
            code = member.__code__
            is_inside = first_line_of(function) < code.co_firstlineno <= (function.end_lineno or 0)
            if is_inside and code.co_filename == file and function.name != code.co_name:
                names.update(locals_of(function) if member is self.kernel.py_func else code.co_freevars)
        return names

    def _require_faithful(self, name: str, replay: Replay) -> None:
        """A replay is trusted with new constants only if with the old ones it gives the student's kernel."""
        if replay in self._faithful:
            return
        values = self._values
        as_they_are = {each: values[each] for each in replay.constants if each in values}
        with contextlib.suppress(SourceError):
            if self.is_same(*_made(name, replay, as_they_are)):
                self._faithful.add(replay)
                return
        # A cell may have changed a constant since a value was derived from it.
        if not self.is_same(*_made(name, replay, {})):
            raise SourceError("running it again with the same constants gives another result")
        self._faithful.add(replay)

    def _refusal(self, replay: Replay, constants: Mapping[str, Any], error: SourceError) -> Finding | None:
        """None if the case gives the constants the values that they have."""
        for step in replay.stale:
            if changed := self._changed(replay.constants_read_by(step), constants):
                constant, derived = (
                    changed[0],
                    min(step.gives).replace(_UNNAMED, self.kernel.py_func.__name__),
                )
                summary = f"the check changes `{constant}`, and cannot work out `{derived}` again"
                remarks = {step.statement.site(): f"`{derived}` is derived from `{constant}` here"}
                remarks[error.site or step.statement.site()] = str(error)
                where = tuple(Remark(site, text) for site, text in remarks.items())
                why = f"One case has `{constant} = {constants[constant]}`."
                return Finding("unsupported", summary, f"{why} {_ADVICE}", where)
        return None


def _made(name: str, replay: Replay, constants: Mapping[str, Any]) -> Made:
    namespace = replay.run(constants)
    if not is_jitted(namespace.get(name)):
        raise SourceError("running it again gives no kernel")
    return namespace[name], namespace


def _may_make(call: ast.Call, makers: Collection[str]) -> bool:
    """As `make_kernel(32)` does, and `cuda.jit(function)`."""
    if "jit" in ast.unparse(call.func):
        return any(isinstance(each, ast.Name) and each.id in makers for each in call.args)
    return callee(call) in makers
