"""An answer that is a plain function: it runs on the host, and launches kernels of its own."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

from warpwise.diagnostics.site import SourceError
from warpwise.source.function import Function, capture_family, capture_plain
from warpwise.source.history import History
from warpwise.source.jitted import is_cached, is_helper, is_jitted
from warpwise.source.surroundings import is_students


@dataclass(frozen=True, eq=False)
class HostFunction(Function):
    """Its family has its kernels and its plain helpers. That tells when it has changed, and is never run."""

    python: Any = field(default=None, repr=False)
    history: History | None = field(default=None, repr=False)  # if it was loaded from a file

    def __getstate__(self) -> dict[str, Any]:
        """For naming its lines. To run it in another process, send what `with_its_names` gives."""
        return super().__getstate__() | {"python": None, "history": None, "bindings": {}}

    @contextlib.contextmanager
    def with_its_names(self) -> Iterator[Any]:
        """The function itself. Further down a file, another puzzle's answer may have reused its names."""
        from unittest import mock  # which is slow to import, and a check of a kernel has no need of

        names, module = self.history.namespace if self.history else {}, self.python.__globals__
        is_defined_there = bool(names) and names.get("__name__") == module.get("__name__")
        with mock.patch.dict(module, names) if is_defined_there else contextlib.nullcontext():
            yield self.python

    @contextlib.contextmanager
    def callable(self) -> Iterator[Any]:
        """The same, with the folder and the imports that its file had."""
        surroundings = self.history and self.history.surroundings
        with (
            surroundings.entered() if surroundings else contextlib.nullcontext(),
            self.with_its_names() as python,
        ):
            yield python


def capture_host(function: Any, history: History | None = None) -> HostFunction:
    """The counterpart of `capture`."""
    if isinstance(function, HostFunction):
        return function
    if is_jitted(function):
        kernel = capture_plain(function)
        advice = "the answer here is a plain function, with no `@cuda.jit`, that launches your kernels"
        raise SourceError(f"`{kernel.name}` is a kernel, but {advice}", kernel.site())
    if not isinstance(function, FunctionType):
        raise SourceError(f"expected a plain function, but got a value of type {type(function).__name__}")

    def is_its_own(value: Any) -> bool:
        if is_cached(value):
            value = value.__wrapped__
        if not isinstance(value, FunctionType):
            return is_helper(value)
        return value.__globals__ is function.__globals__ or is_students(value.__code__.co_filename)

    captured = capture_family(function, history.namespace if history else {}, follows=is_its_own)
    return HostFunction(**vars(captured), python=function, history=history)
