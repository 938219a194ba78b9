"""The lessons' comparisons: their declarations, their record, and `compare_speed`."""

import functools
import itertools
import json
import re
from dataclasses import replace

import jupytext
import numpy as np
import pytest
from numba import cuda

from tests import profiles
from tests.support import ROOT, needs_compiler
from tests.viz.pictures import assert_fits, crossed_labels, overlapping_labels, words
from warpwise import simulate
from warpwise.course import records, stubs
from warpwise.course.catalog import find
from warpwise.course.chapters import lessons
from warpwise.course.comparisons import Call, comparison_names, find_comparison
from warpwise.diagnostics.errors import BadOption, CourseError, NewerFormat
from warpwise.gpu import compiler, machine
from warpwise.hardware import H100, H100_MULTIPROCESSORS, WARP_SCHEDULERS
from warpwise.lessons import compare_speed
from warpwise.profiling import Profile
from warpwise.source.files import load_text
from warpwise.tools import speed
from warpwise.tools.timing import first_difference
from warpwise.viz.painter.drawing import Box
from warpwise.viz.painter.page import SCREEN_HEIGHT
from warpwise.viz.views.speed import Race, Row, draw_race

NAMES = comparison_names()
CLEARLY = 1.3  # Times that differ by more than this factor must be estimated in the right order.
FIRST_TAUGHT = {
    2: r"regist|shared memory|cache|\bL[12]\b|DRAM|cycle|latency|bandwidth",
    3: r"warp|\blane|instruction|atomic",
    4: r"sector|\bbank|roofline|occupancy|\bwave|coalesc",
    6: r"tensor core",
}
race_of = functools.cache(speed.race_of)


@pytest.fixture(scope="module", autouse=True)
def with_the_notebooks_profiles(profiles_folder):
    speed._reports.update(profiles.saved_in(profiles_folder))


def edited(number, old, new):
    entry = find(number)
    code = stubs.solution_code(entry)
    assert old in code
    return load_text(code.replace(old, new), "answer.py", entry.kernel_name)


# The declarations


@pytest.mark.parametrize("name", NAMES)
def test_every_way_is_right_at_a_small_size(name):
    comparison = find_comparison(name, small=True)
    inputs = comparison.random_inputs(np.random.default_rng(0))
    expected = comparison.expected(inputs)

    def differences(outputs):
        every, tolerance = comparison.every, comparison.tolerance
        return [first_difference(outputs[each], expected[each], every, tolerance) for each in expected]

    for way in comparison.ways:
        outputs = comparison.fresh_outputs()
        assert all(differences(outputs))
        for job in (call.job(inputs | outputs) for call in way.calls):
            grid, block = job.geometry.grid, job.geometry.block
            run = simulate(job.kernel, grid, block, *job.arguments, shared_bytes=job.shared_bytes)
            assert not run.findings, way.label
        assert not any(differences(outputs)), way.label


@pytest.mark.parametrize("name", NAMES)
def test_a_comparison_is_placed_once_in_its_chapter_and_ends_with_its_solution(name):
    comparison = find_comparison(name)
    places = [each.name[0] for each in lessons(ROOT) if f"<!-- speed: {name} -->" in each.read_text("utf-8")]
    assert places == [str(comparison.chapter)]
    assert 2 <= len({way.label for way in comparison.ways}) == len(comparison.ways) <= 4
    if comparison.puzzle:
        assert [call.kernel for call in comparison.ways[-1].calls] == [comparison.puzzle]


def test_the_directive_gives_a_listing_that_does_not_run_and_a_cell_that_does():
    before, cell, after = jupytext.reads(find_comparison("histogram").lesson_text("histogram"), "md").cells
    assert [each.cell_type for each in (before, cell, after)] == ["markdown", "code", "markdown"]
    assert "@cuda.jit\ndef global_histogram(bins, a):\n    for i" in before.source
    assert 'compare_speed("histogram")  # to add your answer' in cell.source
    assert cell.source.endswith('compare_speed("histogram", histogram_kernel)')
    assert "answer" not in find_comparison("occupancy").lesson_text("occupancy")


# The record


