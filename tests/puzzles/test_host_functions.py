"""Puzzles whose answer is a host function: any sound design passes, and each kind of slip is named."""

import textwrap

import numpy as np
import pytest

from tests.puzzles.answers import assert_fails, edited, verdict_on
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.host import limits
from warpwise.puzzle import Call
from warpwise.puzzle.host_trial import HostTrial
from warpwise.source import watchdog

HEAD = "import math\nimport numpy as np\nfrom numba import cuda, float32, int32\n"
KERNEL = """
@cuda.jit
def kernel(out, alpha, x, y):
    i = cuda.grid(1)
    if i < x.size:
        out[i] = alpha * x[i] + y[i]

@cuda.jit
def copy(out, a):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i]

def through_the_device(a):
    out = cuda.device_array_like(a)
    copy[a.size // 256 + 1, 256](out, cuda.to_device(a))
    return out.copy_to_host()
"""
ON_THE_DEVICE = """
dx, dy, out = cuda.to_device(x), cuda.to_device(y), cuda.device_array_like(x)
kernel[x.size // 256 + 1, 256](out, np.float32(alpha), dx, dy)
"""
BLOCK_SCAN = """
@cuda.jit
def block_scan(a, sums):
    cache = cuda.shared.array(BLOCK, int32)
    t, i = cuda.threadIdx.x, cuda.grid(1)
    cache[t] = a[i] if i < a.size else 0
    offset = 1
    while offset < BLOCK:
        cuda.syncthreads()
        earlier = cache[t - offset] if t >= offset else 0
        cuda.syncthreads()
        cache[t] += earlier
        offset *= 2
    if i < a.size:
        a[i] = cache[t]
    if t == BLOCK - 1:
        sums[cuda.blockIdx.x] = cache[t]

@cuda.jit
def add_carries(a, sums):
    i = cuda.grid(1)
    if BLOCK <= i < a.size:
        a[i] += sums[i // BLOCK - 1]

@cuda.jit
def serial_scan(a):
    for i in range(1, a.size):
        a[i] += a[i - 1]
"""


def saxpy(*bodies, before=KERNEL):
    body = "\n".join(textwrap.dedent(each).strip() for each in bodies)
    return f"{HEAD}{textwrap.dedent(before)}\ndef saxpy(alpha, x, y):\n{textwrap.indent(body, '    ')}\n"


def two_levels(block, middle):
    return f"""{HEAD}BLOCK = {block}{BLOCK_SCAN}
def device_scan(a):
    blocks = -(-a.size // BLOCK)
    d = cuda.to_device(np.pad(a, (0, blocks * BLOCK - a.size)))
    sums = cuda.to_device(np.zeros(blocks, np.int32))
    block_scan[blocks, BLOCK](d, sums)
    {middle}
    add_carries.forall(d.size)(d, sums)
    return d.copy_to_host()[: a.size]
"""


ONE_BLOCK = "block_scan[1, BLOCK](sums, cuda.device_array(1, np.int32))"
SOUND = {
    "forall, in place on the device": saxpy(
        "d = cuda.to_device(y)",
        "kernel.forall(x.size)(d, alpha, cuda.to_device(x), d)",
        "return d.copy_to_host()",
    ),
    "one upload of both": saxpy(
        """
        both, out = cuda.to_device(np.stack([x, y])), np.empty_like(x)
        kernel[x.size // 64 + 1, 64](both[0], alpha, both[0], both[1])
        both[0].copy_to_host(out)
        return out
        """
    ),
    "hints for the launch's own copies": saxpy(
        """
        out = np.empty_like(x)
        kernel[x.size // 512 + 1, 512](cuda.Out(out), alpha, cuda.In(x), cuda.In(y))
        return out
        """
    ),
    "a signature": saxpy(
        ON_THE_DEVICE,
        "return out.copy_to_host()",
        before=KERNEL.replace("@cuda.jit", '@cuda.jit("void(f4[:], f4, f4[:], f4[:])")', 1),
    ),
    "a ufunc": saxpy(
        "return fused(np.float32(alpha), cuda.to_device(x), cuda.to_device(y)).copy_to_host()",
        before="""
        from numba import vectorize
        @vectorize(["f4(f4, f4, f4)"], target="cuda")
        def fused(alpha, x, y):
            return alpha * x + y
        """,
    ),
    "a kernel made for each call, in a class": saxpy(
        "return Launcher(np.float32(alpha)).run(x, y)",
        before="""
        class Launcher:
            def __init__(self, alpha):
                @cuda.jit
                def kernel(y, x):
                    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
                        y[i] += alpha * x[i]
                self.kernel = kernel

            def run(self, x, y):
                d = cuda.to_device(y)
                self.kernel[x.size // 1024 + 1, 128](d, cuda.to_device(x))
                return d.copy_to_host()
        """,
    ),
}


