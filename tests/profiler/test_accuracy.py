"""The model against an H100: its rates, its counts, and its estimates."""

import json
from dataclasses import asdict

import pytest

from benchmarks import estimates
from benchmarks.timed import cases
from tests.support import ROOT, needs_compiler, thorough
from warpwise import profile
from warpwise.hardware import H100
from warpwise.profiler.report import WITH_COMPILER, WITHOUT_COMPILER


def record(path):
    return json.loads((ROOT / path).read_text(encoding="utf-8"))


COUNTED = record("tests/data/card/profiles.json")["launches"]
ESTIMATES = record("benchmarks/records/estimates.json")["microseconds"]
FOR_CACHES = [
    name for name in COUNTED if name.startswith(("gather", "stride", "transpose", "jacobi", "deal"))
]


def test_each_rate_is_the_one_that_was_measured():
    assert asdict(H100) == record("benchmarks/records/rates.json")["rates"]


def test_every_launch_has_a_time_and_an_estimate():
    assert cases().keys() == estimates.measured().keys() == ESTIMATES.keys()


def test_the_held_out_launches_meet_the_targets():
    score = estimates.score(ESTIMATES, "compiled", held_out=True)
    assert score.median <= 1.3 and score.within_two >= 0.85 and score.named == score.pairs


@pytest.mark.parametrize(("mode", "stated"), [("compiled", WITH_COMPILER), ("guessed", WITHOUT_COMPILER)])
def test_a_profile_and_the_docs_state_the_measured_error(mode, stated):
    score = estimates.score(ESTIMATES, mode, held_out=True)
    assert stated == (round(score.median, 2), round(score.within_two, 2))
    row = f"| {score.median:.2f}× | {score.within_two:.0%} | {score.worst:.1f}× | "
    row += f"{score.named} of {score.pairs} |"
    assert row in (ROOT / "docs" / "profiling.md").read_text(encoding="utf-8")


@thorough
@needs_compiler
@pytest.mark.parametrize("name", COUNTED)
def test_the_counts_are_nsight_computes_and_the_estimate_is_the_recorded_one(name):
    kernel, grid, block, arguments = cases()[name].make()
    found = profile(kernel, grid, block, *arguments)
    assert not found.not_compiled
    counted = {"instructions": 0.25} | (
        {"l2_sectors": 0.15, "dram_bytes": 0.15} if name in FOR_CACHES else {}
    )
    for count, tolerance in counted.items():
        assert sum(line.counts[count] for line in found.lines) == pytest.approx(
            COUNTED[name][count], rel=tolerance
        )
    assert 1e6 * found.seconds == pytest.approx(ESTIMATES[name]["compiled"], rel=0.02)