@pytest.mark.parametrize("name", NAMES)
def test_the_record_is_of_the_kernels_and_launches_as_they_are_now(name):
    comparison, recorded = find_comparison(name), records.speed_record().get(name)
    advice = f"time it again on an H100: python -m benchmarks.speed {name}"
    assert recorded and "H100" in recorded.card, advice
    arrays = comparison.blank_arrays()
    assert recorded.digests == {way.label: way.digest(arrays) for way in comparison.ways}, advice
    needs = comparison.work, comparison.nbytes, comparison.flops
    assert (recorded.work, recorded.nbytes, recorded.flops) == needs, advice


def test_a_digest_follows_the_code_and_the_launch_but_not_the_comments():
    arrays = {"out": np.zeros(4, np.float32), "a": np.zeros(8, np.float32)}
    call = Call(22, "out a", 2, 64)
    others = [
        replace(call, grid=3),
        replace(call, block=128),
        replace(call, shared_bytes=16),
        replace(call, constants={"MAX_WARPS": 16}),
        replace(call, kernel=edited(22, "total += a[i]", "total -= a[i]")),
        replace(call, kernel=edited(22, "(16, 8, 4, 2, 1)", "(1, 2, 4, 8, 16)")),  # in a helper
        replace(call, kernel=edited(22, "@cuda.jit\n", "@cuda.jit(fastmath=True)\n")),
    ]
    digests = [each.digest(arrays) for each in [call, *others]]
    digests += [call.digest(arrays | {"a": a}) for a in (np.zeros(9, np.float32), np.zeros(8))]
    assert len(set(digests)) == len(digests)
    for old, new in [("All 32 lanes", "Every lane"), ("total += a[i]", "total += a[i]  # mine")]:
        assert replace(call, kernel=edited(22, old, new)).digest(arrays) == digests[0]


def test_a_table_has_every_way_to_do_the_job_from_the_slowest():
    rows = [line.split(" | ") for line in records.table(ROOT, "matmul").splitlines()[2:-2]]
    seconds = records.speed_record()["register_tiles"].seconds
    assert [row[0].removeprefix("| ") for row in rows] == list(seconds)
    assert [float(row[1]) / 1e3 for row in rows] == pytest.approx(list(seconds.values()), rel=0.01)
    assert "49 gemm" in records.table(ROOT, "bench")
    with pytest.raises(CourseError, match="no record 'nothing'"):
        records.table(ROOT, "nothing")


def test_a_newer_record_is_refused(tmp_path):
    (tmp_path / records.SPEED).parent.mkdir(parents=True)
    (tmp_path / records.SPEED).write_text(json.dumps({"version": records.VERSION + 1}))
    with pytest.raises(NewerFormat):
        records.speed_record(tmp_path)


# The estimates and the picture


@pytest.mark.parametrize("name", NAMES)
def test_the_estimates_are_in_the_cards_order_or_else_the_picture_says_so(name):
    if machine.compiler_problem():
        pytest.skip("needs the CUDA toolchain")
    race, reports = race_of(name)
    missed = [
        (slow.label, fast.label)
        for slow, fast in itertools.permutations(race.rows, 2)
        if slow.recorded > CLEARLY * fast.recorded and slow.estimate <= fast.estimate
    ]
    assert bool(missed) == any("The estimates miss" in note for note in race.notes), missed
    assert not [warning for report in reports for warning in report.warnings]


@needs_compiler
@pytest.mark.parametrize("name", NAMES)
def test_no_way_is_given_more_instructions_than_the_card_could_issue_in_its_time(name):
    comparison, most = find_comparison(name), H100_MULTIPROCESSORS * WARP_SCHEDULERS * H100.clock
    for way in comparison.ways:
        counted = speed.profiled(way, comparison.blank_arrays()).total("instructions")
        assert counted <= most * records.speed_record()[name].seconds[way.label], way.label


@pytest.mark.parametrize("name", NAMES)
def test_the_picture_is_clear_and_its_words_have_been_taught(name):
    comparison, drawing = find_comparison(name), draw_race(race_of(name)[0])
    assert drawing.height <= SCREEN_HEIGHT
    assert not overlapping_labels(drawing) and not crossed_labels(drawing)
    assert_fits(drawing)
    text = " ".join([words(drawing), comparison.introduction, comparison.conclusion])
    for chapter, terms in FIRST_TAUGHT.items():
        assert chapter <= comparison.chapter or not re.findall(terms, text)