@pytest.mark.parametrize("design", SOUND)
def test_a_sound_saxpy_passes(design):
    verdict = verdict_on(51, SOUND[design])
    assert verdict.passed, verdict


def test_two_levels_of_the_largest_blocks_pass_with_padding_and_zeros():
    verdict = verdict_on(52, two_levels(1024, ONE_BLOCK))
    assert verdict.passed, verdict


def test_two_levels_of_small_blocks_fail_only_in_a_large_case():
    verdict = assert_fails(52, two_levels(128, ONE_BLOCK), "wrong-result", "add_carries.forall")
    assert verdict.findings[0].cell.index == (128 * 129,) and verdict.case == "20,481 elements"
    assert (
        "launch 2 has only 128 threads, for the 161 elements of the kernel's `a`"
        in verdict.findings[0].message
    )


def test_a_serial_scan_of_the_totals_breaks_the_rule():
    assert_fails(52, two_levels(16, "serial_scan[1, 1](sums)"), "rule", "for i in range(1, a.size)")


@pytest.mark.parametrize(
    "body",
    [
        "return np.float32(alpha) * x + y",
        f"{ON_THE_DEVICE}\nreturn np.float32(alpha) * x + y",
        f"{ON_THE_DEVICE}\nout.copy_to_host()\nreturn np.float32(alpha) * x + y",
        "return through_the_device(np.float32(alpha) * x + y)",
        "return through_the_device(np.float32(alpha) * x) + y",
        f"x, alpha = np.float32(alpha) * x, 1{ON_THE_DEVICE}\nreturn out.copy_to_host()",
        f"if x.size > 10**6:\n    return np.float32(alpha) * x + y{ON_THE_DEVICE}\nreturn out.copy_to_host()",
    ],
    ids=[
        "all",
        "beside a launch",
        "beside a copy too",
        "handed back",
        "the sum",
        "the product",
        "when large",
    ],
)
def test_arithmetic_on_the_host_breaks_a_rule(body):
    verdict = assert_fails(51, saxpy(body), "rule", "def saxpy")
    assert "host" in verdict.findings[0].summary


@pytest.mark.parametrize("tiles", [1, 500])
def test_so_does_a_scan_of_the_totals_on_the_host_even_if_only_of_many(tiles):
    middle = "sums = cuda.to_device(np.cumsum(sums.copy_to_host(), dtype=np.int32))"
    source = edited(
        52, "scan_in_place(sums)", f"if tiles > {tiles}: {middle}\n        else: scan_in_place(sums)"
    )
    assert assert_fails(52, source, "rule", "np.cumsum").findings[0].summary.startswith("the host works")


@pytest.mark.parametrize("result", ["through_the_device(np.sort(keys))", "np.sort(through_the_device(keys))"])
def test_so_does_a_sort_although_it_only_moves_values(result):
    assert_fails(
        53, f"{HEAD}{KERNEL}\ndef radix_sort(keys):\n    return {result}\n", "rule", "def radix_sort"
    )


def test_the_host_may_put_the_edge_of_the_plate_back():
    lines = "out = old.copy_to_host()\n    out[0], out[:, -1] = plate[0], plate[:, -1]\n    return out"
    assert verdict_on(54, edited(54, "return old.copy_to_host()", lines)).passed


def test_the_host_may_read_single_numbers_back():
    source = edited(54, "old, new = new, old", "old, new = new, old\n        assert abs(old[0, 0]) < 1000")
    assert verdict_on(54, source).passed


