"""The kernel language: what runs, what numba-cuda refuses, and what the simulator lacks."""

import pytest

from tests.sim.snippets import kernel_of, output_of, run_of
from tests.support import assert_finding, needs_compiler, zeros
from warpwise import simulate

ABOVE = """
from numba import prange
Point = collections.namedtuple("Point", "x y")
SIZES = [1, 2]

class Mode(enum.IntEnum):
    ADD = 1
    SCALE = 2

class Settings:
    size = 4

SETTINGS = Settings()

def plain(x):
    return x

@cuda.jit(device=True)
def scaled(x, by=2):
    return x * by, by
"""

SUPPORTED = [
    ("out[0] = cuda.shfl_down_sync(1, a[2], delta=0) + cuda.shfl_up_sync(1, a[2], delta=0)", 6),
    ("out[0] = cuda.shfl_sync(mask=1, value=a[2], src_lane=0) + cuda.shfl_xor_sync(1, a[1], lane_mask=0)", 5),
    ("out[0] = len('abc') if (n, n) else 0", 3),
    ("for k in range(9, 0, -n):\n    out[0] += k", 15),
    ("for k, (x, y) in enumerate(zip(a, m[1])):\n    out[0] += k * (y - x)", 24),
    ("for k in range(n):\n    if k == 9:\n        break\nelse:\n    out[0] = k", 3),
    ("k = 0\nwhile k < 5:\n    k += 1\n    if k % 2:\n        continue\n    out[0] += k", 6),
    ("x, y = 1, n\nx, y = y, x + y\nout[0] = 10 * x + y", 45),
    ("out[0] = (1 < n <= 4) + (n in (3, 4)) + (n not in range(4))", 3),
    ("out[0] = scaled(n)[0] + scaled(n, by=3)[0]", 20),
    ("out[0] = Point(1, n).y * (Mode.SCALE == 2)", 4),
    ("out[0] = cuda.const.array_like(TABLE)[2] + TABLE[0]", 40),
    ("out[0] = m.shape[1] + m.size + m.ndim + m.strides[0] + len(m)", 37),
    ("out[0] = m.sum() + m[0].mean() + max(a) + sum(m[0])", 154.5),
    ("out[0] = divmod(n, 3)[1] + pow(n, 2) + abs(-n) + operator.mul(n, 2)", 29),
    ("out[0] = math.hypot(3, n) + cuda.libdevice.rsqrtf(a[3]) + np.cos(a[0] - 1)", 6.5),
    ("out[0] = abs(complex(3, n)) + cmath.exp(0j).real", 6),
    ("out[0] = cuda.popc(n - 1) + cuda.ffs(n) + cuda.clz(uint32(n))", 34),
    ("out[0] = cuda.fp16.hadd(np.float16(2048), np.float16(1))", 2048),
    ("out[0] = cuda.float32x2(a[0], a[1]).y", 2),
    ("out[0] = a[0].view(np.int32) >> 23", 127),
    ("out[0] = cuda.const.array_like(a)[n]", 5),
    ("cuda.stcs(out, 0, cuda.ldca(a, n))", 5),
]

