"""From chapter 5 on, each line of a solution that waits, signals or fences is needed."""

import ast

import pytest

from tests.puzzles.answers import SCALAR_PUZZLES, verdict_on
from tests.support import thorough
from warpwise.course import stubs
from warpwise.course.catalog import entries

SYNCHRONISING = ("sync", "fence", "_wait", "_commit", "_arrive", "mbarrier_init")
FAULTS = ("race", "async-hazard", "deadlock", "uninitialized-read")


def without_each_line():
    for entry in (each for each in entries() if each not in SCALAR_PUZZLES):
        lines = stubs.solution_code(entry).splitlines()
        for node in ast.walk(ast.parse("\n".join(lines))):
            name = ast.unparse(node.value.func) if isinstance(getattr(node, "value", None), ast.Call) else ""
            if isinstance(node, ast.Expr) and any(
                word in name.replace("async", "") for word in SYNCHRONISING
            ):
                blank = [" " * node.col_offset + "pass"] + [""] * (node.end_lineno - node.lineno)
                source = "\n".join(lines[: node.lineno - 1] + blank + lines[node.end_lineno :])
                yield pytest.param(entry.number, source, id=f"{entry.slug}-line{node.lineno}-{name}")


@thorough
@pytest.mark.parametrize(("number", "source"), list(without_each_line()))
def test_deleting_it_fails_the_check(number, source):
    verdict = verdict_on(number, source)
    assert not verdict.passed
    assert verdict.findings[0].kind in FAULTS, verdict
