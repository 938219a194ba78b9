"""Device functions with signatures, those that call themselves, overloads, and a library's kernels."""

import numpy as np
import pytest
from numba import cuda

from tests.sim.snippets import kernel_of, output_of, run_of
from tests.support import assert_finding, needs_compiler, zeros
from warpwise import simulate, simulated
from warpwise.sim.frontend.kernel import result_type
from warpwise.source.function import capture_plain


@pytest.fixture
def card():
    """A signature makes numba ask which card it is compiling for."""
    pytest.importorskip("numba_cuda")
    with simulated() as device:
        yield device


@cuda.jit(device=True)
def factorial(k):
    return 1 if k < 2 else k * factorial(k - 1)  # here


@cuda.jit(device=True)
def endless(k):
    return endless(k)


@cuda.jit(device=True)
def is_even(k):
    return k == 0 or is_odd(k - 1)


@cuda.jit(device=True)
def is_odd(k):
    return k != 0 and is_even(k - 1)  # here


@cuda.jit(device=True)
def row_of(matrix, k):
    return matrix[k]  # here


def calling(call):
    return kernel_of(f"out[t] = {call}", above=f"from {__name__} import endless, factorial, is_even, row_of")


def test_a_call_runs_the_signature_that_fits_its_arguments(card):
    above = '@cuda.jit(["int64(int64)", "float64(float64)"], device=True)\ndef halved(x):\n    return x / 2'
    assert output_of(kernel_of("out[0], out[1] = halved(n + 1), halved(a[4])", above=above))[:2] == [2, 2.5]


@pytest.mark.parametrize(
    ("signature", "argument", "says"),
    [
        ("float64(float64)", "1j", "a complex128"),
        ("float32(float32[:])", "whole", "array of int32"),
        ("float32(float32[:])", "m", "2D"),
        ("float32(float32[::1])", "a[::2]", "not contiguous"),
    ],
)
def test_a_call_that_no_signature_fits_is_refused(card, signature, argument, says):
    above = f"@cuda.jit({signature!r}, device=True)\ndef one(x):\n    return 1"
    kernel = kernel_of(f"out[0] = one({argument})  # here", above=above)
    assert_finding(run_of(kernel), "compile-error", kernel, says=says)


@pytest.mark.parametrize(
    ("function", "given", "result"),
    [(lambda x, y: x + y, "ff", "f"), (lambda x, y: x + y, "ii", "q"), (lambda x, y: x < y, "fi", "?")],
)
def test_the_type_of_a_result_is_inferred_from_those_of_the_arguments(function, given, result):
    assert result_type(capture_plain(function), list(map(np.dtype, given))) == np.dtype(result)


def test_each_thread_recurs_as_deeply_as_it_needs():
    assert output_of(calling("factorial(t + 0)"), 1, 6)[:6] == [1, 1, 2, 6, 24, 120]


def test_recursion_that_is_too_deep_is_unsupported():
    assert_finding(run_of(calling("factorial(n + 100)")), "unsupported", factorial, says="64 nested calls")


@needs_compiler
def test_a_function_that_calls_itself_is_compiled_for_a_card_too():
    assert run_of(calling("factorial(n)")).resources() is not None


REFUSED = [
    ("factorial(t)", factorial, "an int32, and is now an int64"),
    ("factorial(5)", factorial, "the constant 5"),
    ("is_even(n)", is_odd, "call each other"),
    ("row_of(m, 1)[0]", row_of, "one of its parameters"),
]


@pytest.mark.parametrize(("call", "at_fault", "says"), REFUSED)
def test_a_function_that_numba_cannot_compile_is_refused(call, at_fault, says):
    assert_finding(run_of(calling(call)), "compile-error", at_fault, says=says)


def test_a_function_that_always_calls_itself_is_refused():
    (finding,) = run_of(calling("endless(n)")).findings
    assert finding.kind == "compile-error" and "never returns" in finding.message


@needs_compiler
@pytest.mark.parametrize("call", [*(call for call, _, _ in REFUSED), "endless(n)"])
def test_the_compiler_does_refuse_it(call):
    with pytest.raises(ValueError, match="does not compile"):
        run_of(calling(call)).resources()


OVERLOADS = """
from numba import types
from numba.extending import overload

def of_floats(x): pass

@overload(of_floats)
def _(x):
    if isinstance(x, types.Float):
        return lambda x: x + 1

@overload(of_floats, target="cpu")
def _(x):
    return lambda x: x + 100
"""


def test_an_overload_serves_only_the_types_and_the_target_that_it_is_for():
    assert output_of(kernel_of("out[0] = of_floats(a[1])", above=OVERLOADS))[0] == 3
    kernel = kernel_of("out[0] = of_floats(n)  # here", above=OVERLOADS)
    assert_finding(run_of(kernel), "compile-error", kernel, says="cannot be called with an int64")


@pytest.mark.parametrize("module", ["numba.examples", "warpwise.examples", "numba.cuda.tests.examples"])
def test_shared_arrays_and_calls_are_kept_apart_whatever_the_module_is_called(module):
    body = """
        low = cuda.shared.array(32, float32)
        high = cuda.shared.array(32, float32)
        low[t], high[t] = twice(t), twice(t + 50)
        out[t] = high[t] - low[t]
    """
    above = f"__name__ = {module!r}\ntwice = cuda.jit(device=True)(lambda x: 2 * x)"
    assert output_of(kernel_of(body, above=above), 1, 32)[:32] == [100] * 32


def test_a_fault_in_a_function_that_a_librarys_kernel_calls_is_reported_at_its_own_line():
    @cuda.jit(device=True)
    def past_the_end(a):
        return a[len(a)]  # here

    kernel = kernel_of("out[0] = combine(out)", "out", "__name__ = 'numba.examples'")
    kernel.py_func.__globals__["combine"] = past_the_end
    assert_finding(simulate(kernel, 1, 1, zeros(1)), "out-of-bounds", past_the_end)