REFUSED = [
    ("values = [1, 2]  # here", "cuda.local.array"),
    ("values = {1: 2}  # here", "a dict"),
    ("out[0] = sum(x for x in a)  # here", "`for` loop"),
    ("values = np.zeros(4)  # here", "cannot allocate"),
    ("out[0] = SIZES[n]  # here", "Make it a tuple"),
    ("s = cuda.shared.array(n, float32)  # here", "must be a constant"),
    ("s = cuda.shared.array(cuda.blockDim.x, float32)  # here", "must be a constant"),
    ("s = cuda.shared.array((N, N + 1), float32)  # here", "Do it outside the kernel"),
    ("s = cuda.local.array(a.size, float32)  # here", "must be a constant"),
    ("s = cuda.shared.array(N, float)  # here", "float32"),
    ("out[0] = a[n / 2]  # here", "`//`"),
    ("out[0] = a[math.floor(a[0])]  # here", "must be an integer"),
    ("k = 0\nif n > 9:\n    k = 0.5\nout[0] = a[k]  # here", "float64"),
    ("out[0] = a[0, 0]  # here", "2 indices"),
    ("out[0] = m[0]  # here", "one element at a time"),
    ("out[0] = a(0)  # here", "square brackets"),
    ("out += a  # here", "one element at a time"),
    ("out[:] = a  # here", "Copy an element at a time"),
    ("out[0] = np.sqrt(a[0])  # here", "math.sqrt"),
    ("out[0] = a.max()  # here", "`.max`"),
    ("out[0] = a[0] << 1  # here", "float32"),
    ("out[0] = plain(1)  # here", "@cuda.jit(device=True)"),
    ("out[0] = cuda.threadIdx  # here", "Pick an axis"),
    ("cuda.syncthread()  # here", "syncthreads"),
    ("out[0] = wholee[0]  # here", "`whole`"),
    ("x, y = cuda.grid(1)  # here", "cannot be unpacked"),
    ("v = a if n > 1 else whole  # here\nout[0] = v[0]", "one type"),
    ("cuda.atomic.exch(out, 0, 1)  # here", "int32"),
    ("out[0] = cuda.shfl_sync(FULL, n > 1, 0)  # here", "Convert it"),
    ("out[0] = cuda.syncthreads_count(n > 1)  # here", "int32("),
    ("print(a)  # here", "cannot print"),
    ('print(f"{a[0]}")  # here', "f-string"),
    ("out[0] = np.max(a)  # here", "`for` loop"),
    ("out[0] = any(a)  # here", "`for` loop"),
    ("out[0] = math.gcd(n, 6)  # here", "device function"),
    ("out[0] = math.cbrt(a[0])  # here", "cuda.cbrt"),
    ("import os  # here", "`import`"),
    ("with a:  # here\n    pass", "`with`"),
    ("out[0] = range(n)[1]  # here", "cannot be indexed"),
    ("print(1j)  # here", "cannot print"),
    ("out[0] = float(n > 1)  # here", "float32("),
    ("cuda.syncwarp(mask=FULL)  # here", "called wrongly"),
    ("x = n if n > 1 else None\nif x:  # here\n    out[0] = 1", "`is None`"),
    ("if (i := cuda.grid(1)) < n:  # here\n    out[i] = 1", "`i = cuda.grid(1)` on a line of its own"),
    ("match n, t:  # here\n    case 4, k:\n        out[0] = k", "Use `if`"),
    ("global N\nN = 1  # here", "cannot change it"),
    ("del t  # here", "`del`"),
    ("def f():  # here\n    return k\nk = n\nout[0] = f()", "Move the function down"),
    ("def f(k):  # here\n    return k and f(k - 1)\nout[0] = f(n)", "calls itself"),
    ("def f(*xs):  # here\n    return xs[1]\nout[0] = f(1, 2)", "plain parameters"),
    ("f = lambda x, y: x - y\nout[0] = f(y=1, x=2)  # here", "by position"),
    ("f = lambda x, y: x - y\nout[0] = f(*m.shape)  # here", "Write each argument out"),
    ("f = lambda x, y: x - y\nout[0] = f(1)  # here", "takes 2 arguments"),
    ("f = lambda: 1\nout[0] = f  # here", "missing its `()`"),
    ("@cuda.jit(device=True)\ndef f():  # here\n    return 1\nout[0] = f()", "needs none"),
    ("out[0] = np.clip(a[0], 0, 1)  # here", "min(max("),
    ("out[0] = np.isinf(a[0])  # here", "math.isinf"),
    ("out[0] = np.fmax(a, 0)[0]  # here", "another array for the result"),
    ("out[0] = np.bitwise_and(a[0], 1)  # here", "float32"),
    ("out[0] = np.ndindex(3)[0]  # here", "cannot be indexed"),
    ("out[0] = Settings.size  # here", "is a class"),
    ("out[0] = SETTINGS.size  # here", "named tuple"),
    ("out[0] = m[:, :2].reshape(6)[0]  # here", "contiguous"),
    ("out[0] = a[::1].reshape(8, 8)[0, 0]  # here", "contiguous"),
    ("s = cuda.local.array(Mode.SCALE.value, float32)  # here", "must be a constant"),
    ("x, *rest = m.shape  # here", "Name each item"),
    ("out[0] = next(a)  # here", "`iter`"),
    ("print(Mode.ADD)  # here", "`.value`"),
    ("assert t, n  # here", "only constants"),
    ("out[0] = x  # here\nx = 1", "before it is given a value"),
    ("for k in prange(n):  # here\n    pass", "Use `range`"),
    ("out[0] = a[0].astype(np.int32)  # here", "`.astype`"),
    ("return 1  # here", "Store the result"),
    ("if n > 100:\n    out[0] = a[0.5]  # here", "must be an integer"),
]

UNSUPPORTED = [
    "out[0] = np.digitize(n, a)  # here",
    "out[0] = len('a' if n > 1 else 'bc')  # here",
    "out[0] = 'abc'.find('b')  # here",
]


@pytest.mark.parametrize(("body", "value"), SUPPORTED)
def test_what_is_supported_gives_the_right_value(body, value):
    assert output_of(kernel_of(body, above=ABOVE))[0] == value


@pytest.mark.parametrize(("body", "says"), REFUSED)
def test_what_numba_refuses_is_refused_with_the_way_to_write_it(body, says):
    kernel = kernel_of(body, above=ABOVE)
    assert_finding(run_of(kernel), "compile-error", kernel, says=says)


@pytest.mark.parametrize("body", UNSUPPORTED)
def test_what_the_simulator_lacks_is_unsupported_and_not_called_wrong(body):
    kernel = kernel_of(body)
    assert_finding(run_of(kernel), "unsupported", kernel, says="not a mistake of yours")


@needs_compiler
@pytest.mark.parametrize("body", [body for body, _ in REFUSED])
def test_the_compiler_does_refuse_it(body):
    with pytest.raises(ValueError, match="does not compile"):
        run_of(kernel_of(body, above=ABOVE)).resources()


@needs_compiler
@pytest.mark.parametrize("body", [body for body, _ in SUPPORTED] + UNSUPPORTED)
def test_the_compiler_does_accept_it(body):
    assert run_of(kernel_of(body, above=ABOVE)).resources() is not None


def test_a_branch_that_a_constant_rules_out_is_not_compiled():
    assert output_of(kernel_of("out[0] = a[1]\nif a.ndim == 2:\n    out[0] = a[0, 0]"))[0] == 2


def test_a_kernel_that_is_refused_does_not_start():
    out = zeros(1)
    run = simulate(kernel_of("out[0] = 1\nvalues = [1]", "out"), 1, 1, out)
    assert (run.findings[0].kind, out[0]) == ("compile-error", 0)


@pytest.mark.parametrize(
    "body",
    ["assert t != 5  # here", "if t == 5:\n    raise ValueError('no')  # here", "range(0, 4, t - 5)  # here"],
)
def test_an_exception_in_one_thread_is_an_error(body):
    kernel = kernel_of(body)
    assert_finding(run_of(kernel, 1, 8), "error", kernel, says="in thread 5")
