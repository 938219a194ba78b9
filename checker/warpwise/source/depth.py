"""A sum of n terms is a syntax tree of depth n, and the checker walks trees by recursion."""

import ast
import sys

# A browser's stack overflows at 200 levels or so, and that ends its Python instead of raising an error.
MAX_DEPTH = 100 if sys.platform == "emscripten" else 2000
_USUAL_DEPTH = 50  # for which Python's own limit on recursion is enough
_FRAMES_PER_LEVEL = 12


def make_room_for(tree: ast.AST) -> None:
    """Raises Python's limit on recursion as far as this tree needs, or else raises `SyntaxError`."""
    depth, level = 0, [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
        if depth > MAX_DEPTH:
            error = SyntaxError(
                f"this is nested more than {MAX_DEPTH:,} deep, so split it into shorter statements"
            )
            error.lineno = max(getattr(node, "lineno", 1) for node in level)
            raise error
    if depth > _USUAL_DEPTH:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 1000 + _FRAMES_PER_LEVEL * depth))