def test_bars_are_to_scale_and_each_kind_is_compared_with_its_own_first():
    def row(label, estimate, recorded):
        return Row(label, estimate, recorded, "latency", "latency", "")

    rows = [
        row("slow", 8e-3, 6e-3),
        row("fast", 2e-3, 3e-3),
        row("alike", 8e-3, 6e-3),
        row("mine", 16e-3, None),
    ]
    race = Race("A job", rows, "H100", [])
    assert race.title == "`fast` is 2× as fast as `slow`"
    estimates = ["8 ms", "2 ms, 4× as fast", "8 ms, about the same", "16 ms, 2× as long"]
    assert list(map(race.estimate_in_words, rows)) == estimates
    assert list(map(race.record_in_words, rows))[1::2] == ["3 ms, 2× as fast", "not timed on a card"]
    widths = np.array([box.corners[1][0] - box.corners[0][0] for box in draw_race(race).each(Box)])
    widths = widths[widths != widths[0]]  # without the swatches
    assert 8 * widths / widths[0] == pytest.approx([8, 6, 2, 3, 8, 6, 16])


def test_profiles_show_a_listed_kernels_source_and_never_a_solutions(capsys):
    speeds = compare_speed("transpose")
    assert capsys.readouterr().out.strip() == repr(speeds)
    direct, plain, padded = speeds.profiles
    assert isinstance(direct, Profile) and "out[col, row] = a[row, col]" in repr(direct)
    assert plain.limit == "bank conflicts" and len(padded.lines) > 3
    assert {line.text for line in (*plain.lines, *padded.lines)} == {speed.NOT_SHOWN}
    assert "33" not in find_comparison("transpose").lesson_text("transpose")


def test_it_needs_no_compiler(monkeypatch):
    monkeypatch.setattr(compiler, "compiler_problem", lambda: "no CUDA toolchain")
    monkeypatch.setattr(speed, "_reports", {})
    race, _ = speed.race_of("axis_sum")
    assert race.rows[0].estimate > 10 * race.rows[1].estimate
    assert "without the CUDA compiler" in race.notes[-1]


# A student's answer


def test_an_answer_is_launched_as_the_solution_is_and_shows_its_source():
    speeds = compare_speed("axis_sum", edited(14, "total", "my_sum"))
    *_, solution, mine = speeds.profiles
    assert mine.seconds == pytest.approx(solution.seconds, rel=0.01)
    assert "my_sum += a[row, col]" in repr(mine)
    assert speed.YOURS in repr(speeds)


def test_an_answer_that_only_breaks_a_rule_gets_its_bar_and_a_note():
    race, _ = speed.race_of("transpose", edited(26, "TILE + 1", "TILE"))
    assert race.rows[-1].label == speed.YOURS and race.rows[-1].recorded is None
    assert race.rows[-1].limit == "bank conflicts"
    assert "breaks a rule" in race.notes[0]


@pytest.mark.parametrize(
    ("kernel", "says"),
    [
        (lambda: stubs.stub(find(14)), "14 axis_sum is unsolved"),
        (lambda: edited(14, "total += a[row, col]", "pass"), "once its results are right"),
        (lambda: stubs.solution(find(16)), "once its results are right"),
    ],
)
def test_an_unsolved_or_wrong_answer_gets_no_bar(kernel, says):
    race, _ = speed.race_of("axis_sum", kernel())
    assert [row.label for row in race.rows] == [way.label for way in find_comparison("axis_sum").ways]
    assert says in words(draw_race(race))


@cuda.jit
def idle(out):
    pass


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["matmull"], "there is no comparison 'matmull'. There are: axis_sum, blocks"),
        ([16], "there is no comparison 16"),
        (["../exercises/5_layouts"], "there is no comparison"),
        (
            ["matmul", "matmul_kernel"],
            'type str. Give it your answer, as in `compare_speed("matmul", matmul_',
        ),
        (["matmul", idle.py_func], "put `@cuda.jit` on the line above it"),
        (["occupancy", idle], "belongs to no puzzle, so it takes no kernel"),
    ],
)
def test_bad_arguments_get_a_clear_error(arguments, says):
    with pytest.raises(BadOption, match=re.escape(says)):
        compare_speed(*arguments)
