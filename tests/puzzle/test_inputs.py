"""A result that is compared exactly must not depend on the order in which a right kernel adds."""

import copy
from collections import defaultdict

import numpy as np
import pytest

from warpwise.course import stubs
from warpwise.course.catalog import kernel_entries
from warpwise.puzzle import Tolerance, distinct, small, tied, tiny
from warpwise.puzzle.trial import Trial

FLOAT32_INTEGERS = 2**24
"""Up to here, float32 holds every whole number."""


def results(entry, case, change):
    """What the reference makes of the case's real arrays, once they are changed and in float64."""
    case = copy.copy(case)
    case.inputs = {
        name: change(value.astype(float)) if getattr(value, "dtype", None) == np.float32 else value
        for name, value in case.inputs.items()
    }
    expected = Trial(entry.puzzle, case, stubs.solution(entry)).expected
    return {name: np.ma.compressed(each).astype(float) for name, each in expected.items()}


def headroom(values, magnitudes):
    """Above 1 if float32 holds every multiple of the values' unit, up to the largest magnitude."""
    unit = next((2.0**-bits for bits in range(100) if not (values % 2.0**-bits).any()), 0)
    return FLOAT32_INTEGERS * unit / (abs(magnitudes).max() or 1)


def exact_cases(entry):
    cases = (case for seed in range(3) for case in entry.puzzle.cases(np.random.default_rng(seed)))
    return [case for case in cases if entry.puzzle.tolerance(case) == Tolerance()]


def is_scaled_down(case):
    reals = (each for each in case.arrays.values() if each.dtype == np.float32)
    return any(np.any((each != 0) & (abs(each) < 2**-10)) for each in reals)


def test_headroom_sees_a_sum_that_would_round():
    assert headroom(np.array([0.25]), np.array([2.0**21])) > 1
    assert headroom(np.array([0.25]), np.array([2.0**23])) < 1
    assert headroom(np.array([0.1]), np.array([0.1])) < 1


@pytest.mark.parametrize("entry", list(filter(exact_cases, kernel_entries())), ids=lambda entry: entry.slug)
def test_sums_are_exact_in_float32_in_any_order(entry):
    values, magnitudes = defaultdict(list), defaultdict(list)
    for case in exact_cases(entry):
        # With no signs to cancel, a result is the largest that any of its partial sums can be.
        for found, change in ((values, np.positive), (magnitudes, np.abs)):
            for name, result in results(entry, case, change).items():
                found[name, is_scaled_down(case)].extend(result)  # one output at one scale has one unit
    for output in values:
        assert headroom(np.array(values[output]), np.array(magnitudes[output])) >= 1, output


@pytest.mark.parametrize("make", [small, distinct, tiny])
def test_inputs_are_distinct_and_never_zero(make):
    values = make(np.random.default_rng(), 30, 40)
    assert (values.shape, values.dtype) == ((30, 40), np.float32)
    assert len(np.unique(abs(values))) == values.size and values.all()


def test_tied_inputs_have_zeros_ties_and_both_signs_whatever_the_seed():
    for seed in range(20):
        values = tied(np.random.default_rng(seed), 2, 6)
        assert (values.shape, values.dtype) == ((2, 6), np.float32)
        assert np.count_nonzero(values == 0) == 2 and values.min() < 0 < values.max()
