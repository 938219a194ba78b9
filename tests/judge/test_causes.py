"""A finding leads to the student's own slip: the inputs behind a wrong cell, its shape, and the lines."""

import textwrap
from dataclasses import replace

import numpy as np
import pytest

from tests.puzzles.answers import edited, verdict_on
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.diagnostics.text import details
from warpwise.judge.causes.suspects import MOST_LINES
from warpwise.judge.checking import check_answer
from warpwise.puzzle import Case, Puzzle
from warpwise.source.files import load_text

LINE = np.array([3, 1, 4, 15, 9, 26, 5, 35], np.float32)
SQUARE = np.arange(16, dtype=np.float32).reshape(4, 4) ** 2
IN_2D = {"a": SQUARE, "block": (4, 4)}


def finding_for(body, reference, a=LINE, block=8, grid=1, above=""):
    """The first finding, and the numbers of the lines that are marked `# here`."""
    source = f"from numba import cuda, float32, uint64\n{above}\n@cuda.jit\ndef kernel(out, a):\n"
    source += "    i = cuda.grid(1)\n    x, y = cuda.threadIdx.x, cuda.threadIdx.y\n"
    source += textwrap.indent(textwrap.dedent(body).strip(), "    ")
    puzzle = Puzzle(reference=reference, cases=lambda rng: [Case(a=a, block=block, grid=grid)])
    verdict = check_answer(puzzle, lambda: load_text(source, "answer.py", "kernel"), "simulate")
    marked = {number for number, line in enumerate(source.splitlines(), 1) if line.endswith("# here")}
    return verdict.findings[0], marked


def message(*arguments, **keywords):
    return replace(finding_for(*arguments, **keywords)[0], suspects=()).message


def windows(a):
    return [a[max(i - 2, 0) : i + 1].sum() for i in range(len(a))]


def test_a_missing_input_is_named():
    body = "out[i] = a[i] + (a[i - 1] if i else float32(0))"
    assert "out[2] is made from a[1] and a[2]. It also needs a[0]." in message(body, windows)


def test_a_wrong_input_is_named_beside_the_right_one():
    assert "out[0] is made from a[1]. It needs a[0], and not a[1]." in message("out[i] = a[i ^ 1]", np.copy)


def test_a_spare_input_is_named():
    assert "It should not depend on a[7]." in message("out[i] = a[i] + a[7]", np.copy)


def test_a_value_from_no_input_is_said_to_be():
    assert "out[0] is made from no input at all. It needs a[0]." in message("out[i] = 7", np.copy)


def test_the_right_inputs_get_no_blame():
    said = message("out[i] = a[i] * a[i]", lambda a: a + 1)
    assert said.endswith("out[0] is made from a[0].")


def test_an_input_that_only_decides_a_branch_is_not_called_missing():
    said = message("out[i] = 1 if a[i] > 4 else 5", lambda a: np.where(a > 4, 1, 0))
    assert "needs" not in said and "no input" not in said


def test_an_input_that_is_multiplied_by_zero_is_not_called_spare():
    assert "depend" not in message("out[i] = a[i] + 0 * a[7] + 1", np.copy)


def test_a_reference_that_refuses_other_inputs_changes_no_verdict():
    def strict(a):
        assert (a == LINE).all()
        return a

    assert message("out[i] = a[i ^ 1]", strict).endswith("out[0] is made from a[1].")


def test_a_store_through_a_wider_view_is_a_store():
    body = "if i < 4:\n    out.view(uint64)[i] = a.view(uint64)[i] & uint64(0xFFFFFFFF)"
    assert message(body, np.copy).startswith("out[1] is 0, but should be 1.")


LAST_TILE = """
for start in range(0, 8, 4):
    total = float32(0)
    for k in range(start, start + 4):
        total += a[k]
out[0] = total
"""


