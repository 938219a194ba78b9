"""Functions, arrays, records, strings and exceptions. On a GPU, this records what the card makes of them:

PYTHONPATH=checker python -m tests.hardware.structures tests/data/card

Each is the body of a kernel that eight threads run. It leaves its result in `r`.
"""

import contextlib
import json
import multiprocessing
import re
import sys
import textwrap
from pathlib import Path
from unittest import mock

import numpy as np
from numba import cuda

from tests.sim.snippets import kernel_of
from tests.support import counting
from warpwise.gpu.machine import require_card

THREADS = 8
PARAMETERS = "out, a, m, f, cube, whole, n, z, gaps, rows, single, records, packed, words, raw"
PAIR = np.dtype([("u", "f4"), ("v", "i4")], align=True)
RECORD = np.dtype(
    [("x", "f8"), ("w", "f4", (2, 3)), ("one", PAIR), ("two", PAIR, 2), ("size", "i2")], align=True
)


def arguments():
    """`f` is `m` by columns, `gaps` has NaNs, `rows` has zeros for each thread, and `single` no axes."""
    records = np.zeros(THREADS, RECORD)
    records["x"], records["w"], records["size"] = counting(8) / 2, counting((8, 2, 3)), 77
    records["one"]["u"], records["two"]["v"] = counting(8) * 3, counting((8, 2))
    packed = np.zeros(THREADS, [("p", "i4"), ("q", "u1"), ("s", "f4")])
    packed["p"], packed["q"], packed["s"] = counting(8) * -1000, counting(8), counting(8) / 4
    words = np.array(["a", "bc", "hello", "", "x", "bc", "é", "zz"])
    m, gaps = counting((3, 4)), np.array([3, np.nan, -1, 7, np.nan, 2, 7, -1])
    numbers = (
        counting(64),
        m,
        np.asfortranarray(m),
        counting((2, 3, 4), np.int16),
        counting(64, np.int32) * 7 % 11,
    )
    others = 4, counting(8) * (1 + 2j) - 3, gaps, np.zeros((THREADS, 6)), np.array(2)
    return np.full(THREADS, -99.0), *numbers, *others, records, packed, words, np.char.encode(words)


ABOVE = """
__name__ = None  # numba compiles recursion only in a module that it can import, or in none
from numba import types
from numba.cuda import literal_unroll
from numba.cuda.extending import overload, overload_attribute, overload_method
from numba.cuda.np.unsafe.ndarray import to_fixed_tuple
device = cuda.jit(device=True)
PAIR = np.dtype([("u", "f4"), ("v", "i4")], align=True)
BY_COLUMNS = np.asfortranarray(np.arange(12.0).reshape(3, 4))
BACKWARDS = BY_COLUMNS[::-1, ::2]
ARRAYS = TABLE, BY_COLUMNS
WORD = "hello"

@device
def digest(array):  # it depends on the shape, and on the order of the elements
    total = 0.0
    for k, x in enumerate(array.flat):
        total += (k + 1) ** 2 * x
    for extent in array.shape:
        total = 3 * total + extent
    return total

@device
def apply(function, *arguments):
    return function(*arguments)
"""

RECURSION = {
    "one call": """
        def f(k):
            return 1 if k < 2 else k * f(k - 1)
        r = f(t + 0)""",
    "two calls in a line": """
        def f(k):
            if k < 2:
                return k
            return f(k - 1) + f(k - 2)
        r = f(t + 3)""",
    "parameters that swap": """
        def f(x, y, k):
            return x[1] if k == 0 else 2 * f(y, x, k - 1) + x[0]
        r = f(a, m[1], t + 0)""",
    "a shrinking view": """
        def f(x):
            if len(x) == 0:
                return 0.0
            return x[0] + 2 * f(x[1:])
        r = f(a[:t])""",
    "a result that widens": """
        def f(k):
            if k > 0:
                return f(k - 1) / 3
            return 1
        r = f(t + 0)""",
    "a result that stays float32": """
        def f(x, low, high):
            if high - low == 1:
                return x[low] / x[6]
            middle = (low + high) // 2
            return f(x, low, middle) + f(x, middle, high)
        r = f(a, n - 4, t + 1)""",
    "a tuple as the result": """
        def f(k):
            if k == 0:
                return 0, 1
            x, y = f(k - 1)
            return y, x + y
        r = f(t + 0)[1]""",
    "calls in loops": """
        def f(k):
            total, j = 1, k % 2
            while j < k:
                for i in range(2):
                    total += f(j) + i
                j += 2
            return total
        r = f(t + 0)""",
    "a barrier and no result": """
        def f(s, k):
            if k > 0:
                if cuda.threadIdx.x < k:
                    s[cuda.threadIdx.x] += s[cuda.threadIdx.x + k]
                cuda.syncthreads()
                f(s, k // 2)
        s = cuda.shared.array(8, int64)
        s[t] = t * t
        cuda.syncthreads()
        f(s, n)
        r = s[t]""",
}

