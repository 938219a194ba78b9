"""What `warpwise bench` does, short of the card."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.support import ROOT, needs_card, needs_compiler
from warpwise.cli import app
from warpwise.course import stubs
from warpwise.course.catalog import entries, find
from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.findings import Fault, Finding
from warpwise.gpu import machine
from warpwise.gpu.ceilings import Ceilings
from warpwise.gpu.launcher import WORKER
from warpwise.judge.answer import Answer
from warpwise.judge.verdict import Stage
from warpwise.puzzle import Case, square_benchmark
from warpwise.tools.estimates import at_full_size
from warpwise.tools.timing import TimeKernel, Timing, benchmarks_of, figures, first_wrong, job_for, table


def run(*arguments):
    return CliRunner().invoke(app, ["bench", *map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def card(monkeypatch):
    """A card on which every check passes. Returns a setter for what timing a kernel gives."""
    check, outcome = Answer.check, {}

    def checked(answer):
        verdict = check(answer, "simulate")
        verdict.stages["gpu"] = Stage(True, "Mock 100")
        return verdict

    def work(task, seconds):
        if isinstance(task, TimeKernel) and isinstance(outcome["timing"], Exception):
            raise outcome["timing"]
        return outcome["timing"] if isinstance(task, TimeKernel) else Ceilings(4e12, 8e14), ""

    monkeypatch.setattr(Answer, "check", checked)
    monkeypatch.setattr(WORKER, "run", work)
    monkeypatch.setattr(machine, "require_card", lambda: machine.Card("Mock 100", (9, 0)))
    return lambda timing: outcome.update(timing=timing)


def test_these_puzzles_are_timed():
    assert [entry.number for entry in entries() if benchmarks_of(entry)] == [
        22,
        23,
        26,
        27,
        40,
        48,
        49,
        50,
        52,
        53,
        57,
        59,
        60,
        61,
        63,
    ]


def test_the_record_meets_each_floor_against_pytorch():
    floors = {52: 0.5, 53: 0.25, 59: 1.0, 60: 1.5}
    results = json.loads((ROOT / "benchmarks/records/bench.json").read_bytes())["results"]
    ratios = [(each["puzzle"], min(each["libraries"].values()) / each["seconds"]) for each in results]
    assert {number for number, _ in ratios} >= floors.keys()
    assert [(number, ratio) for number, ratio in ratios if ratio < floors.get(number, 0)] == []


def test_the_record_meets_each_floor_against_nvidias_libraries():
    record = json.loads((ROOT / "benchmarks/records/bench.json").read_bytes())
    (spread,) = record["spreads"]
    assert (spread["puzzle"], spread["library"]) == (63, "cuBLAS")
    assert spread["geometric_mean"] >= 0.9 and spread["worst"] >= 0.7
    attention = [each for each in record["results"] if each["puzzle"] == 50]
    for each, floor in zip(attention, (0.96, 0.94, 0.92, 0.85), strict=True):
        assert each["libraries"]["cuDNN"] / each["seconds"] >= floor, each["work"]
    products = [each for each in record["results"] if each["puzzle"] == 49]
    assert min(each["libraries"]["cuBLAS"] / each["seconds"] for each in products) >= 1.01


@needs_compiler
def test_a_pipeline_of_long_and_short_jobs_is_estimated_near_its_time():
    """In causal attention, the two consumers also come to the end of a job at different times."""
    entry, work = find(50), "float16, 4×16×1024×128, causal"
    record = json.loads((ROOT / "benchmarks/records/bench.json").read_bytes())
    (seconds,) = (each["seconds"] for each in record["results"] if each["work"] == work)
    number = [each.work for each in benchmarks_of(entry)].index(work)
    estimate = at_full_size(entry, number, stubs.solution(entry), with_solution=False)
    assert estimate.seconds == pytest.approx(seconds, rel=0.25)


def test_many_shapes_are_summed_up_by_their_geometric_mean_and_their_worst():
    entry = find(63)
    timings = [Timing(1, {"cuBLAS": ratio}) for ratio in (1, 2, 0.25, 2, 1)]
    scores = [(entry, *pair) for pair in zip(benchmarks_of(entry), timings, strict=False)]
    said = "Puzzle 63 beside cuBLAS: the geometric mean is 1.00, and the worst is 0.25, on float16, 3072³."
    assert said in table(figures("Mock", 1e12, 1e15, scores))
    assert "geometric" not in table(figures("Mock", 1e12, 1e15, scores[:2]))


def test_with_no_gpu_a_host_function_is_estimated_on_its_largest_case(monkeypatch):
    monkeypatch.setattr(machine, "card", lambda: None)
    printed = " ".join(run(52, "--solution").stdout.split())
    assert re.search(r"52 device_scan 1,000,000 elements (\d+ µs) \1", printed)


def test_it_prints_and_saves_time_rate_ratio_and_share(card, tmp_path):
    card(Timing(0.0004, {"torch.add": 0.0005}))
    result = run(27, "--solution", "--json", tmp_path / "x.json", "--plot", tmp_path / "x.png")
    assert result.exit_code == 0
    assert re.search(
        r"27 vector_add 10⁸ float32 0.400 0.4\d 3,000 GB/s 75% 1.25 torch.add",
        " ".join(result.stdout.split()),
    )
    assert "timing 27 vector_add" in result.stderr
    (saved,) = json.loads((tmp_path / "x.json").read_text(encoding="utf-8"))["results"]
    assert (saved["puzzle"], saved["seconds"], saved["share"], saved["libraries"]) == (
        27,
        0.0004,
        0.75,
        {"torch.add": 0.0005},
    )
    assert saved["estimate"] == pytest.approx(0.0004, rel=0.2)
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")


def test_without_pytorch_the_ratio_is_left_out(card):
    card(Timing(0.0004, {}))
    printed = run(27, "--solution").stdout
    assert "needs PyTorch" in printed and "÷" not in printed


@pytest.mark.parametrize("outcome", [Timing(0, {}, "out[5] is 1"), Fault(Finding("error", "out[5] is 1"))])
def test_a_kernel_that_is_wrong_at_full_size_gets_no_time(card, outcome):
    card(outcome)
    result = run(27, "--solution")
    assert result.exit_code == 1
    assert result.stdout == "✗ 27 vector_add on 10⁸ float32: out[5] is 1\n"


def test_with_no_gpu_it_says_so_and_shows_the_estimate_beside_the_solutions(monkeypatch):
    monkeypatch.setattr(machine, "card", lambda: None)
    result = run(22, "--solution")
    assert result.exit_code == 0
    printed = " ".join(result.stdout.split())
    assert re.search(
        r"The solution's Limited by 22 grid_sum 10⁸ float32 (1\d0 µs) \1 memory bandwidth", printed
    )
    assert "cannot be timed. GPU: none found" in printed and "estimates are for an H100" in printed


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ([12], "graded by its counts"),
        ([27, "--json", "x.py"], "must end in .json"),
        ([27, "--plot", "no/x.png"], "No such file or directory"),
    ],
)
def test_a_bad_request_is_refused_before_any_work(arguments, says):
    with pytest.raises(CourseError, match=says):
        run(*arguments)


def test_the_full_size_check_sees_a_missed_step_and_an_unwritten_cell():
    benchmark = square_benchmark(512, lambda a, b: Case(a=a, b=b, block=32))
    case = benchmark.case(np.random.default_rng(0))
    a, b = case.a.astype(np.float32), case.b.astype(np.float32)
    right = (a @ b.T).astype(np.float16)
    assert first_wrong(benchmark, case, {"out": right}) is None
    assert "should be" in first_wrong(benchmark, case, {"out": (a[:, 16:] @ b[:, 16:].T).astype(np.float16)})
    right[5, 7] = np.nan
    assert (
        first_wrong(replace(benchmark, every=512), case, {"out": right})
        == "out[5, 7] is NaN, or was never written"
    )


@needs_card
def test_on_the_card_a_kernel_that_fails_only_at_full_size_is_caught():
    from tests.puzzles.answers import edited
    from warpwise.source.files import load_text

    source = edited(27, "vectors = a.size // 4", "vectors = min(a.size // 4, 10**7)")
    timing, _ = WORKER.run(TimeKernel(find(27), 0, load_text(source, "answer.py", "vector_add_kernel")), 60)
    assert timing.wrong.endswith("was never written")


def test_a_benchmark_is_launched_as_its_puzzle_says():
    entry = find(40)
    (benchmark,) = benchmarks_of(entry)
    case = benchmark.case(np.random.default_rng(0))
    job = job_for(entry, benchmark, case, stubs.solution(entry))
    out, a, b = job.arguments
    assert (out.dtype, out.shape) == (np.float16, (4096, 4096)) and np.isnan(out).all()
    assert a is case.a and b is case.b
    assert (job.geometry, job.shared_bytes) == (case.geometry, case.shared_bytes)


def test_a_derived_constant_reaches_the_process_that_times_the_kernel():
    from numba import cloudpickle

    from warpwise.source.files import load_text

    text = "from numba import cuda\nROWS = 8\nSTEPS = 32 // ROWS\n@cuda.jit\ndef k(out, a):\n    a[0] = STEPS"
    task = cloudpickle.loads(cloudpickle.dumps(TimeKernel.of(find(26), 0, load_text(text, "answer.py", "k"))))
    assert task.kernel.bindings["STEPS"] == 8
