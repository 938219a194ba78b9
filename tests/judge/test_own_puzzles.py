"""`check` and `show` with a `Puzzle` of one's own, which is how a stranger tests a kernel."""

import functools
import math
import re
import runpy
from dataclasses import replace

import numpy as np
import pytest
from numba import cuda

from tests.clones import write_fresh_answers
from tests.support import ROOT, counting, needs_compiler, python
from warpwise import check, hint, show
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.diagnostics.errors import CourseError
from warpwise.gpu import machine
from warpwise.gpu.job import Outcome, host_arrays
from warpwise.gpu.launcher import WORKER
from warpwise.hardware import H100_CAPABILITY
from warpwise.judge import answer
from warpwise.puzzle import Case, Puzzle, Tolerance, blocks_for, distinct, rules, trial
from warpwise.viz.views.runs.picture import STEPS, VIEWS
from warpwise.workspace import progress

A, B = counting(6), 10 * counting(6)
DTYPES = [np.float64, np.float32, np.float16, np.int64, np.int32, np.uint8, np.int8, np.uint64, np.bool_]


@cuda.jit
def copy(out, a):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i]


@cuda.jit
def copy_all_but_the_last(out, a):
    i = cuda.grid(1)
    if i < a.size - 1:
        out[i] = a[i]


@cuda.jit
def subtract(out, a, b):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i] - b[i]


@cuda.jit
def double_in_place(a):
    i = cuda.grid(1)
    if i < a.size:
        a[i] *= 2


@cuda.jit
def total(out, a):
    cuda.atomic.add(out, 0, a[cuda.grid(1)])


@cuda.jit
def sign_and_size(negative, size, a):
    i = cuda.grid(1)
    negative[i] = a[i] < 0
    size[i] = abs(a[i])


def judged(puzzle, kernel):
    """As `check` does, but for compiling, which is slow."""
    return answer.check_live(puzzle, kernel, "simulate")


def puzzle_of(reference=lambda a: a, inputs=None, **fields):
    return Puzzle(reference=reference, cases=[Case(**(inputs or {"a": A}), block=6)], **fields)


def test_a_pass_is_named_after_the_kernel_and_leads_nowhere(capsys):
    def cases(rng):
        for size in (5, 70):
            yield Case(a=distinct(rng, size), b=distinct(rng, size), grid=3, block=32)

    verdict = check(Puzzle(reference=lambda a, b: a - b, cases=cases), subtract)
    printed = capsys.readouterr().out
    assert verdict.passed and printed.startswith("✓ subtract      simulator: 2 cases")
    assert "Next" not in printed
    assert verdict.stages["compile"].ran == (not machine.compiler_problem())
    assert (verdict.as_json()["puzzle"], verdict.as_json()["name"]) == (None, "subtract")


def test_the_example_in_the_docs_runs(tmp_path):
    page = (ROOT / "docs/writing-a-puzzle.md").read_text(encoding="utf-8")
    (tmp_path / "example.py").write_text(re.findall(r"```python\n(.*?)```", page, re.DOTALL)[-1])
    result = python("example.py", cwd=tmp_path)
    assert result.stdout.startswith("✓ saxpy") and (tmp_path / "saxpy.png").exists(), result.stderr


def test_no_progress_is_recorded(tmp_path, monkeypatch):
    monkeypatch.chdir(write_fresh_answers(tmp_path))
    monkeypatch.delenv(progress.OFF)
    assert check(puzzle_of(), copy).passed
    assert not (tmp_path / ".warpwise").exists()


def test_the_fields_can_be_given_in_order():
    puzzle = Puzzle("Copy.", lambda a: a, lambda rng: [Case(a=A, block=6)], ["A hint."], [], ("result",))
    assert (puzzle.hints, puzzle.outputs) == (["A hint."], ("result",))
    assert judged(puzzle, copy).passed


def test_every_check_is_on():
    @cuda.jit
    def racy(out, a):
        out[0] = a[cuda.grid(1)]

    unguarded = Puzzle(reference=lambda a: a.sum(), cases=[Case(a=A, block=8)], zeroed=["out"])
    assert judged(unguarded, total).findings[0].kind == "out-of-bounds"
    assert judged(puzzle_of(np.sum), total).findings[0].kind == "uninitialized-read"
    assert judged(puzzle_of(np.sum), racy).findings[0].kind == "race"


