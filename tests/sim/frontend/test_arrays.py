"""Records, constant memory, iterators and the heap. `tests/hardware/structures.py` has what they give."""

from unittest import mock

import numpy as np
import pytest
from numba import cuda

from tests.sim.snippets import arguments, kernel_of, output_of, run_of
from tests.support import assert_finding, marked_lines, needs_compiler, zeros
from warpwise import simulate

PACKED = np.dtype([("count", "i4"), ("flag", "u1"), ("weight", "f4")])


@pytest.fixture
def heap():
    pytest.importorskip("numba_cuda")
    with mock.patch.object(cuda.config, "CUDA_ENABLE_NRT", True, create=True):
        yield


def test_one_record_is_an_argument_whose_changes_come_back():
    table, out = np.array([(10, 3), (20, 5)], [("start", "f4"), ("launches", "i4")]), zeros(4)
    kernel = kernel_of("out[t] = record.start + t\nif t == 0:\n    record.launches += 1", "out, record")
    assert simulate(kernel, 1, 4, out, table[1]).findings == []
    assert (out.tolist(), table["launches"].tolist()) == ([20, 21, 22, 23], [3, 6])


def test_a_misaligned_field_of_one_record_is_refused():
    kernel = kernel_of("x[0].weight = 1  # here", "x")
    assert_finding(simulate(kernel, 1, 1, np.zeros(2, PACKED)), "compile-error", kernel, says="`align=True`")


def test_packed_records_race_only_where_they_share_bytes():
    assert simulate(kernel_of("x[t].count = t", "x"), 1, 8, np.zeros(8, PACKED)).findings == []
    kernel = kernel_of("x[t // 2].count = t  # here", "x")
    assert_finding(simulate(kernel, 1, 8, np.zeros(8, PACKED)), "race", kernel)


def test_an_atomic_converts_each_item_of_its_index_to_an_integer():
    out, a, m, whole, n = arguments()
    kernel = kernel_of("cuda.atomic.add(m, (math.floor(a[t] / 2), a[t] - 0.5), 100)")
    assert simulate(kernel, 1, 4, out, a, m, whole, n).findings == []
    assert np.argwhere(m > 100).tolist() == [[0, 0], [1, 1], [1, 2], [2, 3]]


def with_a_table(elements):
    return run_of(kernel_of("out[t] = LARGE[whole[t]]", above=f"LARGE = np.arange({elements}.0)"))


def test_constant_arrays_may_take_64_kb():
    assert with_a_table(8192).findings == []
    (finding,) = with_a_table(8193).findings
    assert finding.kind == "compile-error" and "Pass `LARGE` as an argument" in finding.message


@needs_compiler
def test_the_compiler_has_the_same_limit():
    assert with_a_table(8192).resources() is not None
    with pytest.raises(ValueError, match="does not compile"):
        with_a_table(8193).resources()


def test_isnan_picks_out_the_numbers_of_a_tile():
    body = """
        m[0, 1] = math.nan
        for i, j in np.ndindex(2, 3):
            if not np.isnan(m[i, j]):
                out[0] += m[i, j]
    """
    assert output_of(kernel_of(body))[0] == 22


@pytest.mark.parametrize(
    ("body", "kind", "says"),
    [
        ("out[0] = m.flat[-1]  # here", "out-of-bounds", "m.flat"),
        ("x, y = a[:n]  # here", "error", "of length 4"),
        ("out[:n] = 1, 2  # here", "error", "a slice of 4"),
        ("out[0] = next(iter(a[:t]))  # here", "error", "no more items"),
        ("out[0] = a[:t].argmax()  # here", "error", "empty"),
        ("x = a if n > 9 else None\nout[0] = x[0]  # here", "uninitialized-read", "None"),
        ("out[0] = m.T.reshape(12)[0]  # here", "unsupported", "row-major"),
    ],
)
def test_what_would_go_wrong_in_silence_on_a_card_is_a_finding(body, kind, says):
    kernel = kernel_of(body)
    (finding,) = run_of(kernel).findings
    assert finding.kind == kind and says in finding.message
    assert marked_lines(kernel)[0] in finding.lines


def test_an_iterators_length_is_taken_before_the_rest_of_the_line_uses_it_up():
    assert output_of(kernel_of("items = m.flat\nout[0] = len(items) + 100 * max(items)"))[0] == 1212


def test_a_new_array_is_undefined_until_it_is_written(heap):
    kernel = kernel_of("x = np.empty(2)\nx[0] = 1\nout[0] = x[1]")
    assert [finding.kind for finding in run_of(kernel).findings] == ["uninitialized-read"]


def test_a_line_may_make_a_new_array_again_only_once_its_last_one_is_dropped(heap):
    assert (
        output_of(kernel_of("for k in range(3):\n    x = np.ones(2)\n    x[0] += k\n    out[0] += x[0]"))[0]
        == 6
    )
    kernel = kernel_of("""
        old = np.zeros(2)
        for k in range(3):
            new = np.zeros(2)  # here
            new[0] = old[0] + 1
            old = new
    """)
    assert_finding(run_of(kernel), "unsupported", kernel, says="still in use")
