"""bfloat16 and times in arguments and variables. `tests/hardware` has their arithmetic."""

from importlib.util import find_spec

import ml_dtypes
import numpy as np
import pytest
from matplotlib.text import Text

from tests.sim.snippets import kernel_of
from tests.support import zeros
from warpwise import simulate

needs_bfloat16 = pytest.mark.skipif(not find_spec("numba_cuda"), reason="plain numba has no bfloat16")
ABOVE = "from numba.cuda.bf16 import bfloat16, hadd"


def run_with_bfloat16(body, block=1):
    out, halves = zeros(4), np.array([1, 2, 256, 0.5], ml_dtypes.bfloat16)
    return simulate(kernel_of(body, "out, halves", ABOVE), 1, block, out, halves), out, halves


@needs_bfloat16
def test_a_bfloat16_keeps_eight_bits_rounding_to_the_nearest():
    a, out = np.array([1.0, 1.003, 1.006, -300.7], np.float32), zeros(4)
    run = simulate(kernel_of("out[t] = float32(bfloat16(a[t]))", "out, a", ABOVE), 1, 4, out, a)
    assert (run.findings, out.tolist()) == ([], [1.0, 1.0, 1.0078125, -300.0])


@needs_bfloat16
@pytest.mark.parametrize(("start", "total"), [("bfloat16(0)", 260), ("float32(0)", 259.5)])
def test_a_sum_of_bfloat16_has_the_precision_of_its_start(start, total):
    run, out, _ = run_with_bfloat16(f"total = {start}\nfor x in halves:\n    total += x\nout[0] = total")
    assert (run.findings, out[0]) == ([], total)


@needs_bfloat16
def test_bfloat16_goes_through_a_view_of_shared_memory():
    body = """
        tile = cuda.shared.array(4, np.uint16).view(bfloat16)
        tile[t] = halves[t]
        cuda.syncthreads()
        halves[t] = tile[3 - t] * 3
    """
    run, _, halves = run_with_bfloat16(body, block=4)
    assert (run.findings, halves.tolist()) == ([], [1.5, 768, 6, 3])


@needs_bfloat16
def test_a_race_on_bfloat16_is_found():
    run, _, _ = run_with_bfloat16("halves[0] += halves[t]", block=2)
    assert [finding.kind for finding in run.findings] == ["race"]


@needs_bfloat16
@pytest.mark.parametrize(
    ("body", "kind", "says"),
    [
        ("out[0] = float(halves[0])", "compile-error", "float32(…)"),
        ("out[0] = max(halves[0], 0)", "compile-error", "a bfloat16 and an int64"),
        ("x = halves[0]\nfor k in range(3):\n    x *= 0.5\nout[0] = x", "compile-error", "on one path"),
        ("halves[0] = hadd(halves[0], 3)", "error", "bfloat16(3)"),
        ("halves[:] = 3", "error", "bfloat16(3)"),
    ],
)
def test_what_numba_cuda_cannot_do_with_bfloat16_is_a_finding(body, kind, says):
    (finding,) = run_with_bfloat16(body)[0].findings
    assert finding.kind == kind
    assert says in finding.message + finding.explanation


@needs_bfloat16
@pytest.mark.parametrize(
    ("addend", "total"), [("bfloat16(3)", 4), ("int(3)", 4), ("-N", -7), ("0", 1), ("3.0", 4)]
)
def test_only_an_integer_literal_becomes_a_wrong_bfloat16(addend, total):
    run, _, halves = run_with_bfloat16(f"halves[0] = hadd(halves[0], {addend})")
    assert (run.findings, halves[0]) == ([], total)


def test_dates_and_spans_are_arguments_variables_and_elements():
    body = """
        due = dates[t]
        for _ in range(t):
            due += step
        dates[t] = due
        late[t] = due - deadline
    """
    dates, late = np.array(["2024-02-28", "2024-02-28", "NaT"], "M8[D]"), np.zeros(3, "m8[h]")
    given = np.timedelta64(1, "W"), np.datetime64("2024-03-01T12")
    run = simulate(kernel_of(body, "dates, late, step, deadline"), 1, 3, dates, late, *given)
    assert run.findings == []
    assert dates.astype(str).tolist() == ["2024-02-28", "2024-03-06", "NaT"]
    assert late.astype(str).tolist() == ["-60 hours", "108 hours", "NaT"]


@pytest.mark.parametrize(
    "line", ["dates[0] = 1", "dates[0] += hour", "out[0] = dates[0]", "out[0] = math.sin(hour)"]
)
def test_a_time_is_never_converted_by_itself(line):
    run = simulate(
        kernel_of(line, "out, dates, hour"), 1, 1, zeros(1), zeros(1, "M8[D]"), np.timedelta64(1, "h")
    )
    assert [finding.kind for finding in run.findings] == ["compile-error"]


@needs_bfloat16
@pytest.mark.parametrize("view", ["flow", "lanes"])
def test_a_picture_shows_the_values_of_bfloat16_and_survives_dates(view):
    kernel = kernel_of("halves[t] *= halves[t]\ndates[t] = dates[t]", "halves, dates")
    run = simulate(kernel, 1, 2, np.array([3, 13], ml_dtypes.bfloat16), zeros(2, "M8[D]"))
    assert {"13", "169"} & {text.get_text() for text in run.show(view=view).findobj(Text)}
