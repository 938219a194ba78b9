"""Builds answers out of text, and checks them."""

import textwrap

from warpwise.course import stubs
from warpwise.course.catalog import entries, find
from warpwise.judge.checking import check_answer

SCALAR_PUZZLES = [entry for entry in entries() if entry.number <= 28]
"""Chapters 1 to 4, whose solutions are plain indexing. Each later chapter has a test file of its own."""

HEAD = """\
import math
from numba import cuda, float32, int32, uint32
from warpwise.ptx import ld_global_v4, st_global_v4
FULL = 0xFFFFFFFF
"""


def verdict_on(number, source, through="simulate"):
    entry = find(number)
    return check_answer(entry, lambda: stubs.load(entry, source, "answer.py"), through)


def with_body(number, body, parameters=None):
    """A kernel with the puzzle's signature and this body."""
    entry = find(number)
    parameters = parameters or ", ".join(stubs.solution(entry).parameters)
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    return f"{HEAD}@cuda.jit\ndef {entry.kernel_name}({parameters}):\n{body}\n"


def edited(number, *edits):
    """The solution with each old text, which must be there, replaced by the new text after it."""
    source = stubs.solution_code(find(number))
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in source, old
        source = source.replace(old, new, 1)
    return source


def assert_fails(number, source, kind, on):
    """The first finding has this kind, and names a line that contains the text `on`."""
    verdict = verdict_on(number, source)
    assert not verdict.passed, source
    finding, lines = verdict.findings[0], source.splitlines()
    assert finding.kind == kind, f"{verdict}\n{source}"
    assert any(on in lines[line - 1] for line in finding.lines), f"{verdict}\n{source}"
    return verdict