def subtract_in_place(a, b):
    a -= b
    return a


@pytest.mark.parametrize(
    "reference",
    [
        np.subtract,
        np.vectorize(lambda x, y: x - y),
        lambda x, y: x - y,
        lambda b, a: a - b,
        lambda a, y: a - y,
        lambda *arrays: arrays[0] - arrays[1],
        lambda x, y, scale=1: scale * (x - y),
        lambda scale=1, *, a, b: scale * (a - b),
        functools.partial(lambda x, y, scale: scale * (x - y), scale=1),
        subtract_in_place,
    ],
)
def test_a_reference_gets_what_it_names_or_else_the_inputs_in_order(reference):
    assert judged(puzzle_of(reference, {"a": A, "b": B}), subtract).passed
    assert np.array_equal(A, counting(6))


def test_a_kernel_gets_what_it_names_or_else_the_arguments_in_order():
    @cuda.jit
    def output_last(a, b, c, n):
        i = cuda.grid(1)
        if i < n:
            c[i] = a[i] - b[i]

    assert judged(puzzle_of(np.subtract, {"a": A, "b": B, "n": 6}), output_last).passed
    verdict = judged(puzzle_of(np.add, {"a": A, "b": B, "n": 6}), output_last)
    assert verdict.findings[0].summary == "c[0] is -9, but should be 11"


def test_a_kernels_last_parameters_may_keep_their_defaults():
    @cuda.jit
    def affine(out, a, scale=1, shift=0):
        out[cuda.grid(1)] = scale * a[cuda.grid(1)] + shift

    assert judged(puzzle_of(np.multiply, {"a": A, "scale": 2}), affine).passed
    with pytest.raises(ValueError, match="gives `shift`, so it must give every parameter before it"):
        judged(puzzle_of(np.add, {"a": A, "shift": 2}), affine)


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_output_has_the_references_dtype(dtype):
    verdict = judged(puzzle_of(inputs={"a": A.astype(dtype)}), copy)
    assert verdict.passed and verdict.trial.results["out"].dtype == dtype


@pytest.mark.parametrize("dtype", DTYPES)
def test_an_unwritten_cell_fails_even_if_the_poison_is_the_right_answer(dtype):
    blank, _ = judged(puzzle_of(inputs={"a": np.zeros(6, dtype)}), copy).trial.fresh_arguments()
    for a in (blank, np.zeros(6, dtype)):
        verdict = judged(puzzle_of(inputs={"a": a}), copy_all_but_the_last)
        assert verdict.findings[0].summary == "out[5] is never written"
        assert judged(puzzle_of(inputs={"a": a}), copy).passed


def test_wide_numbers_are_compared_and_printed_in_full():
    verdict = judged(puzzle_of(lambda a: a + 1e-12, {"a": np.ones(6)}), copy)
    assert verdict.findings[0].summary == "out[0] is 1, but should be 1.000000000001"
    assert "give the puzzle a `tolerance`" in verdict.findings[0].message
    assert not judged(puzzle_of(lambda a: a + 1, {"a": np.full(6, 2**60)}), copy).passed


@pytest.mark.parametrize("output_type", [np.float32, "float32", lambda case: np.float32])
def test_an_output_can_be_narrower_than_the_reference(output_type):
    verdict = judged(puzzle_of(inputs={"a": np.full(6, 0.1)}, output_type=output_type), copy)
    assert verdict.passed and verdict.trial.results["out"].dtype == np.float32


@pytest.mark.parametrize("reference", [np.sum, lambda a: float(a.sum()), lambda a: [a.sum()]])
def test_a_scalar_result_is_an_array_of_one(reference):
    assert judged(puzzle_of(reference, zeroed=["out"]), total).passed


@pytest.mark.parametrize("tolerance", [Tolerance(), Tolerance(relative=1e-3)])
def test_nan_and_infinity_must_be_matched(tolerance):
    a = np.float32([np.nan, np.inf, -np.inf, 1, 2, 3])
    assert judged(puzzle_of(inputs={"a": a}, tolerance=tolerance), copy).passed
    for at, other in [(0, 1), (1, -np.inf), (3, np.inf), (3, np.nan)]:
        expected = a.copy()
        expected[at] = other
        verdict = judged(puzzle_of(expected.copy, {"a": a}, tolerance=tolerance), copy)
        assert verdict.findings[0].cell.index == (at,)


