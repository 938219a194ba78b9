"""Every solution, spoilt in each of the usual ways that applies to it."""

import pytest

from tests.puzzles import mutations
from tests.puzzles.answers import SCALAR_PUZZLES, assert_fails, verdict_on
from warpwise.course import stubs

# A mistake, its usual finding, and the puzzles where the finding is another.
MISTAKES = [
    (mutations.output_from_thread_index, "wrong-result", {}),
    (mutations.adding_into_the_output, "uninitialized-read", {}),
    (mutations.input_ignored, "wrong-result", {}),
    # Where several threads read one element, overwriting it is a race first.
    (mutations.input_overwritten, "wrong-result", dict.fromkeys([5, 13], "race")),
    # Puzzle 09 limits which cells a thread reads, not how often.
    (mutations.over_the_read_limit, "rule", {9: None}),
    (mutations.guard_missing, "out-of-bounds", {}),
    (mutations.guard_off_by_one, "out-of-bounds", {}),
    (mutations.or_for_and, "out-of-bounds", {18: "race"}),
    # In place, two blocks that share a cell race on it.
    (mutations.local_index_for_global, "wrong-result", {7: "race"}),
    (mutations.right_for_two_blocks_only, "wrong-result", {7: "race"}),
    (mutations.axes_swapped, "wrong-result", {9: "out-of-bounds"}),
    (mutations.shared_array_sized_by_an_argument, "compile-error", {}),
]


def spoilt_solutions():
    for mistake, kind, exceptions in MISTAKES:
        for entry in (each for each in SCALAR_PUZZLES if exceptions.get(each.number, kind)):
            for count, (source, on) in enumerate(mistake(stubs.solution_code(entry))):
                name = f"{entry.slug}-{mistake.__name__}-{count}"
                yield pytest.param(entry.number, source, exceptions.get(entry.number, kind), on, id=name)


@pytest.mark.parametrize(("number", "source", "kind", "on"), list(spoilt_solutions()))
def test_it_fails_with_the_right_finding_and_line(number, source, kind, on):
    assert_fails(number, source, kind, on)


@pytest.mark.parametrize("mistake", [mistake for mistake, _, _ in MISTAKES], ids=lambda each: each.__name__)
def test_each_mistake_applies_to_several_puzzles(mistake):
    assert sum(any(mistake(stubs.solution_code(entry))) for entry in SCALAR_PUZZLES) >= 6


def without_each_barrier(instead):
    for entry in SCALAR_PUZZLES:
        for source, line in mutations.barriers(stubs.solution_code(entry), instead):
            yield pytest.param(entry.number, source, line, id=f"{entry.slug}-line{line}")


@pytest.mark.parametrize(("number", "source", "line"), list(without_each_barrier("pass")))
def test_every_barrier_of_every_solution_is_needed(number, source, line):
    finding = verdict_on(number, source).findings[0]
    assert finding.kind == "race"
    shared = finding.cell.array
    assert f"{shared} = cuda.shared.array" in source
    assert all(
        f"{shared}[" in remark.site.text or f"({shared}," in remark.site.text for remark in finding.remarks
    )


@pytest.mark.parametrize(("number", "source", "line"), list(without_each_barrier("cuda.syncthreads")))
def test_a_barrier_without_its_parentheses_is_pointed_out(number, source, line):
    verdict = verdict_on(number, source)
    assert verdict.findings[0].kind == "race"
    assert [note.lines for note in verdict.notes if "not called" in note.summary] == [(line,)]
