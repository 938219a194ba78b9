"""Turns a `Function` back into something that numba-cuda can compile."""

import ast
import copy
from typing import Any

from warpwise.source.function import Function


def dispatcher(kernel: Function) -> Any:
    """A new `@cuda.jit` kernel, with new device functions for its helpers."""
    from numba import cuda

    made: dict[Function, Any] = {}

    def make(function: Function) -> Any:
        if function not in made:
            made[function] = None  # recursion is not supported, and numba says so
            namespace = {
                name: make(v) if isinstance(v, Function) else v for name, v in function.bindings.items()
            }
            python = _define(function, {"__name__": "answer"} | namespace)
            signature = [function.signature] if function.signature and function is not kernel else []
            made[function] = cuda.jit(*signature, device=function is not kernel, **function.options)(python)
        return made[function]

    return make(kernel)


def _define(function: Function, namespace: dict[str, Any]) -> Any:
    """Decorators, defaults and annotations were evaluated where the function was written, so drop them."""
    tree = copy.deepcopy(function.tree)
    tree.decorator_list, tree.args.defaults, tree.returns = [], [], None
    for node in ast.walk(tree.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    defined: dict[str, Any] = {}
    exec(compile(ast.Module([tree], []), function.file, "exec", dont_inherit=True), namespace, defined)
    python = defined[function.name]
    python.__defaults__ = function.defaults or None
    return python