def test_a_tolerance_is_plain_or_depends_on_the_case():
    @cuda.jit
    def exp(out, a):
        out[cuda.grid(1)] = math.exp(a[cuda.grid(1)]) * 1.00001

    assert not judged(puzzle_of(np.exp), exp).passed
    assert judged(puzzle_of(np.exp, tolerance=Tolerance(relative=1e-4)), exp).passed
    assert not judged(puzzle_of(np.exp, tolerance=lambda case: Tolerance(absolute=1e-4)), exp).passed
    assert judged(
        puzzle_of(lambda a: a + 1, {"a": np.uint8(A)}, tolerance=Tolerance(absolute=1)), copy
    ).passed


def test_several_outputs_each_have_their_own_dtype():
    puzzle = puzzle_of(lambda a: (a < 0, abs(a)), {"a": A - 3}, outputs=["negative", "size"])
    verdict = judged(puzzle, sign_and_size)
    assert verdict.passed
    assert [each.dtype for each in verdict.trial.results.values()] == [bool, np.float32, np.float32]


def test_an_input_may_change_only_if_it_is_in_place():
    assert judged(puzzle_of(lambda a: 2 * a, outputs=[], in_place=["a"]), double_in_place).passed
    assert not judged(puzzle_of(lambda a: 3 * a, outputs=[], in_place=["a"]), double_in_place).passed

    @cuda.jit
    def move(out, a):
        out[cuda.grid(1)] = a[cuda.grid(1)]
        a[cuda.grid(1)] = 0

    assert judged(puzzle_of(), move).findings[0].summary == "a[0] is changed, but `a` is an input"


def test_rules_are_judged():
    verdict = judged(puzzle_of(rules=[rules.global_reads(per_thread=1), rules.coalesced(1.5)]), copy)
    assert verdict.passed and "global reads per thread 1 (limit 1)" in verdict.text()
    strict = puzzle_of(np.subtract, {"a": A, "b": B}, rules=[rules.global_reads(per_thread=1)])
    assert judged(strict, subtract).findings[0].kind == "rule"


def test_a_case_too_large_to_trace_is_still_compared(monkeypatch):
    monkeypatch.setattr(trial, "TRACE_ROOM", 1)
    assert judged(puzzle_of(), copy).passed
    assert judged(puzzle_of(np.negative), copy).findings[0].summary == "out[0] is 1, but should be -1"
    with pytest.raises(ValueError, match="too large to measure the puzzle's rules"):
        judged(puzzle_of(rules=[rules.no_shared_memory()]), copy)


