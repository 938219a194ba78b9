"""Every dynamic shared array starts at the same byte."""

import pytest

from tests.sim.snippets import kernel_of, run_of
from tests.support import marked_lines

TWO_ARRAYS = """
    highs = cuda.shared.array(0, float32)
    lows = cuda.shared.array(0, {})[{}:]
    highs[t] = a[t] + 1
    lows[t] = a[t] - 1
    cuda.syncthreads()
    out[cuda.grid(1)] = highs[t] - lows[t]  # here
"""


@pytest.mark.parametrize("dtype", ["float32", "int32"])
def test_two_that_are_taken_for_separate_arrays_get_a_note(dtype):
    kernel = kernel_of(TWO_ARRAYS.format(dtype, 0))
    run = run_of(kernel, 2, 8, shared_bytes=64)
    (note,) = [note for note in run.notes if note.kind == "shared-overlap"]
    assert note.lines == marked_lines(kernel)
    assert "`highs` and `lows` overlap" in note.message


def test_two_that_are_sliced_apart_get_none():
    assert run_of(kernel_of(TWO_ARRAYS.format("float32", 8)), 2, 8, shared_bytes=64).notes == []


def test_the_same_bytes_may_serve_one_array_after_another_or_be_read_as_another_type():
    kernel = kernel_of("""
        floats, bits = cuda.shared.array(0, float32), cuda.shared.array(0, int32)
        floats[t] = a[t]
        whole[t] = bits[t]
        bits[t] = t
        whole[t] += bits[t]
    """)
    run = run_of(kernel, 1, 8, shared_bytes=32)
    assert (run.findings, run.notes) == ([], [])
