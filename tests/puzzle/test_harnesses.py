"""What a harness may import: the authors' API, or the modules that forward to it."""

import ast
import importlib
import re
from pathlib import Path

import numpy as np
import pytest

from tests.clones import replace_in, write_tiny_course
from tests.support import ROOT, run_module
from warpwise.course import stubs
from warpwise.course.catalog import entries
from warpwise.puzzle.trial import Trial
from warpwise.tools.timing import benchmarks_of, first_wrong
from warpwise.workspace import answers

PUBLIC = ["warpwise.puzzle", "warpwise.puzzle.rules", "warpwise.layout", "warpwise.ptx"]
FORWARDED = {
    "harness": "Case Puzzle Tolerance blocks_for distinct per_group small",
    "benchmarks": "SAMPLED Benchmark harness_of normal",
    "products": "product square_benchmark",
    "warpgroup_cases": "multiply_adds operand product_case",
    "rules.work": "loop_rounds",
    "rules": "CompilerRule Limit Reading Rule calls coalesced even_work global_atomics global_reads "
    "global_writes loads_in_flight logarithmic_depth no_bank_conflicts no_shared_memory no_spills "
    "own_cell_only reads_per_element shared_reads_per_product shuffles whole_warps wide_accesses",
    "rules.ownership": "asynchronous_loads by_owner dealt instructions shared_bytes through_shared_memory "
    "whole_vectors",
    "rules.tensor_cores": "comes_from in_flight_during only_by product_from",
    "rules.fragments": "transposing_load",
    "rules.hopper": "delivered_to_every_block group_stays_in_flight only_b_is_shared "
    "scores_change_during_a_product tiles_in_formats",
}
RELEASE_1 = Path(__file__).with_name("release_1_example.md")


def test_harnesses_and_benchmarks_import_public_names_alone():
    public = {f"{module}.{name}" for module in PUBLIC for name in importlib.import_module(module).__all__}
    used = set()
    for path in [*ROOT.glob("puzzles/*/harness.py"), *ROOT.glob("puzzles/*/bench.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                used |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                used |= {alias.name for alias in node.names}
    ours = {name for name in used if name.startswith("warpwise")}
    assert ours and ours - public - set(PUBLIC) == set()


@pytest.mark.parametrize("module", FORWARDED)
def test_release_1s_modules_have_the_very_same_objects(module):
    old = importlib.import_module(f"warpwise.course.{module}")
    new = importlib.import_module(
        "warpwise.puzzle.rules" if module.startswith("rules") else "warpwise.puzzle"
    )
    assert [name for name in FORWARDED[module].split() if getattr(old, name) is not getattr(new, name)] == []


def test_release_1s_example_builds_and_passes(tmp_path):
    write_tiny_course(tmp_path, with_package=True)
    harness, solution = re.findall(r"```python\n(.*?)```", RELEASE_1.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "puzzles/99_reverse").mkdir()
    (tmp_path / "puzzles/99_reverse/harness.py").write_text(harness, encoding="utf-8")
    (tmp_path / "solutions/99_reverse.py").write_text(solution, encoding="utf-8")
    (tmp_path / "book/text/2_example.md").write_text("<!-- puzzle: reverse -->", encoding="utf-8")

    def warpwise(*arguments):
        return run_module("warpwise", *arguments, cwd=tmp_path, checkout=tmp_path)

    assert "wrote puzzles/99_reverse/kernel.py" in warpwise("dev", "build").stdout
    assert "○ 99 reverse: unsolved" in warpwise("check", 99).stdout
    solved = warpwise("check", 99, "--solution", "--cpu")
    assert solved.returncode == 0 and "global reads per thread 1 (limit 1)" in solved.stdout


@pytest.mark.parametrize(
    ("given", "made"),
    [("float64", np.float32), ("float16", np.float32), ("int64", np.int32), ("?", np.int32)],
)
def test_in_a_course_an_output_has_32_bits_whatever_the_reference_gives(tmp_path, given, made):
    write_tiny_course(tmp_path)
    replace_in(tmp_path / "puzzles/01_map/harness.py", "lambda a: a + 10", f"lambda a: a.astype('{given}')")
    (entry,) = entries(tmp_path)
    out, _ = Trial(entry.puzzle, entry.puzzle.first_case(), stubs.solution(entry)).fresh_arguments()
    assert out.dtype == made


RELEASE_1_HARNESS = """
from warpwise.course.harness import Case, Puzzle, small
from warpwise.course.rules import Limit, Reading, Rule, global_reads


def cases(rng):
    yield Case(a=small(rng, 4), block=4)


def threads(trial):
    return Reading("threads", trial.case.geometry.threads, 4, "too many")


rules = [Rule("Few threads.", threads), global_reads(Limit("one", lambda case: 1))]
PUZZLE = Puzzle("Add 10.", lambda a: a + 10, cases, ["1", "2", "3"], rules, ("out",))
"""
RELEASE_1_BENCH = """
from warpwise.course.benchmarks import SAMPLED, Benchmark, harness_of, normal
from warpwise.course.harness import Case

PUZZLE = harness_of(__file__)["PUZZLE"]
BENCHMARKS = [
    Benchmark(
        work="256",
        case=lambda rng: Case(a=normal(rng, 256), block=256),
        shape=(256,),
        reference=lambda case, rows: PUZZLE.reference(case.a[rows]),
        every=SAMPLED,
        tolerance=PUZZLE.tolerance,
        libraries={},
        nbytes=2048,
        flops=256,
    )
]
"""


def test_release_1s_own_rules_positional_fields_and_benchmarks_still_work(tmp_path):
    write_tiny_course(tmp_path)
    (tmp_path / "puzzles/01_map/harness.py").write_text(RELEASE_1_HARNESS, encoding="utf-8")
    (tmp_path / "puzzles/01_map/bench.py").write_text(RELEASE_1_BENCH, encoding="utf-8")
    (entry,) = entries(tmp_path)
    verdict = answers.reference(entry).check("simulate")
    assert verdict.measurements == ["threads 4 (limit 4)", "global reads per thread 1 (limit 1)"]
    (benchmark,) = benchmarks_of(entry)
    case = benchmark.case(np.random.default_rng(0))
    assert first_wrong(benchmark, case, {"out": case.a + 10}) is None
    assert "should be" in first_wrong(benchmark, case, {"out": case.a})


def test_in_a_course_a_tuple_of_rows_is_the_one_output(tmp_path):
    write_tiny_course(tmp_path)
    replace_in(tmp_path / "puzzles/01_map/harness.py", "lambda a: a + 10", "lambda a: (a, -a)")
    (entry,) = entries(tmp_path)
    out, a = Trial(entry.puzzle, entry.puzzle.first_case(), stubs.solution(entry)).fresh_arguments()
    assert out.shape == (2, *a.shape)
