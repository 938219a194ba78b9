"""Values have numba's types, not Python's or NumPy's."""

import itertools
import re

import numpy as np
import pytest
from numba import cuda, float32, int32

from tests.sim.snippets import kernel_of, output_of, run_of
from tests.support import needs_compiler, zeros
from warpwise import simulate

NUMBERS = {
    "flag": np.True_,
    "u8": np.uint8(200),
    "i32": np.int32(2**31 - 1),
    "u32": np.uint32(2**32 - 1),
    "i64": np.int64(-7),
    "u64": np.uint64(3),
    "f32": np.float32(2**24),
    "f64": np.float64(2.5),
}
PARAMETERS = ", ".join(NUMBERS)
PAIRS = list(itertools.product([*list(NUMBERS)[1:], "2", "0.5"], list(NUMBERS)[1:]))
WHOLE = ("u8", "i32", "u32", "i64", "u64")
EXPRESSIONS = {
    **{sign: [f"{x} {sign} {y}" for x, y in PAIRS] for sign in ("+", "*", "/", "//", "%", "**")},
    **{sign: [f"{x} {sign} {y}" for x in WHOLE for y in (*WHOLE, "2")] for sign in ("&", "<<", ">>")},
    "min": [f"min({x}, {y})" for x, y in PAIRS],
    "if": [f"({x} if flag else {y})" for x, y in PAIRS],
    "functions": [
        f"{function}({x})"
        for function in ("-", "abs", "int", "float", "round", "math.floor", "math.sqrt")
        for x in list(NUMBERS)[1:]
    ],
    "cuda": [
        *("t", "t + t", "cuda.blockDim.x", "cuda.grid(1)", "cuda.gridsize(1)", "cuda.laneid"),
        *("cuda.ballot_sync(FULL, flag)", "cuda.any_sync(FULL, flag)", "cuda.activemask()"),
        *("cuda.shfl_sync(FULL, f32, 0)", "cuda.popc(u32)", "cuda.ffs(i64)", "cuda.syncthreads_count(t)"),
    ],
}


def simulated_type(expression):
    """Indexing a number is refused, in words that name its type."""
    run = simulate(kernel_of(f"x = {expression}\nx[0]", PARAMETERS), 1, 1, *NUMBERS.values())
    return re.match(r"`x` is an? (\w+),", run.findings[0].message)[1]


@needs_compiler
@pytest.mark.parametrize("family", EXPRESSIONS)
def test_types_are_those_that_the_compiler_infers(family):
    from numba.cuda import types
    from numba.cuda.typing.typeof import typeof

    expressions = EXPRESSIONS[family]
    lines = [f"x{k} = {each}" for k, each in enumerate(expressions)]
    lines.append("return " + ", ".join(f"x{k}" for k in range(len(expressions))))
    function = kernel_of("\n".join(lines), PARAMETERS).py_func
    _, inferred = cuda.compile_ptx(function, tuple(map(typeof, NUMBERS.values())), device=True, cc=(9, 0))
    expected = {each: str(types.unliteral(kind)) for each, kind in zip(expressions, inferred, strict=True)}
    assert {each: simulated_type(each) for each in expressions} == expected


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("i32 + 1", 2**31),
        ("i32 + i32", 2**32 - 2),
        ("u32 + 1", 2**32),
        ("u8 + u8", 400),
        ("int32(i32 + 1)", -(2**31)),
        ("uint32(i64)", 2**32 - 7),
        ("(i32 + 1) * (i32 + 1) * 4", 0),
        ("f32 + float32(1)", 2**24),
        ("f32 + 1.0", 2**24 + 1),
        ("f32 + int32(1)", 2**24 + 1),
        ("i64 / 2", -3.5),
        ("i64 // 2", -4),
        ("i64 % 4", 1),
        ("i64 >> 1", -4),
        ("int(-f64)", -2),
        ("round(f64)", 2),
        ("flag + flag", 2),
    ],
)
def test_arithmetic_widens_wraps_and_rounds_as_numba_does(expression, value):
    out = zeros(1, np.float64)
    run = simulate(kernel_of(f"out[0] = {expression}", f"out, {PARAMETERS}"), 1, 1, out, *NUMBERS.values())
    assert (run.findings, out[0]) == ([], value)