@pytest.mark.parametrize(
    ("number", "old", "new", "kind", "on", "said"),
    [
        (51, "(x.size + THREADS - 1) // THREADS", "x.size // THREADS", "error", "saxpy_kernel[", "grid"),
        (
            51,
            "(x.size + THREADS - 1) // THREADS",
            "1",
            "wrong-result",
            "saxpy_kernel[",
            "result[256] is never written",
        ),
        (51, "if i < x.size", "if True", "out-of-bounds", "saxpy_kernel[", "x[5]"),
        (51, "x_device, y_device)", "x, y)", "rule", "saxpy_kernel[", "NumPy arguments there and back"),
        (51, "cuda.device_array_like(x)", "cuda.to_device(0 * x)", "rule", "0 * x", "to the device"),
        (
            51,
            "cuda.device_array_like(x)",
            "cuda.device_array(x.size)",
            "wrong-result",
            "def saxpy",
            "float64",
        ),
        (
            51,
            "cuda.device_array_like(x)",
            "cuda.to_device(y)[::-1]",
            "error",
            "copy_to_host",
            "the host raises",
        ),
        (51, "return out.copy_to_host()", "return out", "wrong-result", "def saxpy", "still on the device"),
        (51, "return out.copy_to_host()", "pass", "wrong-result", "def saxpy", "returns nothing"),
        (
            51,
            "out.copy_to_host()",
            "out.copy_to_host(y)",
            "wrong-result",
            "def saxpy",
            "changes its input `y`",
        ),
        (51, "out.copy_to_host()", "out.copy_to_host()[1:]", "wrong-result", "def saxpy", "shape"),
        (51, "out.copy_to_host()", "exit(0)", "error", "exit(0)", "the host raises"),
        (51, "x[i] + y[i]", "x[i] + z[i]", "compile-error", "z[i]", "z"),
        (
            54,
            "rows, columns = plate.shape",
            "(rows, columns), new = plate.shape, old",
            "race",
            "heat_step[",
            "race",
        ),
        (
            54,
            "old.copy_to_host()",
            "new.copy_to_host()",
            "wrong-result",
            "new.copy_to_host",
            "no launch writes",
        ),
        (
            54,
            "old, new = new, old",
            "old = cuda.to_device(new.copy_to_host())",
            "rule",
            "new.copy",
            "to the host",
        ),
        (
            54,
            "tile[y, x + 1] + tile[y + 2, x + 1]",
            "old[row - 1, col] + old[row + 1, col]",
            "rule",
            "old[row",
            "reads",
        ),
        (55, "previous.wait(stream)", "pass", "race", "copy_to_device", "two streams"),
        (55, "cuda.synchronize()", "pass", "race", "copy_to_host", "without waiting"),
        (55, "previous = arrived", "stream.synchronize()", "rule", "copy_to_device", "beside a kernel"),
        (55, "THREADS, stream]", "THREADS]", "rule", "copy_to_device", "beside a kernel"),
        (
            55,
            "(a_host[start:stop], stream)",
            "(a[start:stop], stream)",
            "rule",
            "copy_to_device",
            "not pinned",
        ),
        (55, "CHUNKS = 4", "CHUNKS = 1", "rule", "copy_to_device", "beside a kernel"),
        (
            62,
            "for step in range(steps):",
            "for step in range(steps):\n        w2.copy_to_host()",
            "rule",
            "w2.copy",
            "host",
        ),
        (62, "b2, losses))", "b2))", "wrong-result", "def train", "returns 4 values"),
    ],
)
def test_a_slip_is_named_with_its_line(number, old, new, kind, on, said):
    source = edited(number, old, new)
    finding = assert_fails(number, source, kind, on).findings[0]
    assert said in finding.message
    # All these answers have the same file name, as one does that is edited and saved again.
    assert all(each.site.text == source.splitlines()[each.site.line - 1] for each in finding.remarks)


def test_a_thread_for_each_row_is_scattered_and_uneven():
    loop = "range(starts[row] + cuda.laneid, starts[row + 1], 32)"
    edits = "cuda.grid(1) // 32", "cuda.grid(1)", loop, "range(starts[row], starts[row + 1])"
    edits += "(16, 8, 4, 2, 1):", "range(0):", "cuda.laneid == 0", "True"
    verdict = assert_fails(56, edited(56, *edits), "rule", "values[j]")
    assert "sectors" in verdict.findings[0].summary
    puzzle = find(56).puzzle
    trial = HostTrial(puzzle, list(puzzle.cases(np.random.default_rng(0)))[-2], verdict.trial.kernel)
    assert trial.simulate() == []
    reading = puzzle.rules[0].measure(trial)
    assert reading.broken and reading.value == 3000


