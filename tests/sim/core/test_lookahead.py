"""A loop that is sure to pass the step limit is stopped long before, and no other loop is."""

import pytest

from tests.sim.snippets import arguments, kernel_of, output_of, run_of
from tests.support import assert_finding
from warpwise.sim.core import loops
from warpwise.sim.geometry import Geometry
from warpwise.sim.run import execute
from warpwise.source.function import capture

ENDLESS = {
    "the wrong way": "k = t\nwhile k < 99:  # here\n    k -= 1",
    "past its end": "k = 1\nwhile k != 2 * n:  # here\n    k += 2",
    "two conditions": "k, j = 0, 9\nwhile k >= 0 and j > 0:  # here\n    k += 1\n    j += t",
    "a break": "k = 0\nwhile True:  # here\n    k += 1\n    if k < 0:\n        break",
    "a float": "x = 0.0\nwhile x < 1:  # here\n    x -= 0.5",
    "a barrier": "k = 1\nwhile k > 0:  # here\n    out[t] += a[k % 64]\n    cuda.syncthreads()\n    k += 1",
    "a branch on data": "k = 1\nwhile k > 0:  # here\n    if a[k % 64] > 9:\n        out[t] += 1\n    k += 1",
    "a nest": "k = 1\nwhile k > 0:  # here\n    for j in range(k % 3):\n        out[t] += j\n    k += 1",
    "one thread": "k = 0\nwhile k < 5:  # here\n    k += 1 - 2 * (t == 7)",
    "too many rounds": "for k in range(10**12):  # here\n    out[t] += 1",
}
ENDING = {
    "by its counter": ("while k < 3000:\n    k += 1", 3000),
    "by a break": ("while True:\n    k += 1\n    if k * k > 10**6:\n        break", 1001),
    "by a return": ("while True:\n    k += 1\n    if k == 900:\n        out[t] = k\n        return", 900),
    "by memory": ("while True:\n    k += 1\n    whole[t] += 1\n    if whole[t] == 700:\n        break", 700),
    "by an overflow": ("j = int32(0)\nwhile j >= 0:\n    j = int32(j + 2**20)\n    k += 1", 2048),
    "by turning back": ("j = 1\nwhile j > 0:\n    j += 1 if k < 500 else -1\n    k += 1", 1001),
    "by slowing down": ("j, step = 1, 400\nwhile j > 0:\n    j += step\n    step -= 1\n    k += 1", 802),
    "by a branch on data": ("j = 1\nwhile j > 0:\n    k += 1\n    if k == a[9] * 50:\n        j = 0", 500),
    "by an inner loop": (
        "j = 1\nwhile j > 0:\n    for i in range(k // 600):\n        j = -i\n    k += 1",
        601,
    ),
    "by rounding": (
        "x = float32(2**24 - 800)\nwhile x + float32(1) > x:\n    x += float32(1)\n    k += 1",
        800,
    ),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_a_loop_that_counts_for_ever_is_stopped_early(name):
    kernel = kernel_of(ENDLESS[name])
    run = run_of(kernel, 1, 32)
    assert_finding(run, "step-limit", kernel, says="it would still be running after")
    assert run.counts.warp_instructions < 2 * loops.STEPS_BEFORE_LOOKING


@pytest.mark.parametrize("name", ENDING)
def test_a_loop_that_ends_is_left_alone(monkeypatch, name):
    monkeypatch.setattr(loops, "STEPS_BEFORE_LOOKING", 1)
    body, rounds = ENDING[name]
    assert output_of(kernel_of(f"k = 0\n{body}\nout[t] = k"), 1, 2)[:2] == [rounds, rounds]


def test_looking_ahead_does_not_lower_the_limit(monkeypatch):
    kernel = capture(kernel_of("for k in range(300):\n    out[t] += 1"))

    def passes(limit):
        return not execute(kernel, Geometry.of(1, 1), arguments(), step_limit=limit).findings

    least = next(limit for limit in range(5000, 10_000, 100) if passes(limit))
    monkeypatch.setattr(loops, "STEPS_BEFORE_LOOKING", 1)
    assert passes(least) and not passes(least - 100)


def test_waiting_for_an_array_that_nothing_writes_never_ends():
    kernel = kernel_of("while a[t] < 99:  # here\n    out[t] += 1")
    assert_finding(run_of(kernel, 1, 8), "step-limit", kernel, says="never ends")


def test_an_array_that_is_written_under_another_name_may_end_a_loop():
    kernel = capture(kernel_of("while a[t] < 9:\n    out[t] += 1"))
    out, _, *others = arguments()
    assert execute(kernel, Geometry.of(1, 2), [out, out, *others]).findings == []
    assert out[:2].tolist() == [9, 9]