def test_a_store_converts_to_the_type_of_the_array():
    small, whole = zeros(1, np.uint8), zeros(1, np.int32)
    simulate(kernel_of("small[0] = 300\nwhole[0] = -2.9", "small, whole"), 1, 1, small, whole)
    assert (small[0], whole[0]) == (44, -2)


def test_a_branch_that_is_not_taken_still_widens_a_variable():
    @cuda.jit
    def kernel(out, big, never):
        v = big
        if never:
            v = 0.5
        out[0] = v + float32(1)

    out = zeros(1, np.float64)
    simulate(kernel, 1, 1, out, np.float32(2**24), False)
    assert out[0] == 2**24 + 1


def test_a_later_line_of_a_loop_widens_the_first_iteration():
    @cuda.jit
    def kernel(out, big):
        v = big
        for k in range(2):
            out[k] = v + float32(1)
            v = v * 0.5

    out = zeros(2, np.float64)
    simulate(kernel, 1, 1, out, np.float32(2**24))
    assert out.tolist() == [2**24 + 1, 2**23 + 1]


def test_widening_passes_from_one_variable_to_the_next_round_a_loop():
    @cuda.jit
    def kernel(out, big):
        u = v = w = big
        for k in range(1):
            out[k] = u + float32(1)
            u = v
            v = w
            w = w * 0.5

    out = zeros(1, np.float64)
    simulate(kernel, 1, 1, out, np.float32(2**24))
    assert out[0] == 2**24 + 1


def test_a_name_that_is_used_again_does_not_widen_its_earlier_value():
    @cuda.jit
    def kernel(out, big):
        v = big
        out[0] = v + float32(1)
        v = 0.5
        out[1] = v

    out = zeros(2, np.float64)
    simulate(kernel, 1, 1, out, np.float32(2**24))
    assert out.tolist() == [2**24, 0.5]


def test_the_returns_of_a_device_function_share_one_type():
    @cuda.jit(device=True)
    def positive_part(x):
        if x > 0:
            return x
        return int32(0)

    @cuda.jit
    def kernel(out, big):
        out[0] = positive_part(big) + float32(1)

    out = zeros(1, np.float64)
    simulate(kernel, 1, 1, out, np.float32(2**24))
    assert out[0] == 2**24 + 1


@pytest.mark.parametrize(("start", "total"), [("float32(0)", 2**24), ("0", 2**24 + 4), ("0.0", 2**24 + 4)])
def test_the_start_of_a_sum_decides_its_precision(start, total):
    body = f"""
        total = {start}
        total += float32(2**24)
        for _ in range(n):
            total += a[0]
        out[0] = total
    """
    assert output_of(kernel_of(body))[0] == total


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("max(zip(a[:3], a[4:7]))[1]", 7),
        ("operator.add((1,), (2,))[1]", 2),
        ("operator.lt((1, 2), (1, 3))", 1),
        ("bool((1,)) + bool(tuple()) + bool(None)", 1),
        ("(None if whole[0] else True) is True", 0),  # numba compares the types first
    ],
)
def test_built_ins_take_tuples_and_none(expression, value):
    assert output_of(kernel_of(f"x = {expression}\nout[0] = x"))[0] == value


def test_a_ufunc_does_not_put_floats_into_integers():
    (finding,) = run_of(kernel_of("np.sin(a, whole)")).findings
    assert (finding.kind, "cannot go into a 1D array of int32" in finding.message) == ("compile-error", True)


def test_a_ufunc_takes_whole_rows_if_it_has_an_array_for_the_result():
    a, out = np.linspace(-3, 3, 20).reshape(4, 5), np.full((4, 5), np.nan)
    run = simulate(kernel_of("np.maximum(a[t], 0.0, out[t])", "out, a"), 1, 4, out, a)
    assert (run.findings, out.tolist()) == ([], a.clip(0).tolist())


def test_numpys_isnan_takes_one_number_of_a_tile():
    body = """
        for row, column in np.ndindex(2, 3):
            if not np.isnan(tiles[t, row, column]):
                out[t] += tiles[t, row, column]
    """
    tiles, out = np.arange(24.0).reshape(4, 2, 3), np.zeros(4)
    tiles[::2, 1, 1] = np.nan
    run = simulate(kernel_of(body, "out, tiles"), 1, 4, out, tiles)
    assert (run.findings, out.tolist()) == ([], np.nansum(tiles, axis=(1, 2)).tolist())
