"""Checks a kernel at a benchmark's full size, times it beside libraries, and tabulates the times."""

import contextlib
import functools
import pickle
import statistics
import warnings
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from warpwise.course.catalog import Entry
from warpwise.course.harnesses import declared_in
from warpwise.gpu.calls import on_the_card, sendable
from warpwise.gpu.job import Job, Launch
from warpwise.puzzle import Benchmark, Case, Puzzle, Tolerance
from warpwise.source.function import Function
from warpwise.source.host_function import HostFunction
from warpwise.source.running import described

SECONDS = 180
_MANY_SHAPES = 5
_SPREAD = (
    "Puzzle {puzzle} beside {library}: the geometric mean is {geometric_mean:.2f}, "
    "and the worst is {worst:.2f}, on {worst_work}."
)
COLUMNS = ["Puzzle", "Work", "ms", "Rate", "Of ceiling", "Library's time ÷ ours", "Estimate, ms"]
Score = tuple[Entry, Benchmark, "Timing"]


def benchmarks_of(entry: Entry) -> list[Benchmark]:
    path = entry.folder / "bench.py"
    return declared_in(path, "BENCHMARKS") if path.exists() else []


@dataclass(frozen=True)
class Timing:
    seconds: float
    libraries: dict[str, float]
    wrong: str | None = None  # where the result is wrong, if it is; nothing is timed then
    estimate: float | None = None  # a profile's, which is for an H100 whatever the card


@dataclass(frozen=True)
class TimeKernel:
    """A task for the worker process, which makes the data itself."""

    entry: Entry
    number: int  # which of the puzzle's benchmarks
    kernel: Function
    arguments = ()

    @classmethod
    def of(cls, entry: Entry, number: int, kernel: Function) -> "TimeKernel":
        """Only this process can derive a student's values again, so it rebinds the constants."""
        puzzle, rng = entry.puzzle, np.random.default_rng()
        if any(case.constants for case in puzzle.make_cases(puzzle.cases, rng)):  # or else save the time
            kernel = kernel.specialise(benchmarks_of(entry)[number].case(rng).constants)
        return cls(entry, number, kernel)

    def perform(self, compiled: Callable[[], None]) -> Timing:
        from warpwise.gpu.timing import median_seconds

        benchmark = benchmarks_of(self.entry)[self.number]
        case = benchmark.case(np.random.default_rng())
        with warnings.catch_warnings(action="ignore"):
            launch = Launch(job_for(self.entry, benchmark, case, self.kernel))
            compiled()
            launch()
            names = self.entry.puzzle.outputs
            outputs = {name: launch.arrays[at].copy_to_host() for at, name in enumerate(names)}
            if wrong := first_wrong(benchmark, case, outputs):
                return Timing(0, {}, wrong)
            seconds = median_seconds({"": launch, **_rivals(benchmark, launch.arrays.values())})
        return Timing(seconds.pop(""), seconds)


@dataclass(frozen=True)
class TimeFunction:
    """The same for a host function. Only its launches are timed, as the library's are: not its copies."""

    entry: Entry
    number: int
    kernel: Function
    pickled: bytes
    arguments = ()

    @classmethod
    def of(cls, entry: Entry, number: int, function: Function) -> "TimeFunction":
        assert isinstance(function, HostFunction)
        return cls(entry, number, function, sendable(function))

    def perform(self, compiled: Callable[[], None]) -> Timing:
        from numba import cuda

        from warpwise.gpu.replay import Replay
        from warpwise.gpu.timing import median_seconds

        benchmark = benchmarks_of(self.entry)[self.number]
        case = benchmark.case(np.random.default_rng())
        compiled()
        puzzle, function = self.entry.puzzle, pickle.loads(self.pickled)
        arguments = list(case.copied_inputs().values())
        with warnings.catch_warnings(action="ignore"):
            try:
                if puzzle.on_device:
                    arguments = on_the_card(list(_outputs(puzzle, benchmark, case).values()), arguments)
                    function(
                        *arguments
                    )  # What only a first call does, such as making tensor maps, is left out.
                replay = Replay(function, arguments)
            except Exception as error:
                if "CUDA_ERROR_INVALID_VALUE" not in str(error) and "CUDA_ERROR" in str(error):
                    raise  # The worker tells a kernel's fault from the card's.
                return Timing(0, {}, f"it raises {described(error)}")
            if puzzle.on_device:
                outputs = {name: arguments[at].copy_to_host() for at, name in enumerate(puzzle.outputs)}
                arrays = list(filter(cuda.is_cuda_array, arguments))
            else:
                (name,) = puzzle.outputs
                outputs, arrays = {name: replay.result}, [replay.result, *case.arrays.values()]
            if wrong := first_wrong(benchmark, case, outputs):
                return Timing(0, {}, wrong)
            seconds = median_seconds({"": replay, **_rivals(benchmark, arrays)})
        return Timing(seconds.pop(""), seconds)


def job_for(entry: Entry, benchmark: Benchmark, case: Case, kernel: Function, fill: float = np.nan) -> Job:
    """An output starts as `fill`, unless the puzzle has it zeroed. Zeros take no room until touched."""
    outputs = _outputs(entry.puzzle, benchmark, case)
    for name, output in outputs.items():
        if fill and name not in entry.puzzle.zeroed:
            output.fill(fill)
    arguments = case.as_passed(outputs | case.inputs)
    return Job(
        kernel.specialise(case.constants), case.geometry, arguments, case.shared_bytes, case.fills_card
    )