def test_a_kernel_that_cannot_be_right_gives_a_finding():
    @cuda.jit
    def empty(out, a):
        pass

    assert judged(puzzle_of(), empty).findings[0].summary == "out[0] is never written"
    assert "put `@cuda.jit` on the line above" in judged(puzzle_of(), copy.py_func).findings[0].message
    assert judged(puzzle_of(), None).text().startswith("✗ your kernel: expected a `@cuda.jit` kernel")
    assert "`outputs` and the case's inputs: out, a." in judged(puzzle_of(), subtract).findings[0].message


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"task": len}, "give `reference=` and `cases=` by name"),
        ({"reference": None}, "`reference` must be a function"),
        ({"reference": lambda a: 1 / 0}, "reference, given 6 elements, 1 block of 6 threads, raises ZeroDiv"),
        ({"reference": lambda a: None}, "must return numbers for `out`, not None"),
        ({"reference": lambda a, b: a}, "asks for `b`, but the case has block, a"),
        ({"reference": lambda a: (a, a)}, "returns 2 results, but .* name 1: out"),
        ({"outputs": ["x", "y"]}, "returns 1 result, but .* name 2: x, y"),
        ({"in_place": ["a"]}, "returns 1 result, but .* name 2: out, a"),
        ({"in_place": ["a"], "outputs": [], "reference": np.sum}, r"`a` in the shape \(\)"),
        ({"in_place": ["b"]}, "no array `b`"),
        ({"outputs": []}, "nothing to compare"),
        ({"outputs": "out"}, "`outputs` must be a list"),
        ({"zeroed": ["total"]}, "`zeroed` names `total`"),
        ({"output_type": "real"}, "`output_type` raises TypeError"),
        ({"tolerance": 1e-5}, "must be a `Tolerance`"),
        ({"tolerance": lambda case: 1e-5}, "must return a `Tolerance`"),
        ({"tolerance": lambda case: case.b}, "`tolerance` raises AttributeError"),
        ({"rules": [rules.no_bank_conflicts]}, "must be made by a call"),
        ({"rules": [rules.even_work("b")]}, "a rule names `b`"),
        ({"cases": None}, "`cases` must be a list"),
        ({"cases": Case(a=A, block=6)}, "`cases` must be a list"),
        ({"cases": []}, "has no cases"),
        ({"cases": lambda rng: []}, "has no cases"),
        ({"cases": lambda: []}, "function of cases raises TypeError"),
        ({"cases": [{"a": A}]}, "must be a `Case`, not a dict"),
        ({"cases": [Case(a=[1, 2], block=6)]}, "`a` must be a NumPy array or a number, not a list"),
        ({"cases": [Case(a=np.array(["x"]), block=6)]}, "`a` must be an array of numbers"),
        ({"cases": [Case(a=A.astype(A.dtype.newbyteorder()), block=6)]}, "in this machine's byte order"),
        ({"cases": [Case(out=A, a=A, block=6)]}, "`out` is an output"),
        ({"cases": [Case(a=A, block=2000)]}, "2,000 threads cannot be launched"),
    ],
)
def test_a_mistake_in_the_puzzle_is_an_error_and_no_verdict(fields, says, capsys):
    with pytest.raises(ValueError, match=says):
        check(replace(puzzle_of(), **fields), copy)
    assert capsys.readouterr().out == ""


@needs_compiler
def test_the_cases_run_on_a_card_where_there_is_one(monkeypatch):
    def idle_card(job, seconds):
        return Outcome(host_arrays(job.arguments), job.geometry, 1, None), ""

    monkeypatch.setattr(machine, "card", lambda: machine.Card("Mock", H100_CAPABILITY))
    monkeypatch.setattr(WORKER, "run", idle_card)
    verdict = check(puzzle_of(inputs={"a": A > 0}), copy)
    assert verdict.findings[0].summary == "on the GPU, out[0] is False, but should be True"


@pytest.mark.parametrize("number", [12, 20, 23, 34, 41, 48])
def test_a_harness_of_the_course_is_a_puzzle_like_any_other(number):
    entry = find(number)
    assert judged(runpy.run_path(str(entry.folder / "harness.py"))["PUZZLE"], stubs.solution(entry)).passed


@pytest.mark.parametrize("view", [None, *VIEWS, STEPS])
def test_show_draws_the_run_that_was_judged(view, monkeypatch, tmp_path):
    puzzle = puzzle_of()
    judged(puzzle, copy_all_but_the_last)
    monkeypatch.setattr(answer, "check_answer", None)
    show(puzzle, copy_all_but_the_last, view=view).savefig(tmp_path / "picture.png")


@pytest.mark.parametrize("view", [None, STEPS])
@pytest.mark.parametrize("dtype", [np.bool_, np.uint8, np.int64, np.float16, np.float64])
def test_show_draws_any_dtype(dtype, view):
    assert show(puzzle_of(inputs={"a": A.astype(dtype)}), copy_all_but_the_last, view=view)


def test_show_does_not_draw_the_run_of_another_puzzle():
    assert judged(puzzle_of(), copy).passed
    assert not answer.latest_verdict(puzzle_of(np.negative), copy).passed


def test_show_and_hint_say_what_they_lack(capsys):
    with pytest.raises(CourseError, match=r"no solution to draw .* `show\(puzzle, kernel\)`"):
        show(puzzle_of())
    with pytest.raises(CourseError, match="has no hints"):
        hint(puzzle_of())
    hint(puzzle_of(hints=["Copy it."]))
    assert "Copy it." in capsys.readouterr().out


