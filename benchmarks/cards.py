"""Links every solution for each generation of card, and holds every launch to that card's limits.

python benchmarks/cards.py [PUZZLE...]

It needs the compiler, but no card. It writes `records/cards.json`, and the table in `docs/cards.md`.
"""

import contextlib
import itertools
import json
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np

from warpwise.course import stubs
from warpwise.course.catalog import Entry, entries, find
from warpwise.gpu import machine
from warpwise.gpu.compiler import compile_launch
from warpwise.gpu.fit import fitted
from warpwise.hardware import H100_MULTIPROCESSORS, MULTIPROCESSORS, Capability, ceil_div
from warpwise.puzzle import Case
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.rules import CompilerRule
from warpwise.puzzle.trial import Trial
from warpwise.sim.run import Run
from warpwise.tools.timing import benchmarks_of

CAPABILITIES = [(7, 5), (8, 0), (8, 6), (8, 9), (9, 0), (10, 0), (12, 0)]
RECORD = Path(__file__).parent / "records" / "cards.json"
PAGE = Path(__file__).parents[1] / "docs" / "cards.md"
TABLE = re.compile(r"^\| Puzzles \|.*\n(?:\|.*\n)*", re.MULTILINE)

Row = dict[str, int | None]
"""For each card, the most shared memory that a block of the puzzle takes. None if it lacks an instruction."""


def dotted(capability: Capability) -> str:
    return "{}.{}".format(*capability)


@contextlib.contextmanager
def pretending(capability: Capability) -> Iterator[None]:
    """Harnesses and benchmarks may size their launches by the card."""
    device = SimpleNamespace(MULTIPROCESSOR_COUNT=H100_MULTIPROCESSORS)
    with (
        mock.patch.object(machine, "card", lambda: machine.Card("Pretend", capability)),
        mock.patch("numba.cuda.get_current_device", lambda: device, create=True),
        mock.patch("numba.cuda.cudadrv.driver.Driver.get_device", lambda *_: device),
    ):
        yield


def simulated(entry: Entry, case: Case) -> Trial:
    trial = Trial(entry.puzzle, case, stubs.solution(entry))
    if findings := trial.simulate():
        raise ValueError(f"the solution of {entry.title} fails: {findings[0].summary}")
    return trial


def large_cases(entry: Entry) -> Iterator[Case]:
    """Those that only a card runs."""
    rng = np.random.default_rng(0)
    yield from entry.puzzle.make_cases(entry.puzzle.gpu_cases, rng)
    yield from (benchmark.case(rng) for benchmark in benchmarks_of(entry))


def linked(entry: Entry, trial: Trial, case: Case) -> int:
    """The shared memory of a block on this card. `trial` lends its arguments, for their types."""
    arguments, geometry = trial.run.arguments, case.geometry
    kernel = fitted(stubs.solution(entry).specialise(case.constants), arguments, geometry, case.shared_bytes)
    resources = compile_launch(kernel, arguments, geometry.block_threads, case.shared_bytes, machine.target())
    readings = [
        rule.measure(trial, resources) for rule in entry.puzzle.rules if isinstance(rule, CompilerRule)
    ]
    if fault := resources.shortage or next((each.summary for each in readings if each.broken), None):
        raise ValueError(f"{entry.title} on {dotted(machine.target())}, with {case.describe()}: {fault}")
    return resources.shared_bytes


def launches_of(entry: Entry) -> list[Run]:
    """One of each kernel of a host function's solution, in the case that is drawn."""
    cases = list(entry.puzzle.make_cases(entry.puzzle.cases, np.random.default_rng(0)))
    trial = HostTrial(entry.puzzle, cases[entry.puzzle.drawn_case - 1], stubs.solution(entry))
    if findings := trial.simulate():
        raise ValueError(f"the solution of {entry.title} fails: {findings[0].summary}")
    return list({run.kernel.name: run for run in trial.called.runs}.values())


def linked_runs(runs: list[Run], capability: Capability) -> int | None:
    if any(machine.lacking(run.needs, capability) for run in runs):
        return None
    launches = ((run.kernel, run.arguments, run.geometry.block_threads, run.shared_bytes) for run in runs)
    resources = [compile_launch(*launch, capability) for launch in launches]
    if shortages := [each.shortage for each in resources if each.shortage]:
        raise ValueError(f"on {dotted(capability)}, {shortages[0]}")
    return max(each.shared_bytes for each in resources)


def row_of(entry: Entry) -> Row:
    if entry.puzzle.host_function:
        runs = launches_of(entry)
        return {dotted(capability): linked_runs(runs, capability) for capability in CAPABILITIES}
    cases = entry.puzzle.make_cases(entry.puzzle.cases, np.random.default_rng(0))
    trials = [simulated(entry, case) for case in cases]
    row: Row = dict.fromkeys(map(dotted, CAPABILITIES))
    for capability in CAPABILITIES:
        if not any(machine.lacking(trial.run.needs, capability) for trial in trials):
            with pretending(capability):
                sizes = [linked(entry, trial, trial.case) for trial in trials]
                sizes += [linked(entry, trials[0], case) for case in large_cases(entry)]
            row[dotted(capability)] = max(sizes)
    return row


def table(rows: dict[str, Row]) -> str:
    """Neighbouring puzzles that link for the same cards share a line."""
    lines = [["Puzzles", *map(dotted, CAPABILITIES)], ["---"] * (1 + len(CAPABILITIES))]
    limits = [MULTIPROCESSORS[each].max_block_shared for each in CAPABILITIES]
    lines.append(["*A block may have*", *(f"*{_kilobytes([limit])}*" for limit in limits)])
    for _, members in itertools.groupby(
        rows, lambda number: [size is None for size in rows[number].values()]
    ):
        numbers = list(members)
        span = numbers[0] if len(numbers) == 1 else f"{numbers[0]} to {numbers[-1]}"
        lines.append([span, *(_kilobytes(rows[n][dotted(card)] for n in numbers) for card in CAPABILITIES)])
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def _kilobytes(sizes: Iterable[int | None]) -> str:
    known = [size for size in sizes if size is not None]
    return f"{ceil_div(max(known), 1024)} KB" if known else "–"


def main() -> None:
    rows: dict[str, Row] = json.loads(RECORD.read_bytes()) if sys.argv[1:] else {}
    for entry in list(map(find, sys.argv[1:])) or entries():
        rows[str(entry.number)] = row_of(entry)
        print(entry.title, rows[str(entry.number)], flush=True)
    lines = (f" {json.dumps(number)}: {json.dumps(row)}" for number, row in rows.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    PAGE.write_text(TABLE.sub(table(rows), PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
