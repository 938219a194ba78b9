"""Compares the profile's estimates with the times in `records/timed.json`. It needs the compiler, and no GPU.

python -m benchmarks.estimates

That saves `records/estimates.json` and `docs/estimates.png`.
"""

import itertools
import json
import statistics
import time
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.timed import cases
from warpwise.profiler.profiling import report_on
from warpwise.sim.geometry import Geometry
from warpwise.source.function import capture
from warpwise.viz.notebook import rendered
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import FAINT, MUTED
from warpwise.viz.views.roofline import Axes, mark

ROOT = Path(__file__).parents[1]
RECORDS = ROOT / "benchmarks" / "records"
MODES = {"compiled": "With the compiler", "guessed": "Without it"}
CLEARLY_FASTER = 1.5


class Score(NamedTuple):
    launches: int
    median: float  # of the factors by which the estimates are off
    within_two: float
    worst: float
    pairs: int  # of ways to do the same work, of which one is clearly the faster on the card
    named: int  # those in which it has the lower estimate too


def estimates_of(name: str) -> dict[str, Any]:
    kernel, grid, block, arguments = cases()[name].make()
    launch = capture(kernel), Geometry.of(grid, block), arguments
    started = time.perf_counter()
    compiled = report_on(*launch)
    took = time.perf_counter() - started
    assert not compiled.not_compiled, compiled.not_compiled
    seconds = {"compiled": compiled.seconds, "guessed": report_on(*launch, use_compiler=False).seconds}
    return {mode: float(f"{1e6 * each:.3g}") for mode, each in seconds.items()} | {"took": round(took, 1)}


def measured() -> dict[str, float]:
    record = json.loads((RECORDS / "timed.json").read_text(encoding="utf-8"))
    return {name: each["microseconds"] for name, each in record["cases"].items()}


def score(estimates: Mapping[str, Any], mode: str, held_out: bool) -> Score:
    times, chosen = measured(), {name: case for name, case in cases().items() if case.held_out == held_out}
    ratios = [estimates[name][mode] / times[name] for name in chosen]
    errors = [max(ratio, 1 / ratio) for ratio in ratios]
    pairs = [
        estimates[fast][mode] < estimates[slow][mode]
        for fast, slow in itertools.permutations(chosen, 2)
        if chosen[fast].family == chosen[slow].family and times[slow] >= CLEARLY_FASTER * times[fast]
    ]
    within_two = statistics.mean(error <= 2 for error in errors)
    return Score(len(errors), statistics.median(errors), within_two, max(errors), len(pairs), sum(pairs))


def draw(estimates: Mapping[str, Any]) -> Drawing:
    times, known = measured(), cases()
    page = Page(
        "Estimates against an H100",
        "Blue circles are held-out launches, and grey dots were used for tuning. The outer lines are 2× off.",
    )
    top, side, ends = page.y + 34, 390, (2.0, 2e5)
    for left, (mode, title) in zip((80, 590), MODES.items(), strict=True):
        page.text(left, top - 16, title, 10.5, align="left", font="bold")
        axes = Axes(page, (left, top, side, side), ends, ends, ("measured, µs", "estimated, µs"))
        for factor in 0.5, 1, 2:
            xs = ends[0] / min(factor, 1), ends[1] / max(factor, 1)
            page.line([(axes.x_of(x), axes.y_of(factor * x)) for x in xs], MUTED if factor == 1 else FAINT)
        for name, case in known.items():
            x, y = axes.x_of(times[name]), axes.y_of(estimates[name][mode])
            if case.held_out:
                mark(page, x, y, 0, radius=4)
            else:
                page.box(x - 1.5, y - 1.5, 3, 3, FAINT)
    page.y = top + side + 44
    return page.finish()


def main() -> None:
    with ProcessPoolExecutor() as pool:
        estimates = dict(zip(cases(), pool.map(estimates_of, cases()), strict=True))
    took = sorted((each.pop("took"), name) for name, each in estimates.items())
    lines = ",\n".join(
        f"  {json.dumps(name)}: {json.dumps(each)}" for name, each in sorted(estimates.items())
    )
    (RECORDS / "estimates.json").write_text(
        f'{{\n "version": 1,\n "microseconds": {{\n{lines}\n }}\n}}\n', encoding="utf-8"
    )
    rendered(draw(estimates)).savefig(ROOT / "docs" / "estimates.png")
    for held_out, mode in itertools.product((True, False), MODES):
        print("Held out" if held_out else "Tuning", mode, score(estimates, mode, held_out))
    print("A profile took", took[len(took) // 2][0], "s in the median, and at most", took[-3:])


if __name__ == "__main__":
    main()
