"""Times each way of the lessons' comparisons on a GPU, and merges the times into the record.

python -m benchmarks.speed [--output FILE] [NAME ...]
"""

import argparse
import functools
import json
import statistics
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.course.catalog import course_root
from warpwise.course.comparisons import Arrays, Comparison, comparison_names, find_comparison
from warpwise.course.records import SPEED, VERSION
from warpwise.gpu.job import Launch
from warpwise.gpu.machine import NoGpu, require_card
from warpwise.tools.timing import first_difference

if TYPE_CHECKING:
    from benchmarks.timed.stopwatch import Stopwatch

ROUNDS = 9


class WrongResult(Exception):
    pass


def measured(comparison: Comparison, stopwatch: "Stopwatch") -> dict[str, Any]:
    """The ways take turns, so that a drift in the card's speed falls on all alike."""
    inputs = comparison.random_inputs(np.random.default_rng(0))
    ready = _checked_launches(comparison, inputs)
    times: dict[str, list[float]] = {label: [] for label in ready}
    for _ in range(ROUNDS):
        for label, launches in ready.items():
            times[label].append(stopwatch.microseconds(functools.partial(_queue, launches)) / 1e6)
    arrays, ways = comparison.blank_arrays(), []
    for way in comparison.ways:
        taken = times[way.label]
        median = statistics.median(taken)
        figures = {"seconds": float(f"{median:.4g}"), "spread": round((max(taken) - min(taken)) / median, 3)}
        ways.append({"label": way.label, **figures, "digest": way.digest(arrays)})
    needs = {"bytes": comparison.nbytes, "flops": comparison.flops, "tensor_cores": comparison.tensor_cores}
    return {"work": comparison.work, **needs, "ways": ways}


def _checked_launches(comparison: Comparison, inputs: Arrays) -> dict[str, list[Launch]]:
    """Each way runs once, into outputs of its own, which also warms it up."""
    expected = comparison.expected(inputs)
    on_card, ready = _on_card(inputs), {}
    for way in comparison.ways:
        outputs = _on_card(comparison.fresh_outputs())
        ready[way.label] = [Launch(call.job(on_card | outputs)) for call in way.calls]
        _queue(ready[way.label])
        for name, right in expected.items():
            result = outputs[name].copy_to_host()
            if wrong := first_difference(result, right, comparison.every, comparison.tolerance, name):
                raise WrongResult(f"{way.label}: {wrong}")
    return ready


def _on_card(arrays: Arrays) -> dict[str, Any]:
    from numba import cuda

    return {name: cuda.to_device(a) if isinstance(a, np.ndarray) else a for name, a in arrays.items()}


def _queue(launches: list[Launch]) -> None:
    for launch in launches:
        launch()


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__.splitlines()[0])
    parser.add_argument("wanted", nargs="*", metavar="NAME", help="a comparison (default: all)")
    parser.add_argument("--output", type=Path, default=course_root() / SPEED, help="the record to merge into")
    options, known = parser.parse_args(), comparison_names()
    if unknown := set(options.wanted).difference(known):
        parser.error(f"no comparison is called {', '.join(sorted(unknown))}")
    try:
        card = require_card().name
    except NoGpu as problem:
        parser.error(str(problem))
    timed = {}
    if options.output.exists():
        record = json.loads(options.output.read_bytes())
        if record["card"] != card:
            parser.error(f"{options.output} is for the {record['card']}: choose another with --output")
        timed = record["comparisons"]

    from benchmarks.timed.stopwatch import Stopwatch

    stopwatch, failed = Stopwatch(), False
    for name in options.wanted or known:
        try:
            timed[name] = measured(find_comparison(name), stopwatch)
        except WrongResult as wrong:
            print(f"{name} is wrong, and was not timed. {wrong}", flush=True)
            failed = True
            continue
        times = "; ".join(f"{way['label']} {1e3 * way['seconds']:.4g} ms" for way in timed[name]["ways"])
        print(f"{name}: {times}", flush=True)
        comparisons = {each: timed[each] for each in known if each in timed}
        record = {"version": VERSION, "card": card, "comparisons": comparisons}
        options.output.write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
