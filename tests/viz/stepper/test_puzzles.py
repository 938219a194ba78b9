"""The stepper on the course's own puzzles."""

import numpy as np
import pytest
from numba import cuda

from tests.viz.stepper.states import assert_legible, words
from warpwise import show
from warpwise.analysis.recording import KNOWN
from warpwise.course import stubs
from warpwise.course.catalog import find, kernel_entries
from warpwise.viz.stepper import subjects
from warpwise.viz.stepper.colouring import COLOURS
from warpwise.viz.stepper.still import TALLEST, draw_step
from warpwise.workspace.answers import untouched


def solved(entry):
    stepper = subjects.of_goal(entry)
    stepper.with_lines = True
    return stepper


@pytest.mark.parametrize("entry", kernel_entries(), ids=lambda entry: entry.slug)
def test_every_solution_steps_to_the_result_of_its_run(entry):
    stepper = solved(entry)
    tape = stepper.tape(0)
    assert not tape.recording.cut and tape.recording.found is None
    assert (tape.recording.ends <= tape.last).all()
    results = {each.name: each.host for each in stepper.run.allocations if each.space == "global"}
    for array, history in tape.histories.items():
        if array.space == "global":
            values, states = history.contents(0, tape.last, np.arange(array.size))
            assert (states[history.cells] == KNOWN).all()
            assert np.array_equal(values[states == KNOWN], results[array.name].ravel()[states == KNOWN])
    colour = COLOURS[entry.number % len(COLOURS)]
    drawing = draw_step(stepper, stepper.state(step=tape.last // 2, colour=colour, warp=0))
    assert_legible(drawing)
    assert drawing.height == draw_step(stepper, stepper.state(colour=colour, warp=0)).height <= TALLEST


@pytest.mark.parametrize(
    "entry",
    [e for e in kernel_entries() if e.puzzle.starter_finding not in (None, "rule")],
    ids=lambda e: e.slug,
)
def test_a_repair_puzzle_opens_at_its_fault(entry):
    stepper = subjects.of_verdict(untouched(entry).check("simulate"))
    state = stepper.state()
    moment = state.tape.recording.moments[state.step]
    assert {remark.site for remark in stepper.finding.remarks} & {moment.site, *moment.waiting}
    assert_legible(draw_step(stepper, state))


def test_a_wrong_result_opens_where_it_is_written():
    @cuda.jit
    def map_kernel(out, a):
        i = cuda.threadIdx.x
        out[i] = a[i] + 1
        i += 1

    picture = show(1, map_kernel, view="steps")
    assert "Step 2 of 4." in picture.description and "should be" in words(picture)


@pytest.mark.parametrize("unsolved", [False, True])
def test_a_goal_tells_nothing_of_the_solutions_source(unsolved):
    kernel = stubs.stub(find(12)) if unsolved else None
    said = " ".join(words(show(12, kernel, view="steps", step=step)) for step in (3, 6, 7))
    assert "the goal" in said and "Writes cache" in said
    assert not [word for word in ("stride", "syncthreads", "condition", " = ") if word in said]


def test_a_product_comes_from_a_row_and_a_column():
    stepper = solved(find("matmul"))
    said = draw_step(stepper, stepper.state(cell="out[1, 2]")).description
    found = stepper.tape(0)._origins[1].cells
    (a, rows), (b, columns) = found.items()
    assert "is made from 10 cells of a and 10 cells of b" in said
    assert set(rows // a.shape[1]) == {1} and set(columns % b.shape[1]) == {2}


@pytest.mark.parametrize("name", ["mma_pipeline", "wgmma_pipeline"])
def test_a_tensor_core_product_comes_from_among_cells_that_include_its_rows(name):
    stepper = solved(find(name))
    assert "It is made from some of" in draw_step(stepper, stepper.state(cell="out[9, 3]")).description
    (a, left), (b, right) = stepper.tape(0)._origins[1].cells.items()
    assert set(range(9 * a.shape[1], 10 * a.shape[1])) <= set(left)
    assert set(range(3 * b.shape[1], 4 * b.shape[1])) <= set(right)


@pytest.mark.parametrize(
    ("number", "stops"),
    [
        (40, {"syncthreads", "cp_async", "cp_async_commit_group", "cp_async_wait_group"}),
        (45, {"syncthreads", "mbarrier_wait", "tma_wait_group", "fence_proxy_async"}),
    ],
)
def test_next_barrier_stops_at_waits_and_also_at_cp_async_and_proxy_fences(number, stops):
    tape = subjects.of_goal(find(number)).tape(0)
    assert {op.name for step in tape.barrier_steps for op in tape.recording.moments[step].waits} == stops


def test_the_goals_steps_do_not_tell_of_padding():
    goal = words(show(26, view="steps", step=-1))
    assert "tile (shared)" in goal and "×33" not in goal
    with pytest.raises(ValueError, match=r"is not in `tile`$"):
        show(26, view="steps", cell="tile[0, 40]")
