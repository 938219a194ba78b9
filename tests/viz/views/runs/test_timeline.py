import re

import numpy as np
import pytest
from numba import cuda, float32

from tests.puzzles.answers import edited, verdict_on
from tests.viz.pictures import assert_fits, framed, frames, texts, words
from tests.viz.runs import mistake
from warpwise import ptx, show, simulate
from warpwise.analysis.focus import Focus
from warpwise.analysis.schedule import Schedule
from warpwise.viz.painter.palette import ALARM
from warpwise.viz.views.runs.picture import VIEWS
from warpwise.viz.views.runs.puzzle import draw_verdict


def blamed(picture):
    return sorted(text for each in framed(picture, ALARM, 2.2) for text in each if "stage" not in text)


def test_the_picture_says_that_it_is_not_a_timing():
    assert "one legal order, not a timing" in words(show(46))


def test_a_stage_refilled_too_soon_marks_the_product_and_the_copy():
    picture = mistake(46, "(turn - 1) % STAGES)", "stage)", "if turn > 0:", "if True:")
    assert blamed(picture) == ["tma_load", "wgmma"]


@pytest.mark.parametrize(
    ("puzzle", "edit"),
    [
        (40, ("tile + STAGES - 1)", "tile + STAGES)")),
        (39, ("b_parts[j])\n        cuda.syncthreads()", "b_parts[j])")),
    ],
)
def test_a_refill_by_another_warp_is_marked_and_not_the_first_fill(puzzle, edit):
    picture = mistake(puzzle, *edit)
    assert blamed(picture) == ["cp_async", "ldmatrix"]
    corners = {
        tuple(text): low for text, (low, _) in zip(framed(picture, ALARM, 2.2), frames(picture, ALARM, 2.2))
    }
    assert corners[("ldmatrix",)][0] < corners[("cp_async",)][0]


def test_a_bar_that_ends_before_its_clash_is_explained():
    unheard = "the other thread is not told"
    assert unheard in words(mistake(39, "group(0)\n        cuda.syncthreads()", "group(0)"))
    assert unheard not in words(mistake(39, "ptx.cp_async_wait_group(0)", "pass"))


def test_copies_that_are_never_committed_keep_their_stages():
    picture = mistake(40, "- 1)\n                ptx.cp_async_commit_group()", "- 1)")
    assert "stage 2: still in flight at the end" in texts(picture)


def test_a_deadlock_shows_what_each_role_waits_for():
    assert blamed(mistake(46, "(lap + 1) % 2", "lap % 2")) == ["wait empty[0] #0", "wait full[0] #0"]


@cuda.jit
def many_copies(out, a):
    tile = cuda.shared.array(4, float32, alignment=16)
    for i in range(100):
        ptx.cp_async(tile, 0, a, 0)
        ptx.cp_async_commit_group()
        if i != out[1]:
            ptx.cp_async_wait_group(0)
        out[0] = tile[0]


def test_a_long_run_is_cut_with_a_notice():
    picture = simulate(many_copies, 1, 1, -np.ones(2, np.float32), np.ones(4, np.float32)).show(
        view="timeline"
    )
    assert "The run is cut: these are events 1–54 of" in words(picture)
    assert_fits(picture)


def test_a_long_run_is_cut_around_its_fault():
    picture = simulate(many_copies, 1, 1, np.full(2, 70, np.float32), np.ones(4, np.float32)).show()
    assert "The run is cut" in words(picture) and "events 1–" not in words(picture)
    assert blamed(picture)[:2] == ["cp_async", "read tile"]


@cuda.jit
def waits_for_nothing(out, a):
    tile, other = cuda.shared.array(4, float32, alignment=16), cuda.shared.array(4, float32, alignment=16)
    ptx.cp_async(tile, 0, a, 0)
    for i in range(100):
        other[0] = i
        cuda.syncthreads()
    out[0] = tile[0]


def test_two_faults_that_lie_far_apart_are_both_drawn():
    picture = simulate(waits_for_nothing, 1, 1, np.zeros(1, np.float32), np.ones(4, np.float32)).show()
    assert blamed(picture)[:2] == ["cp_async", "read tile"]
    assert re.search(r"events 1–\d+ and \d+–\d+ of", words(picture))


def test_a_cell_moves_a_long_run_to_where_it_is_used():
    verdict = verdict_on(50, edited(50, "mixed[v] *= shrink[v // 2 % 2]", "pass"))
    assert "events 1–" not in words(draw_verdict(verdict, "timeline"))
    assert "events 1–" in words(draw_verdict(verdict, "timeline", cell="q[0, 0]"))


def test_a_role_that_is_left_out_can_be_brought_in():
    verdict = verdict_on(50, edited(50, "mixed[v] *= shrink[v // 2 % 2]", "pass"))
    assert "Left out: warpgroup 1, which thread=128 brings in" in words(draw_verdict(verdict, "timeline"))
    assert "warpgroup 1" in texts(draw_verdict(verdict, "timeline", thread=128))


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("puzzle", [44, 46])
def test_every_view_fits_kernels_with_fragments_and_tensor_maps(puzzle, view):
    assert_fits(show(puzzle, view=view))


def test_of_several_calls_of_a_helper_the_one_that_breaks_the_rule_is_marked():
    verdict = verdict_on(50, edited(50, "ptx.wgmma_wait_group(1)", "ptx.wgmma_wait_group(0)"))
    role = Schedule(Focus(verdict.trial.run, verdict.findings[0])).roles[0]
    wait, work = (event for event in role.events if event.at_fault)
    assert wait.is_wait and "scores" in work.label
