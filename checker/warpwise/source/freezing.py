"""numba compiles the values of outside names into a kernel, and never looks at them again."""

import ast
import sys
import weakref
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.source.function import Function, capture_plain, tuple_like
from warpwise.source.jitted import enclosed_by

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "numba", "numba_cuda", "ml_dtypes", "warpwise"}


class Frozen:
    """A function with the values that it saw when it was compiled, and so its device functions.

    `compiled` has the device functions that were frozen before, since numba compiles one for all its callers.
    `on_device` gives the stand-in for a value that is an array on the card, and None for any other.
    """

    def __init__(
        self,
        jitted: Any,
        compiled: MutableMapping[Any, "Frozen"],
        on_device: Callable[[Any], Any] = lambda value: None,
    ) -> None:
        self.jitted = weakref.ref(jitted)
        self._compiled, self._on_device = compiled, on_device
        captured = capture_plain(jitted)
        self.function = replace(captured, bindings={})
        self._helpers: list[Frozen] = []
        if not captured.pasted_in:
            compiled.setdefault(jitted, self)  # before its helpers, among which it may be
        scope = self._scope()
        for name, value in captured.bindings.items():
            freeze = self._freeze_helper if isinstance(value, Function) else self._freeze
            self.function.bindings[name] = freeze(scope[name])

    def _scope(self) -> Mapping[str, Any]:
        python = getattr(self.jitted(), "py_func", self.jitted())
        return ChainMap(enclosed_by(python), python.__globals__) if python else {}

    def _freeze_helper(self, jitted: Any) -> Function:
        self._helpers.append(self._compiled.get(jitted) or Frozen(jitted, self._compiled, self._on_device))
        return self._helpers[-1].function

    def _freeze(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            if value.__name__.partition(".")[0] in _LIBRARIES:
                return value
            module = ModuleType(value.__name__)  # such as a program's `config`
            vars(module).update(vars(value))
            return module
        if (array := self._on_device(value)) is not None:
            return array
        if isinstance(value, tuple):
            return tuple_like(value, map(self._freeze, value))
        return value.copy(order="A") if isinstance(value, np.ndarray | np.void) else value

    def change(self) -> Finding | None:
        """A note on the first outside name that has another number or array by now."""
        for frozen in self.family():
            function, scope = frozen.function, frozen._scope()
            for name, old in function.bindings.items():
                if not function.library and _differs(old, scope.get(name, old)):
                    return _changed(function, name)
        return None

    def family(self) -> Iterator["Frozen"]:
        found = [self]
        for frozen in found:
            yield frozen
            found += [helper for helper in frozen._helpers if helper not in found]


def _differs(old: Any, new: Any) -> bool:
    if old is new:
        return False
    if isinstance(old, tuple) and isinstance(new, tuple):
        return len(old) != len(new) or any(map(_differs, old, new))
    if type(old) is np.ndarray and isinstance(new, np.ndarray):
        return old.tobytes() != new.tobytes()
    return isinstance(old, int | float | complex | np.number) and repr(old) != repr(new)


def _changed(function: Function, name: str) -> Finding:
    uses = [node for node in ast.walk(function.tree) if isinstance(node, ast.Name) and node.id == name]
    summary = f"`{name}` has changed since `{function.name}` was compiled"
    why = "On a card, a kernel keeps the values that outside names had at its first launch. "
    why += "Pass it as an argument, or define the kernel again."
    return Finding("changed-global", summary, why, (Remark(function.site(min(use.lineno for use in uses))),))