def _outputs(puzzle: Puzzle, benchmark: Benchmark, case: Case) -> dict[str, np.ndarray]:
    shapes = benchmark.shape if isinstance(benchmark.shape, list) else [benchmark.shape]
    dtype = puzzle.output_dtype(case, np.dtype(np.float32))
    return {name: np.zeros(shape, dtype) for name, shape in zip(puzzle.outputs, shapes, strict=True)}


def first_wrong(benchmark: Benchmark, case: Case, outputs: Mapping[str, np.ndarray]) -> str | None:
    results = benchmark.reference(case, slice(None, None, benchmark.every))
    tolerance = benchmark.tolerance(case)
    for name, expected in zip(outputs, results if len(outputs) > 1 else [results], strict=True):
        every = 1 if len(expected) == len(outputs[name]) else benchmark.every
        if wrong := first_difference(outputs[name], expected, every, tolerance, name):
            return wrong
    return None


def first_difference(
    output: np.ndarray, expected: np.ndarray, every: int, tolerance: Tolerance, name: str = "out"
) -> str | None:
    """No element may be left unwritten, and one row in `every` must be as `expected`."""
    blank = np.isnan(output)
    if blank.any():
        return f"{name}{_first(blank)} is NaN, or was never written"
    actual = output[::every]
    wrong = ~tolerance.allows(actual, expected)
    if not wrong.any():
        return None
    row, *rest = _first(wrong)
    got, wanted = actual[row, *rest], expected[row, *rest]
    return f"{name}{[row * every, *rest]} is {got:g}, but should be {wanted:g}"


def _first(marked: np.ndarray) -> list[int]:
    return list(map(int, np.unravel_index(marked.argmax(), marked.shape)))


def _rivals(benchmark: Benchmark, arrays: Iterable[Any]) -> dict[str, Callable[[], object]]:
    """The libraries that can run here, on the very same arrays."""
    try:
        import torch
    except ImportError:
        return {}
    if not torch.cuda.is_available():
        return {}
    tensors = [torch.as_tensor(array, device="cuda") for array in arrays]
    found: dict[str, Callable[[], object]] = {}
    for name, library in benchmark.libraries.items():
        call = functools.partial(library, torch, *tensors)
        with contextlib.suppress(RuntimeError):  # this build of PyTorch, or this card, lacks it
            call()
            found[name] = call
    return found


def figures(card: str, bandwidth: float, peak_flops: float | None, scores: list[Score]) -> dict[str, Any]:
    """All that is known, as it is saved in JSON. The table and the roofline are made from this."""
    results, rows = [], []
    for entry, benchmark, timing in scores:
        seconds = timing.seconds
        if benchmark.tensor_cores:
            rate = f"{benchmark.flops / seconds / 1e12:,.0f} TFLOP/s"
            share = benchmark.flops / seconds / peak_flops if peak_flops else None
        else:
            rate = f"{benchmark.nbytes / seconds / 1e9:,.0f} GB/s"
            share = benchmark.nbytes / seconds / bandwidth
        percent = f"{share:.0%}" if share else ""
        ratios = "; ".join(f"{time / seconds:.2f} {name}" for name, time in timing.libraries.items())
        estimate = f"{float(f'{1e3 * timing.estimate:.2g}'):g}" if timing.estimate else ""
        rows.append(
            [
                entry.title,
                benchmark.work,
                f"{1e3 * seconds:.{3 if seconds > 1e-4 else 4}f}",
                rate,
                percent,
                ratios,
                estimate,
            ]
        )
        what = {"puzzle": entry.number, "name": entry.name, "work": benchmark.work}
        cost = {
            "seconds": seconds,
            "estimate": timing.estimate,
            "bytes": benchmark.nbytes,
            "flops": benchmark.flops,
        }
        results.append({**what, **cost, "share": share, "libraries": timing.libraries})
    ceilings = f"{bandwidth / 1e9:,.0f} GB/s"
    if peak_flops:
        ceilings += f" and {peak_flops / 1e12:,.0f} TFLOP/s on float16"
    caption = f"{card}, whose measured ceilings are {ceilings}."
    measured = {"card": card, "bytes_per_second": bandwidth, "flops_per_second": peak_flops}
    laid_out = {"caption": caption, "columns": COLUMNS, "rows": rows}
    return {**measured, "results": results, "spreads": _spreads(results), **laid_out}


def _spreads(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each puzzle that is timed on many shapes, how it does beside each library over them all."""
    ratios: dict[tuple[int, str], dict[str, float]] = {}
    for result in results:
        for library, seconds in result["libraries"].items():
            ratios.setdefault((result["puzzle"], library), {})[result["work"]] = seconds / result["seconds"]
    return [
        {
            "puzzle": puzzle,
            "library": library,
            "geometric_mean": statistics.geometric_mean(by_work.values()),
            "worst": min(by_work.values()),
            "worst_work": min(by_work, key=by_work.__getitem__),
        }
        for (puzzle, library), by_work in ratios.items()
        if len(by_work) >= _MANY_SHAPES
    ]


def table(figures: dict[str, Any]) -> str:
    columns, below = [0, 1, 2, 6, 3, 4, 5], ["", figures["caption"], "The estimates are for an H100."]
    for spread in figures.get("spreads", ()):
        below.append(_SPREAD.format(**spread))
    if not any(result["libraries"] for result in figures["results"]):
        columns.pop()
        below.append("No library was timed beside them: that needs PyTorch, built for CUDA.")
    return "\n".join(
        [aligned([[row[column] for column in columns] for row in (COLUMNS, *figures["rows"])]), *below]
    )


def aligned(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