def test_an_element_that_is_never_written_fails_although_it_should_be_zero():
    source = edited(56, "if cuda.laneid == 0:", "if cuda.laneid == 0 and starts[row] < starts[row + 1]:")
    assert (
        assert_fails(56, source, "wrong-result", "out[row]").findings[0].summary
        == "result[1] is never written"
    )


def test_an_input_may_reach_a_kernel_as_a_number():
    kernel = (
        "(a[i - 1] if i > 0 else float32(0))",
        "(a[i - 1] if i > start else before)",
        "start, stop):",
        "start, stop, before):",
    )
    host = "a_device, start, stop)", "a_device, start, stop, a[start - 1] if start else np.float32(0))"
    assert verdict_on(55, edited(55, *kernel, *host, "previous.wait(stream)", "pass")).passed


@pytest.mark.parametrize("chunks", [2, 3, 16])
def test_any_number_of_chunks_overlaps(chunks):
    assert verdict_on(55, edited(55, "CHUNKS = 4", f"CHUNKS = {chunks}")).passed


@pytest.mark.parametrize(
    ("body", "on"),
    [
        ("while True:\n    pass", "while True"),
        ("n = 1\nwhile n > 0:\n    for k in range(50):\n        n += k", "while n > 0"),
        (
            "for _ in range(3):\n while x.size:\n  try:\n   x + y\n  except Exception:\n   pass",
            "while x.size",
        ),
        ("n = 1\nwhile n >= 1:\n    through_the_device(x)", "while n >= 1"),
        ("through_the_device(x)\nreturn saxpy(alpha, x, y)", "return saxpy"),
    ],
    ids=["empty", "around a short one", "that catches", "that launches", "a recursion"],
)
def test_a_host_loop_that_never_ends_is_stopped_at_its_line(monkeypatch, body, on):
    monkeypatch.setattr(limits, "MOST_LINES", 50_000)
    (line,) = assert_fails(51, saxpy(body), "step-limit", on).findings[0].lines
    assert on in saxpy(body).splitlines()[line - 1]


def test_a_loop_that_sleeps_is_stopped_by_the_clock(monkeypatch):
    monkeypatch.setattr(watchdog, "SECONDS_IN_ALL", 0.5)
    assert_fails(51, saxpy("import time\nwhile True:\n    time.sleep(0.05)"), "step-limit", "while True")


def test_a_constant_that_the_host_changes_stays_as_it_was_compiled():
    before = "N = 0\n" + KERNEL.replace("x.size", "N")
    source = saxpy("global N\nN = x.size", ON_THE_DEVICE, "return out.copy_to_host()", before=before)
    verdict = assert_fails(51, source, "wrong-result", "kernel[")
    assert "changed-global" in [note.kind for note in verdict.notes]


def test_what_the_function_prints_is_in_the_verdict_once(capsys):
    verdict = verdict_on(51, edited(51, "return out", "print('blocks:', blocks)\n    return out"))
    assert verdict.passed and verdict.text().count("blocks: 1") == 1 and capsys.readouterr() == ("", "")


def test_a_kernel_in_the_place_of_the_function_is_explained():
    source = f"{HEAD}@cuda.jit\ndef saxpy(alpha, x, y):\n    y[0] = alpha\n"
    assert "plain function" in assert_fails(51, source, "error", "def saxpy").findings[0].summary


def test_the_disguise_accuses_no_right_answer_whatever_the_data():
    entry = find(52)
    # Swapped about, these steps add up past an int32.
    steps = np.diff(np.random.default_rng(0).integers(-(2**29), 2**29, 3000), prepend=0).astype(np.int32)
    trial = HostTrial(entry.puzzle, Call(a=steps), stubs.solution(entry))
    assert trial.simulate() == [] and not entry.puzzle.rules[-1].measure(trial).broken


def test_an_endless_loop_on_one_line_is_stopped():
    (finding,) = verdict_on(51, "def saxpy(alpha, x, y):\n    while True: pass\n").findings
    assert (finding.kind, finding.lines) == ("step-limit", (2,))
