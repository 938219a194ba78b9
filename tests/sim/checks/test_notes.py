"""Notes teach without failing."""

import numpy as np
import pytest

from tests.sim.snippets import kernel_of, run_of
from tests.support import marked_lines, zeros
from warpwise import simulate


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        ("out[t] = a[t] * 0.1  # here", "float64"),
        ("out[t] = a[t] * n  # here", "float64"),
        ("out[t] = a[t] / a.size  # here", "float64"),
        ("out[t] = a[t] * t  # here", "float64"),
        ("total = 0.0\nfor x in a:\n    total += x  # here\nout[t] = total", "float64"),
        ("cuda.syncthreads  # here", "no-effect"),
        ("out[t] == a[t]  # here", "no-effect"),
        ("out = a[t]  # here", "replaced-array"),
        ("out[0] = 1  # here", "same-value"),
        ("if t == 0:\n    cuda.syncthreads()  # here", "skipped-barrier"),
    ],
)
def test_a_note_names_its_line(body, kind):
    kernel = kernel_of(body)
    run = run_of(kernel, 1, 4)
    assert run.findings == []
    assert [(note.kind, note.lines) for note in run.notes] == [(kind, marked_lines(kernel))]


@pytest.mark.parametrize(
    "body",
    [
        "out[t] = a[t] * float32(0.1)",
        "out[t] = a[t] + 10",
        "out[t] = a[t] * (N + 1)",
        "out[t] = float64(a[t]) * a[t]",
        "out[t] = 1\nout[t] = 1",
        "if t == 0:\n    out[0] = 1\ncuda.syncthreads()\nif t == 1:\n    out[0] = 1",
    ],
)
def test_a_kernel_that_does_as_it_means_to_gets_none(body):
    assert run_of(kernel_of(body), 1, 4).notes == []


def test_float64_is_expected_where_an_argument_is_float64():
    assert simulate(kernel_of("out[0] += a[0]", "out, a"), 1, 1, zeros(1, np.float64), zeros(1)).notes == []


def test_no_note_calls_a_result_right_beside_a_race_on_its_cell():
    run = run_of(kernel_of("out[0] = 0\ncuda.atomic.add(out, 0, a[t])"), 2, 64)
    assert ({finding.kind for finding in run.findings}, run.notes) == ({"race"}, [])


def test_each_kind_is_given_once():
    run = run_of(kernel_of("out[0] = a[0] * 0.1\nout[1] = a[0] * 0.3"), 1, 4)
    assert sorted(note.kind for note in run.notes) == ["float64", "same-value"]