@pytest.mark.parametrize(
    ("body", "reference", "launch", "words"),
    [
        ("out[y, x] = a[x, y]", np.copy, IN_2D, "are right, but transposed"),
        ("out[y, x] = a[x, y] + y", lambda a: a + np.c_[:4], IN_2D, "So it is transposed"),
        ("out[i] = a[7 - i]", np.copy, {}, "in reverse order"),
        ("out[i] = a[min(i + 1, 7)]", np.copy, {}, "shifted by 1 place: out[0] has what belongs in out[1]"),
        ("out[y, x] = a[max(y - 1, 0), x]", np.copy, IN_2D, "shifted by 1 row"),
        ("out[i] = a[i] + 2", np.copy, {}, "too large by 2"),
        ("out[i] = a[i] / 2", np.copy, {}, "0.5 times what it should be"),
        ("out[0] = a[1] + a[2] + a[3]", lambda a: [a[:3].sum()], {"block": 1}, "`a` is shifted by 1 place"),
        (LAST_TILE, lambda a: [a.sum()], {"block": 1}, "Only the last part of `a` counts"),
        ("out[i] = a[x] * a[x]", np.square, {"block": 2, "grid": 4}, "Block 0's part is right"),
        ("if i < 2:\n    out[i] = a[i]", np.copy, {"block": 2, "grid": 4}, "only what block 0 writes"),
        ("out[x] = a[x]", np.copy, {"block": 2, "grid": 4}, "only what block 0 writes"),
        ("if x < 3:\n    out[y, x] = a[y, x]", np.copy, IN_2D, "in the last column"),
    ],
)
def test_a_common_shape_is_recognised(body, reference, launch, words):
    assert words in message(body, reference, **launch)


@pytest.mark.parametrize(
    ("body", "kind", "remark"),
    [
        ("j = i + 1  # here\nout[i] = a[j]", "out-of-bounds", "line 8 takes `j` from here"),
        ("if i < a.size - 1:  # here\n    out[i] = a[i]", "wrong-result", "this decides whether line 8 runs"),
        ("if i >= a.size - 1:  # here\n    return\nout[i] = a[i]", "wrong-result", "whether line 9 runs"),
        ("for k in range(i, 9, 8):  # here\n    out[k] = a[k]", "out-of-bounds", "line 8"),
        ("v = a[i] * 2  # here\nw = v\nout[i] = w", "wrong-result", "the wrong values pass through here"),
        ("j = i // 2  # here\nout[j] = a[i]", "race", "line 8 takes `j` from here"),
        ("last = a.size  # here\nout[i] = a[i] + 0 * a[last]", "out-of-bounds", "takes `last` from here"),
        ("j = i / 1  # here\nout[i] = a[j]", "compile-error", "takes `j` from here"),
        ("def at(k):\n    return a[k]\nout[i] = at(i + 1)  # here", "out-of-bounds", "call"),
    ],
)
def test_the_line_with_the_slip_is_cited(body, kind, remark):
    finding, (line,) = finding_for(body, np.copy)
    assert finding.kind == kind and len(finding.lines) <= MOST_LINES
    assert remark in next(each.text for each in finding.suspects if each.site.line == line)


def test_the_suspects_are_listed_apart_from_the_fault():
    finding, _ = finding_for("j = x + 1\nout[i] = a[j]", np.copy)
    fault, _, suspects = details(finding)
    assert "a[j]" in fault and "x + 1" not in fault
    assert suspects.startswith("  The slip may also be") and "7 │ j = x + 1 " in suspects
    assert "Line 7: line 8 takes `j` from here." in finding.message


def test_a_name_that_does_not_exist_casts_no_suspicion_on_the_rest_of_its_line():
    assert finding_for("out[i] = nothing", np.copy)[0].suspects == ()


def test_an_input_with_no_axes_is_named():
    assert "It needs a[]." in message("out[0] = 1", lambda a: [a], a=np.array(3.0), block=1)


def test_integers_too_large_for_a_float_are_given_no_offset():
    assert "Each wrong one" not in message("out[i] = a[7 - i] + 1", np.copy, a=np.arange(8) + 2**62)