DECORATED = {
    "a signature makes a recursive call's types agree": """
        @cuda.jit("int64(int64)", device=True)
        def g(k):
            return 1 if k < 2 else k * g(k - 1)
        r = g(5) + g(t)""",
    "the signature that fits best is picked": """
        @cuda.jit(["int64(int64)", "float32(float32)", "float64(float64)"], device=True)
        def g(x):
            return x / 3
        r = g(t) + 10 * g(a[t]) + 100 * g(uint64(t)) + 1000 * g(uint8(t))""",
    "an array picks a signature by its layout": """
        @cuda.jit(["int32(float32[:])", "float64(float32[::1])"], device=True)
        def g(x):
            return x[1] / 4
        r = g(a[t:]) + 100 * g(a[t::2])""",
    "a signature converts a tuple": """
        @cuda.jit("UniTuple(int32, 2)(float64)", device=True)
        def g(x):
            return x, 2 * x
        r = g(t + 0.75)[1]""",
    "an inlined function ignores its signature": """
        @cuda.jit("int32(int32)", device=True, inline="always")
        def g(x):
            return 1.5 * x
        r = g(t + 0.75)""",
    "an inlined function has a shared array for each call": """
        @cuda.jit(device=True, inline="always")
        def g():
            return cuda.shared.array(8, int64)
        x, y = g(), g()
        x[t], y[t] = 1, 2
        r = x[t]""",
    "an array that may be None": """
        @device
        def g(x, k):
            if k > 3:
                return x
            return None
        x = g(a, t)
        r = -1 if x is None else x[t]""",
    "an overload goes by types": """
        def g(x, by=2): pass
        @overload(g)
        def _(x, by=2):
            if isinstance(x, types.Array):
                return lambda x, by=2: x[1] * by
            bits = x.bitwidth
            return lambda x, by=2: x * by + bits
        r = g(t) + 100 * g(a, by=3) + 1000 * g(n, 5)""",
    "an overload sees a literal if it asks to": """
        def g(x): pass
        @overload(g, prefer_literal=True)
        def _(x):
            seen = x.literal_value if isinstance(x, types.Literal) else -1
            return lambda x: seen
        r = g(7) + 10 * g(t) + 100 * g(N)""",
    "an overload sees the layout of a view": """
        def g(x): pass
        @overload(g)
        def _(x):
            layout = "CFA".index(x.layout)
            return lambda x: layout
        r = 0
        for k in (g(m[1]), g(m[1:]), g(m[:, 1]), g(m[:, :]), g(m[1, 1:]), g(m[::2]), g(m.T)):
            r = 3 * r + k
        for k in (g(f), g(f[1]), g(f[:, 1]), g(f[:, 1:]), g(f[..., 1:]), g(f.T), g(a if t else a[::2])):
            r = 3 * r + k""",
    "an overloaded method and attribute": """
        @overload_method(types.Array, "counted_back")
        def _(array, k=1):
            return lambda array, k=1: array[len(array) - k]
        @overload_attribute(types.Array, "middle")
        def _(array):
            return lambda array: array[len(array) // 2]
        r = a.counted_back() + 100 * a.counted_back(t + 1) + a.middle / 64""",
}