@cuda.jit
def largest_but_one_off(index, value, a):
    index[0] = a.size - 2
    value[0] = a[a.size - 1]


def test_a_tolerance_for_floats_does_not_excuse_a_wrong_index():
    fields = {"outputs": ["index", "value"], "tolerance": Tolerance(relative=1e-3)}
    puzzle = Puzzle(
        reference=lambda a: (a.argmax(), a.max()), cases=[Case(a=counting(5000), block=1)], **fields
    )
    assert judged(puzzle, largest_but_one_off).findings[0].summary == "index[0] is 4998, but should be 4999"


@pytest.mark.parametrize(
    ("given", "wanted", "passes"),
    [(2**60, 2**60 + 1, True), (2**60, 2**60 + 2, False), (5, 4, True), (-(2**63), 2**63 - 1, False)],
)
def test_a_tolerance_on_whole_numbers_is_measured_exactly(given, wanted, passes):
    puzzle = puzzle_of(lambda: np.full(6, wanted), {"a": np.full(6, given)}, tolerance=Tolerance(absolute=1))
    assert judged(puzzle, copy).passed == passes


def test_a_real_output_cannot_equal_a_complex_result():
    verdict = judged(puzzle_of(lambda a: a + 1j, output_type=np.float32), copy)
    assert verdict.findings[0].kind == "wrong-result"


def test_an_input_that_is_changed_may_not_overlap_another():
    assert judged(puzzle_of(lambda a, b: a - b, {"a": A, "b": A}), subtract).passed
    with pytest.raises(ValueError, match="`target` overlaps `a`"):
        judged(puzzle_of(lambda a: a, {"target": A, "a": A}, outputs=[], in_place=["target"]), copy)


@cuda.jit
def advance(states):
    states[cuda.grid(1)].seed += 1


def test_an_input_that_is_all_masked_may_hold_anything():
    states = np.zeros(6, np.dtype([("seed", np.uint64)], align=True))
    puzzle = puzzle_of(lambda: np.ma.masked_all(6), {"states": states}, outputs=[], in_place=["states"])
    assert judged(puzzle, advance).passed


def test_a_single_number_will_do_for_an_input_of_one_element():
    inputs = {"best": np.float32([10]), "a": A}
    assert judged(puzzle_of(lambda a: 10 + a.sum(), inputs, outputs=[], in_place=["best"]), total).passed


@cuda.jit
def output_last(x, z):
    z[cuda.grid(1)] = x[cuda.grid(1)]


def test_a_failure_says_which_parameter_got_an_output_by_its_position():
    assert "so `x` gets that output" in judged(puzzle_of(), output_last).text()
    assert judged(puzzle_of(outputs=["z"]), output_last).passed
    assert judged(puzzle_of(), copy_all_but_the_last).notes == []


@pytest.mark.parametrize("setting", ["grid", "label", "constants"])
def test_an_input_cannot_take_the_name_of_a_setting(setting):
    with pytest.raises(ValueError, match=f"`{setting}` is a setting"):
        Case(block=6, **{setting: A})


@pytest.mark.parametrize(
    ("rule", "says"),
    [(rules.Rule("Be good.", lambda trial: True), "a `Reading`"), (rules.own_cell_only(), "raises")],
)
def test_a_rule_that_cannot_be_measured_is_the_puzzles_mistake(rule, says):
    with pytest.raises(ValueError, match=f"the puzzle's rule .* {says}"):
        judged(puzzle_of(rules=[rule]), copy)


def test_a_grid_covers_three_axes():
    assert blocks_for((3, 4, 9), (2, 4, 1)) == (5, 1, 3)


def test_a_kernel_gets_as_many_steps_as_simulate_gives(monkeypatch):
    @cuda.jit
    def serial_sum(out, a):
        for i in range(a.size):
            out[0] += a[i]

    monkeypatch.setattr("warpwise.puzzle.attempt.COURSE_STEP_LIMIT", 10)
    puzzle = Puzzle(reference=np.sum, cases=[Case(a=A, block=1)], zeroed=["out"])
    assert judged(puzzle, serial_sum).passed
    assert (
        judged(replace(puzzle, in_course=True, reference=lambda a: [a.sum()]), serial_sum).findings[0].kind
        == "step-limit"
    )
