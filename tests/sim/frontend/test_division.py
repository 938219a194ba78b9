"""A division by zero is a note, since a card goes on. `tests/hardware` has what it does with `debug=True`."""

import numpy as np
import pytest
from numba import cuda

from tests.sim.snippets import kernel_of, output_of, run_of
from tests.support import marked_lines, zeros
from warpwise import simulate


@cuda.jit
def average(means, sums, counts):
    i = cuda.grid(1)
    means[i] = sums[i] // counts[i]  # here


def test_the_note_names_the_line_and_the_thread_and_the_run_goes_on():
    means = zeros(4, np.int64)
    run = simulate(average, 1, 4, means, np.array([8, 9, 5, 6]), np.array([2, 3, 0, 6]))
    assert (run.findings, means.tolist()) == ([], [4, 3, 0, 1])
    (note,) = run.notes
    assert (note.kind, note.lines, note.threads) == ("division-by-zero", marked_lines(average), (2,))


def test_other_divisors_give_no_note():
    assert simulate(average, 1, 2, zeros(2, np.int64), np.array([8, 9]), np.array([2, -1])).notes == []


@pytest.mark.parametrize(
    "line", ["x = n % t", "x = divmod(n, t)[1]", "x = n\nx //= t", "x = n // 0", "x = t**-1"]
)
def test_every_integer_division_is_checked(line):
    run = run_of(kernel_of(f"{line}\nout[t] = x"), block=2)
    assert (run.findings, [note.kind for note in run.notes]) == ([], ["division-by-zero"])


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = n / t",
        "out[t] = float64(n) // t",
        "out[t] = n // t if t else 0",
        "out[t] = t > 0 and n % t == 0",
        "s = cuda.shared.array(2, int32)\nx = n // (s[t] + 1)",  # unwritten memory holds -1
    ],
)
def test_floats_guarded_divisions_and_undefined_divisors_give_no_note(body):
    run = run_of(kernel_of(body), block=2)
    assert run.findings + run.notes == []


def test_the_check_counts_as_no_instruction():
    checked, plain = (run_of(kernel_of(f"out[t] = n {sign} (t + 1)"), block=2) for sign in ("//", "*"))
    assert checked.counts.warp_instructions == plain.counts.warp_instructions


def test_the_lowest_integer_over_minus_one_is_zero_as_on_a_card():
    assert output_of(kernel_of("out[t] = 1 + (-(2**63) + whole[0]) // (whole[0] - 1)"))[0] == 1
