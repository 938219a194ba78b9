"""Takes a kernel from a live notebook, in which the cells of other puzzles reuse the same names."""

import ast
import contextlib
import difflib
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.site import SourceError
from warpwise.diagnostics.terminal import notebook_shell
from warpwise.source.function import Capture, Function, capture
from warpwise.source.history import IsExample, history_of, statements_in, undisturbed
from warpwise.source.host_function import HostFunction
from warpwise.source.jitted import is_jitted
from warpwise.source.replay import Replay
from warpwise.source.scopes import every_body, host_bodies, read
from warpwise.source.statements import LEAST_LIKENESS


def capture_among(
    kernel: Any, rivals: Collection[str], is_example: IsExample = lambda cell: False, take: Capture = capture
) -> Function:
    """As `take`, but neither an example nor the cell of a kernel in `rivals` can spoil this one.

    Any other cell can still give a constant or a helper a new value, as it would for numba.
    """
    function = take(kernel, None)
    namespace = getattr(getattr(kernel, "py_func", kernel), "__globals__", {})
    if namespace.get(function.name) is not kernel:
        return function
    history = undisturbed(history_of(namespace, function.file), function.name, rivals, is_example)
    if any(history.overwritten.intersection(member.bindings) for member in function.family()):
        with contextlib.suppress(SourceError):
            is_host = isinstance(function, HostFunction)
            values = Replay(history, [function.name], (), lambda *_: (), whole_definitions=is_host).run({})
            return take(values.get(function.name), replace(history, namespace=namespace | values))
    return function


def overtaken(kernel: Any) -> Finding | None:
    """A note, if it seems that a kernel was edited since it was defined, and its name misspelt."""
    if not is_jitted(kernel) or notebook_shell() is None:
        return None
    name, python = kernel.py_func.__name__, kernel.py_func
    statements = history_of(python.__globals__, python.__code__.co_filename).statements
    defined_at = max((at for at, statement in enumerate(statements) if name in statement.binds), default=None)
    if defined_at is None:
        return None
    cells = dict.fromkeys(statement.file for statement in statements[defined_at:])
    used = {each for cell in cells for part in statements_in(cell) for each in read(part.node, every_body)}
    for statement in reversed(statements[defined_at:]):
        node = statement.node
        if not isinstance(node, ast.FunctionDef) or node.name in used or statement.file == next(iter(cells)):
            continue
        is_beside_the_check = statement.file == statements[-1].file and not host_bodies(node)
        if is_beside_the_check or difflib.get_close_matches(name, [node.name], 1, LEAST_LIKENESS):
            summary = f"this is the verdict on an earlier `{name}`, not on `{node.name}`"
            why = f"If that is your answer, call it `{name}` and run its cell again."
            return Finding("old-kernel", summary, why, (Remark(statement.site()),))
    return None