def test_a_total_that_starts_again_for_each_tile_is_the_first_suspect():
    loop = "        for k in range(TILE):"
    verdict = verdict_on(16, edited(16, loop, f"        total = float32(0)\n{loop}"))
    assert verdict.findings[0].suspects[0].text == "`total` starts again in each round"
    assert "Only the last part of `a` counts" in verdict.findings[0].message
    assert not [line for line in verdict.text().splitlines() if line.count("[") != line.count("]")]


def test_a_constant_outside_the_kernel_is_cited():
    finding, marked = finding_for("out[i] = a[i + AHEAD]", np.copy, above="ONE = 1\nAHEAD = 2 - ONE  # here")
    assert marked < set(finding.lines)


def test_only_the_index_that_is_out_of_bounds_is_followed():
    body = "row = y * 1\ncolumn = x + 1  # here\nout[y, x] = a[row, column]  # here"
    finding, marked = finding_for(body, np.copy, a=SQUARE, block=(4, 4))
    assert marked <= set(finding.lines) and min(marked) - 1 not in finding.lines


def test_of_an_unwritten_cell_only_the_index_that_never_gets_there_is_followed():
    body = "row = y * 1\ncolumn = x * 3 // 4  # here\nif row < 4:\n    out[row, column] = 1  # here"
    finding, marked = finding_for(body, np.ones_like, **IN_2D)
    assert finding.summary == "out[0, 3] is never written"
    assert marked <= set(finding.lines) and not {min(marked) - 1, min(marked) + 1} & set(finding.lines)


def test_a_line_that_only_right_values_pass_through_is_not_cited():
    body = "if i % 2:\n    v = a[i] * 3 - a[i]  # here\nelse:\n    v = a[i] * 2 - a[i]\nout[i] = v"
    finding, (line,) = finding_for(body, np.copy)
    assert line in finding.lines and line + 2 not in finding.lines


def test_a_constant_is_cited_when_another_cannot_be_made_from_it():
    source = edited(33, "Layout((4, 8), (8, 1))", "Layout((4, 8), (1, 8))")
    (finding,) = verdict_on(33, source).findings
    assert any("(1, 8)" in remark.site.text for remark in finding.suspects)


def test_the_stubs_own_lines_are_not_suspects():
    source = edited(15, "if i < a.size:", "if i <= a.size:")
    cited = {remark.site.text for remark in verdict_on(15, source).findings[0].suspects}
    assert cited and cited.isdisjoint(stubs.stub_code(find(15)).splitlines())


def test_no_solution_is_consulted(monkeypatch):
    source = edited(15, "offset *= 2", "offset *= 4")
    before = verdict_on(15, source).findings[0].lines
    monkeypatch.setattr(stubs, "_solution_text", None)
    monkeypatch.setattr(stubs, "solution", None)
    assert verdict_on(15, source).findings[0].lines == before


def test_a_line_that_never_ran_is_no_suspect():
    body = """
        total = a[i] * 3
        if a[i] > 1000:
            total = (a[i] - 1000) * (a[i] + 4) / 2 + 7  # here
        out[i] = total
    """
    finding, marked = finding_for(body, lambda a: 2 * a)
    assert finding.suspects and marked.isdisjoint(finding.lines)


def test_an_unwritten_cell_cites_the_store_that_comes_nearest():
    body = """
        if i == 0:
            out[0] = a[0]
            out[1] = a[1]
            out[2] = a[2]
            for k in range(3, 7):
                out[k] = a[k]  # here
    """
    finding, marked = finding_for(body, np.copy)
    assert finding.summary == "out[7] is never written" and {finding.remarks[0].site.line} == marked


def test_a_matrix_that_is_not_square_is_not_called_transposed():
    a = np.arange(12, dtype=np.float32) ** 2
    finding, _ = finding_for("out[i // 4, i % 4] = a[i]", lambda a: a.reshape(4, 3).T, a, block=12)
    assert "should run down the columns" in finding.explanation
