"""`python -m benchmarks.speed`, with the simulator in the card's place."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import speed
from warpwise import simulate
from warpwise.course.comparisons import Way, find_comparison


class OnCard(np.ndarray):
    def copy_to_host(self):
        return np.array(self)


class Stopwatch:
    """Each time is a microsecond longer than the last."""

    def __init__(self):
        self.times = itertools.count(1)

    def microseconds(self, launch):
        return next(self.times)


@pytest.fixture(autouse=True)
def simulated_card(monkeypatch):
    def launch(job):
        arguments = map(np.asarray, job.arguments)
        return lambda: simulate(job.kernel, job.geometry.grid, job.geometry.block, *arguments)

    monkeypatch.setattr(speed, "Launch", launch)
    monkeypatch.setattr(
        speed, "_on_card", lambda arrays: {name: a.view(OnCard) for name, a in arrays.items()}
    )


def test_the_ways_take_turns_and_each_gets_its_median():
    comparison = find_comparison("warp_sum", small=True)
    record = speed.measured(comparison, Stopwatch())
    assert [way["seconds"] * 1e6 for way in record["ways"]] == pytest.approx([speed.ROUNDS, speed.ROUNDS + 1])
    assert [way["label"] for way in record["ways"]] == [way.label for way in comparison.ways]


def test_a_wrong_way_is_not_hidden_by_the_right_one_before_it():
    comparison = find_comparison("axis_sum", small=True)
    right = comparison.ways[0]
    short = Way("too few blocks", replace(right.calls[0], grid=2))
    with pytest.raises(speed.WrongResult, match=r"too few blocks: out\[2\] is NaN"):
        speed.measured(replace(comparison, ways=[right, short]), Stopwatch())