STATEMENTS = {
    "an escaping function takes stars and defaults": """
        def h(x, y=2, w=3):
            return x + 10 * y + 100 * w
        def first(*xs):
            return xs[0] + len(xs)
        r = apply(h, t, 5) + 1000 * apply(first, t, 2)""",
    "a variable that holds a constant prunes a branch": """
        r = 1
        rank = a.ndim
        if rank == 2:
            r = a[0, 0]
        if t and N == 2:
            r = a[0, 0]
        while N == 2:
            r = a[0, 0]""",
    "a variable that only another path assigns": """
        if t < 100:
            x = t / 2
        else:
            x += 1
        r = x""",
    "literal_unroll gives each item its own type": """
        r = 0
        for x in literal_unroll((t, a[t] / a[2], 2.5)):
            if x == 2:
                continue
            if x == 5:
                break
            r += x * x""",
    "literal_unroll over arrays": """
        r = 0
        for x in literal_unroll(ARRAYS):
            r = 10 * r + x.sum() + x.ndim""",
    "an iterator goes on from where it was": """
        items = iter(a[: t + 2])
        r = next(items) + 10 * next(items)
        for x in items:
            r += 100 * x""",
    "a flat iterator is used up, and can still be indexed": """
        items, r = f.flat, 0
        for j in range(2):
            for x in items:
                r += x
        r += 100 * items[t]""",
    "a zip is used up": """
        pairs, r = zip(a, m[1]), 0
        for j in range(3):
            for x, y in pairs:
                r = 10 * r + x
                if j == 0:
                    break""",
    "nditer goes by columns in a column-major array": """
        r = 0
        for x in np.nditer(f):
            r = 2 * r + x.item()
        for x, y in np.nditer((m, a[:4])):
            r = 2 * r + x[()] * y[()]""",
    "unpacking a slice and a range": """
        x, y = a[t : t + 2]
        low, high = range(t, t + 2)
        r = x * y + high""",
    "an atomic takes floats as indices": """
        cuda.atomic.add(rows, (t + 0.5, 2.75), 3)
        r = digest(rows[t])""",
    "the parts of a complex array are views": """
        z.real[t] = 5
        z.imag[t] += 1
        r = z[t].real * z[t].imag""",
    "a complex shared array after an odd number of floats": """
        odd, s = cuda.shared.array(9, float32), cuda.shared.array(8, np.complex64)
        odd[t], s[t] = 1, t + 2j
        r = odd[t] + s[t].real * s[t].imag""",
    "a local array with no axes": """
        x = cuda.local.array((), float32)
        x[()] = t / 3
        r = x[()]""",
    "a nested record is copied whole": """
        s = cuda.shared.array(8, records.dtype)
        s[t] = records[t]
        cuda.syncthreads()
        r = s[7 - t].w[1, 1] + 100 * s[7 - t].two[1].v""",
    "a record is a reference": """
        two = records[t].two
        two[0], two[1] = two[1], two[0]
        records[t].one = two[1]
        r = two[0].v + 100 * records[t].one.v""",
    "a field by its position, and a slice of records": """
        records[t][0] = 9
        records[t].two[:] = records[t].one
        r = records[t][0] + records[t].two[1].u""",
    "a packed record": """
        packed[t].p += 70000
        packed["s"][t] *= 3
        r = packed[t].p + packed.q[t] + packed["s"][t]""",
    "a string is cut to fit, or padded": """
        before = words[t]
        if t % 2:
            words[t] = "abcdefg"
        else:
            words[t] = "é€"
        raw[t] = b"q"
        codes = words[t : t + 1].view(np.uint32)
        r = len(before) + 10 * len(words[t]) + 100 * len(raw[t]) + 1000 * (codes[1] + codes[4])""",
}

EXPRESSIONS = [
    "digest(m[None, ...]) + digest(cube[1, ..., None, 1:])",
    "digest(m.reshape(n - 5, 2)) + digest(m[1:].reshape(-2, 4))",
    "np.searchsorted(gaps[2:5], gaps[t]) + 10 * np.searchsorted(gaps[2:5], gaps[t], side='right')",
    "digest(BY_COLUMNS) + digest(BACKWARDS) + 1e6 * BY_COLUMNS.strides[0] + 1e8 * BACKWARDS.strides[0]",
    "a[single] + m[1, single] + single.sum() + single.mean()",
    "(a is a) + 2 * (a is m) + 4 * (m.T.T is m) + 8 * (a[t:] is a[3:]) + 16 * (a is not a[::2])",
    "(t == None) + 2 * (a != None) + 4 * hasattr(a, 'shape') + 8 * hasattr(t, 'shape')",
    "a[t:].ctypes.data - a.ctypes.data + cuda.local.array(3, uint8, alignment=64).ctypes.data % 64",
    "slice(1, t).stop + 10 * slice(1, t, 2).step + 100 * to_fixed_tuple(whole, 3)[t % 3]",
    "np.nanmean(gaps) + np.nanvar(gaps) + np.nanstd(a[:7]) + np.nanprod(gaps) + np.nanprod(whole[:4])",
    "np.trace(m, t - 3) + np.average(a[: t + 1]) + np.count_nonzero(t) + z.var()",
    "records.size + records[t].size + records['size'][t] + records.one.u[t] + digest(records[t].w)",
    "len(words[t]) + 10 * len(raw[t]) + 100 * raw[2][1] + ord('a')",
    "(words[t] == 'bc') + 2 * (words[t] < WORD) + 4 * (raw[t] != raw[1]) + 8 * ('ell' in WORD)",
]

