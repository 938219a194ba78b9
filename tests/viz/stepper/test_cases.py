"""Any case of a puzzle can be drawn, and stepped through."""

import numpy as np
import pytest
from numba import cuda

from tests.viz.stepper.states import words
from warpwise import show
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.diagnostics.errors import BadOption
from warpwise.puzzle import Case, Puzzle
from warpwise.viz.cases import Cases

A = np.arange(4, dtype=np.float32)
DOUBLE = Puzzle(
    reference=lambda a: 2 * a,
    cases=[Case(block=2, a=A[:2]), Case(block=4, a=A), Case(block=4, a=-A), Case(block=3, a=-A[1:])],
)


@cuda.jit
def wrong_below_zero(out, a):
    i = cuda.threadIdx.x
    out[i] = 2 * abs(a[i])


def test_the_default_is_the_case_that_fails_even_beside_one_of_the_same_size():
    said = words(show(DOUBLE, wrong_below_zero, view="steps"))
    assert "Case 3 of 4: 4 elements" in said and "✗ out[1]" in said


@pytest.mark.parametrize("view", ["steps", "flow"])
@pytest.mark.parametrize(("case", "size", "fault"), [(1, 2, None), (2, 4, None), (3, 4, 1), (4, 3, 0)])
def test_each_case_has_its_own_finding(view, case, size, fault):
    picture = show(DOUBLE, wrong_below_zero, view=view, case=case)
    said = words(picture) if view == "steps" else " ".join(text.get_text() for text in picture.axes[0].texts)
    assert f"{size} elements" in said
    assert "✗" not in said if fault is None else f"✗ out[{fault}]" in said


@pytest.mark.parametrize("unsolved", [False, True])
def test_a_goal_has_cases_too(unsolved):
    kernel, third = stubs.stub(find(12)) if unsolved else None, Cases(find(12)).listed[2].describe()
    assert third != find(12).puzzle.first_case().describe()
    said = words(show(12, kernel, view="steps", case=3))
    assert "the goal" in said and third in said and "stride" not in said
    assert third in show(12, kernel, case=3).description


@pytest.mark.parametrize("view", ["steps", None])
@pytest.mark.parametrize("case", [0, 5, -1, "2", 1.0])
def test_a_case_that_does_not_exist(view, case):
    with pytest.raises(BadOption, match=f"there is no case {case!r}: they run from 1 to 4"):
        show(DOUBLE, wrong_below_zero, view=view, case=case)
