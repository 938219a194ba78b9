"""Shuffles and votes, and the masks that say who takes part."""

import pytest

from tests.sim.snippets import arguments, kernel_of, output_of, run_of
from tests.support import assert_finding
from warpwise import simulate


@pytest.mark.parametrize(
    ("call", "source"),
    [
        ("shfl_sync(FULL, t, 5)", lambda lane: 5),
        ("shfl_sync(FULL, t, t + 1)", lambda lane: (lane + 1) % 32),
        ("shfl_up_sync(FULL, t, 3)", lambda lane: lane - 3 if lane >= 3 else lane),
        ("shfl_down_sync(FULL, t, 3)", lambda lane: lane + 3 if lane < 29 else lane),
        ("shfl_xor_sync(FULL, t, 9)", lambda lane: lane ^ 9),
        ("shfl_sync(0xFFFF << (t & 16), t, t & 16)", lambda lane: lane & 16),
    ],
)
def test_a_shuffle_reads_a_lane_of_its_own_warp(call, source):
    expected = [first + source(lane) for first in (0, 32) for lane in range(32)]
    assert output_of(kernel_of(f"out[t] = cuda.{call}"), 1, 64) == expected


@pytest.mark.parametrize(
    ("call", "first_warp", "second_warp"),
    [
        ("ballot_sync(FULL, t < 35)", -1, 0b111),
        ("all_sync(FULL, t < 35)", 1, 0),
        ("any_sync(FULL, t > 35)", 0, 1),
        ("eq_sync(FULL, t > 35)", 1, 0),
        ("match_any_sync(FULL, t // 34)", -1, 0b11),
        ("match_all_sync(FULL, t // 34)[0]", -1, 0),
        ("activemask()", -1, 0xFF),
    ],
)
def test_votes_in_a_full_warp_and_a_partial_one(call, first_warp, second_warp):
    out, a, m, whole, n = arguments()
    assert simulate(kernel_of(f"whole[t] = cuda.{call}"), 1, 40, out, a, m, whole, n).findings == []
    assert (whole[0], whole[32]) == (first_warp, second_warp)


def test_warps_are_cut_from_a_block_with_x_fastest():
    kernel = kernel_of("out[(cuda.threadIdx.z * 4 + cuda.threadIdx.y) * 5 + t] = cuda.laneid")
    assert output_of(kernel, 1, (5, 4, 3))[:60] == [k % 32 for k in range(60)]


def test_lanes_meet_across_the_two_sides_of_a_branch():
    body = """
        if t < 16:
            v = cuda.shfl_xor_sync(FULL, a[t], 16)
        else:
            v = cuda.shfl_xor_sync(FULL, -a[t], 16)
        out[t] = v
    """
    assert output_of(kernel_of(body), 1, 32)[:32:16] == [-17, 1]


def test_a_mask_from_a_ballot_makes_a_shuffle_in_a_branch_right():
    body = """
        mask = cuda.ballot_sync(FULL, t < n)
        v = a[t]
        if t < n:
            v = cuda.shfl_xor_sync(mask, v, 1)
        out[t] = v
    """
    assert output_of(kernel_of(body), 1, 32)[:6] == [2, 1, 4, 3, 5, 6]


def test_lanes_that_have_exited_are_not_waited_for():
    body = "if t >= 4:\n    return\nout[t] = cuda.shfl_xor_sync(FULL, a[t], 1)"
    assert output_of(kernel_of(body), 1, 32)[:5] == [2, 1, 4, 3, 0]


@pytest.mark.parametrize("call", ["shfl_sync(FULL, t, 0)", "ballot_sync(FULL, True)", "syncwarp()"])
def test_lanes_in_the_mask_may_not_skip_the_call_and_go_on(call):
    kernel = kernel_of(f"if t < 20:\n    cuda.{call}  # here\nout[t] = 1")
    assert_finding(run_of(kernel, 1, 32), "warp-mask", kernel, says="lanes 20–31")


def test_syncwarp_does_not_wait_for_lanes_that_only_fail_an_if_on_their_way_out():
    body = """
        if t < 4:
            a[t] += a[t + 4]
            cuda.syncwarp()  # here
        if t == {}:
            out[0] = a[0] + a[1] + a[2] + a[3]
    """
    assert output_of(kernel_of(body.format(0)), 1, 64)[0] == 36
    kernel = kernel_of(body.format(4))
    assert_finding(run_of(kernel, 1, 64), "warp-mask", kernel, says="lane 4, which went on without it")


def test_a_shuffle_in_a_grid_stride_loop_loses_lanes_in_the_last_round():
    kernel = kernel_of("""
        total = float32(0)
        for k in range(t, 40, 32):
            total += cuda.shfl_sync(FULL, a[k], 0)  # here
        out[t] = total
    """)
    assert_finding(run_of(kernel, 1, 32), "warp-mask", kernel, says="lanes 8–31")


@pytest.mark.parametrize(
    "other", ["syncthreads()", "ballot_sync(FULL, True)", "shfl_sync(0xFFFF0001, t, 16)"]
)
def test_lanes_that_wait_for_each_other_in_different_calls_are_both_named(other):
    kernel = kernel_of(f"""
        if t < 16:
            cuda.shfl_sync(FULL, t, 0)  # here
        else:
            cuda.{other}  # here
    """)
    assert_finding(run_of(kernel, 1, 32), "warp-mask", kernel, says="waits here")


def test_a_lane_must_be_in_its_own_mask():
    kernel = kernel_of("out[t] = cuda.shfl_sync(0xFFFF, a[t], 0)  # here")
    assert_finding(run_of(kernel, 1, 32), "warp-mask", kernel, says="lane 16")


def test_a_sum_over_a_partial_warp_must_leave_out_the_lanes_that_do_not_exist():
    body = """
        v = a[t]
        for distance in (16, 8, 4, 2, 1):
            other = cuda.shfl_down_sync(FULL, v, distance)  # here
            if {}:
                v += other
        if t == 0:
            out[0] = v  # here
    """
    assert output_of(kernel_of(body.format("t + distance < 20")), 1, 20)[0] == 210
    kernel = kernel_of(body.format("True"))
    assert_finding(run_of(kernel, 1, 20), "warp-mask", kernel, says="does not take part")


@pytest.mark.parametrize("call", ["cuda.syncwarp()", "whole[t] = cuda.ballot_sync(FULL, True)"])
def test_a_later_call_does_not_stand_in_for_one_that_was_skipped(call):
    kernel = kernel_of(f"if t < 16:\n    {call}  # here\n{call}")
    assert_finding(run_of(kernel, 1, 32), "warp-mask", kernel, says="lanes 16–31, which went on without it")


def test_two_halves_can_meet_from_two_branches_in_a_row():
    body = """
        for k in range(3):
            if t < 16:
                out[t] = cuda.shfl_xor_sync(FULL, t, 16)
            if t >= 16:
                out[t] = cuda.shfl_xor_sync(FULL, t, 16)
    """
    assert output_of(kernel_of(body), 1, 32)[:32] == [t ^ 16 for t in range(32)]