WITH_A_HEAP = {
    "extremes": "r = m.max() + 100 * np.min(whole[: t + 1]) + np.ptp(a) / 64",
    "extremes with NaN": "r = gaps[t:].max() if t % 2 else np.nanmin(gaps[t:]) + np.nanmax(gaps[1:])",
    "new arrays": """
        x = np.zeros((2, 3), np.int16)
        x[1] = np.arange(3)
        r = digest(x) + digest(np.full(2, t / 2)) + digest(np.ones_like(f)) + np.empty_like(f).strides[0]""",
    "copies": """
        x = f.copy()
        x[0, 1] = t
        r = digest(x) + x.strides[0] + digest(f.ravel()) + digest(gaps[5:].astype(np.uint8).flatten()[:2])""",
}

RAISING = {
    "raise with a message": "if cuda.grid(1) == 13 and cuda.threadIdx.y:\n    raise KeyError('no', 2)",
    "raise a class": "if cuda.grid(2) == (3, 0):\n    raise ValueError",
    "assert with a message": "assert cuda.grid(2) != (9, 1), 'not ' + 'nine'",
    "assert": "assert cuda.grid(2) != (9, 1)",
    "an inner function": "def h():\n    raise ValueError('inner')\nif cuda.grid(2) == (1, 1):\n    h()",
    "a tuple's index": "out[0:0] = m.shape[2 * (cuda.grid(2) == (5, 1))]",
    "a slice's step": "x = a[:: int64(cuda.grid(2) != (5, 1))]",
    "a range's step": "for k in range(0, 2, int64(cuda.grid(2) != (5, 1))):\n    pass",
    "unpacking": "x, y = a[: 2 + (cuda.grid(2) == (5, 1))]",
}
"""Under `debug=True`, in two blocks of 8 by 2 threads, of which one raises."""

ENDING = {
    "a failed assert": "out[t] = 1\nassert t != 3\nr = 2",
    "a raise": "out[t] = 1\nif t == 3:\n    raise ValueError\nr = 2",
}
"""Without `debug=True`."""


def _apart(text):
    """The definitions go above the kernel, and the rest into it."""
    lines = textwrap.dedent(text).strip().splitlines()
    last = max(k for k, line in enumerate(lines) if line.startswith("def "))
    end = next(k for k, line in enumerate(lines) if k > last and not line.startswith(" "))
    return "\n".join(lines[:end]), "\n".join(lines[end:])


def _recursive(text):
    definition, body = _apart(re.sub(r"\bf\(", "recur(", text))
    return f"@device\n{definition}", body


CASES = {f"recursion with {name}": _recursive(text) for name, text in RECURSION.items()}
CASES |= {name: _apart(text) for name, text in DECORATED.items()}
CASES |= {
    name: ("", textwrap.dedent(text).strip()) for name, text in (STATEMENTS | WITH_A_HEAP | ENDING).items()
}
CASES |= {expression: ("", f"r = {expression}") for expression in EXPRESSIONS}


def kernel(name):
    if name in RAISING:
        return kernel_of(RAISING[name], PARAMETERS, ABOVE, "debug=True, opt=False")
    above, body = CASES[name]
    return kernel_of(f"{body}\nout[t] = r", PARAMETERS, f"{ABOVE}\n{above}")


def heap_for(name):
    if name not in WITH_A_HEAP:
        return contextlib.nullcontext()
    return mock.patch.object(cuda.config, "CUDA_ENABLE_NRT", True, create=True)


def launch_shape(name):
    return (2, (8, 2)) if name in RAISING else (1, THREADS)


def in_words(exception):
    """Without the file, whose folder is where the test happens to run."""
    first, *others = exception.args
    return [type(exception).__name__, re.sub(r"file .*>", "file F", first), *others]


def outcome(name):
    given = arguments()
    try:
        with heap_for(name):
            kernel(name)[launch_shape(name)](*given)
    except Exception as error:
        return in_words(error) if name in RAISING else f"{type(error).__name__}: {error}"
    return given[0].tolist()


if __name__ == "__main__":
    print(require_card())
    names = [*CASES, *RAISING]
    with multiprocessing.get_context("spawn").Pool() as pool:
        results = pool.map(outcome, names, chunksize=1)
    lines = (
        f" {json.dumps(name)}: {json.dumps(result)}" for name, result in zip(names, results, strict=True)
    )
    Path(sys.argv[1], "structures.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
