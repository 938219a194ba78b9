"""Every solution links for Hopper, in each of its cases, with nothing in local memory and no warning."""

import re

import numpy as np
import pytest

from benchmarks.cards import pretending
from tests.support import needs_compiler, thorough
from warpwise.course import stubs
from warpwise.course.catalog import find, kernel_entries
from warpwise.gpu.compiler import compile_kernel
from warpwise.hardware import H100_CAPABILITY
from warpwise.puzzle.trial import Trial
from warpwise.source.files import load_text

pytestmark = needs_compiler

COMPLAINT = re.compile(r"[1-9]\d* bytes (?:stack frame|spill \w+)|C75\d\d")
"""ptxas gives a C75xx when it has to serialise `wgmma`, add a fence to it, or ignore `setmaxnreg`."""


def complaints(kernel, arguments):
    """`compile_kernel` remembers its logs, so cases with the same constants and types are linked once."""
    log = compile_kernel(kernel, arguments, H100_CAPABILITY)
    assert "bytes stack frame" in log and "bytes spill stores" in log, log
    return COMPLAINT.findall(log)


@thorough
@pytest.mark.parametrize("entry", kernel_entries(), ids=lambda entry: entry.slug)
def test_the_solution_links_cleanly(entry):
    puzzle, kernel, rng = entry.puzzle, stubs.solution(entry), np.random.default_rng(0)
    for case in puzzle.cases(rng):
        trial = Trial(puzzle, case, kernel)
        arguments = trial.fresh_arguments()
        assert complaints(trial.kernel, arguments) == [], case.describe()
    # Only the arguments' types matter, which spares the large cases their references.
    with pretending(H100_CAPABILITY):
        large = list(puzzle.gpu_cases(rng))
    for case in large:
        assert complaints(kernel.specialise(case.constants), arguments) == [], case.describe()


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("register_tiles", "OWN = 4", "OWN = 16", ["stack frame", "spill stores"]),
        ("wgmma", "ptx.wgmma_fence()", "pass", ["C75"]),
    ],
)
def test_a_spoilt_solution_does_not(name, old, new, expected):
    entry = find(name)
    kernel = load_text(stubs.solution_code(entry).replace(old, new), "spoilt.py", entry.kernel_name)
    trial = Trial(entry.puzzle, entry.puzzle.first_case(), kernel)
    found = " ".join(complaints(trial.kernel, trial.fresh_arguments()))
    assert all(each in found for each in expected), found
