"""A rule's experiment on a kernel that has already run."""

import copy

import numpy as np
import pytest

from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.puzzle.trial import Trial


@pytest.mark.parametrize(("number", "instruction"), [(37, "mma"), (46, "wgmma")])
def test_running_again_gives_the_same_results_and_leaves_the_first_run_alone(number, instruction):
    entry = find(number)
    trial = Trial(entry.puzzle, entry.puzzle.first_case(), stubs.solution(entry))
    assert trial.simulate() == []
    first = copy.deepcopy(trial.results)
    assert trial.independent_of(instruction) is None
    assert trial.independent_of("an instruction that it does not use") is not None
    assert all(np.array_equal(trial.allocation(name).host, array) for name, array in first.items())
