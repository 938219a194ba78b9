"""Mistakes, and ways round the lesson, that belong to one puzzle."""

import pytest

from tests.puzzles.answers import assert_fails, edited, verdict_on, with_body
from tests.support import needs_compiler
from warpwise.course import stubs
from warpwise.course.catalog import find

TREE = """\
    stride = cuda.blockDim.x // 2
    while stride > 0:
        if t < stride:
            cache[t] += cache[t + stride]
        cuda.syncthreads()
        stride //= 2
"""
SERIAL_SUM = """\
    if t == 0:
        for k in range(1, cuda.blockDim.x):
            cache[0] += cache[k]
"""
RELAY = """\
    for k in range(cuda.blockDim.x - 2, -1, -1):
        if t == k:
            cache[t] += cache[t + 1]
        cuda.syncthreads()
"""
ATOMIC_SUM = """\
    if t > 0:
        cuda.atomic.add(cache, 0, cache[t])
    cuda.syncthreads()
"""
UNORDERED_WARPS = """
kept = cuda.shared.array(1, int32)
t = cuda.threadIdx.x
value = a[t] if t < a.size else float32(0)
votes = cuda.ballot_sync(FULL, value > 0)
if t == 0:
    kept[0] = 0
cuda.syncthreads()
first = cuda.atomic.add(kept, 0, cuda.popc(votes)) if cuda.laneid == 0 else 0
first = cuda.shfl_sync(FULL, first, 0)
if value > 0:
    out[first + cuda.popc(votes & cuda.lanemask_lt())] = value
cuda.syncthreads()
if t == 0:
    count[0] = kept[0]
"""
NO_HALO = """
window = cuda.shared.array(128, float32)
t, i = cuda.threadIdx.x, cuda.grid(1)
window[t] = a[i] if i < a.size else 0
cuda.syncthreads()
if i < a.size:
    total = float32(0)
    for k in range(-2, 3):
        if 0 <= t + k < cuda.blockDim.x:
            total += weights[k + 2] * window[t + k]
        elif 0 <= i + k < a.size:
            total += weights[k + 2] * a[i + k]
    out[i] = total
"""
THREE_PASSES = """
r = cuda.grid(1) // 32
if r < len(a):
    top, total = float32(-3e38), float32(0)
    for c in range(cuda.laneid, a.shape[1], 32):
        top = max(top, a[r, c])
    for k in range(5):
        top = max(top, cuda.shfl_xor_sync(FULL, top, 1 << k))
    for c in range(cuda.laneid, a.shape[1], 32):
        total += math.exp(a[r, c] - top)
    for k in range(5):
        total += cuda.shfl_xor_sync(FULL, total, 1 << k)
    for c in range(cuda.laneid, a.shape[1], 32):
        out[r, c] = math.exp(a[r, c] - top) / total
"""
PAIRS_ONE_BY_ONE = """every = cuda.shared.array((THREADS, 2), float32)
    every[t, 0], every[t, 1] = top, total
    cuda.syncthreads()
    top, total = float32(LOWEST), float32(0)
    for k in range(THREADS):
        top, total = merge(top, total, every[k, 0], every[k, 1])
    """
SOFTMAX = stubs.solution_code(find(23))
BLOCK_MERGE = SOFTMAX[SOFTMAX.index("top, total = merge_warp(") : SOFTMAX.index("share, col =")]
DIRECT_TRANSPOSE = """
x, top = 32 * cuda.blockIdx.y + cuda.threadIdx.x, 32 * cuda.blockIdx.x
for y in range(top + cuda.threadIdx.y, min(top + 32, len(a)), cuda.blockDim.y):
    if x < a.shape[1]:
        out[x, y] = a[y, x]
"""
IF_T = "    if t == 0:\n"
IN_RANGE = "a[i] if i < a.size else float32(0)"
BRANCHED = "        if t < stride:\n            cache[t] += cache[t + stride]\n"
UNROLLED = "    while v + 3 * stride < vectors:"

MANY_THREADS_ADD = [
    (12, with_body(12, "t = cuda.threadIdx.x\nif t < size:\n    out[0] += a[t] * b[t]"), "out[0] +="),
    (
        14,
        edited(14, "    cache[t] = total\n", "    out[row] += total\n    cache[t] = total\n"),
        "out[row] +=",
    ),
    (17, with_body(17, "i = cuda.grid(1)\nif i < a.size:\n    out[cuda.blockIdx.x] += a[i]"), "+= a[i]"),
    (18, edited(18, "    down = value\n", "    down = value\n    totals[0] += value\n"), "totals[0] +="),
    (20, edited(20, "out[place] = value", "out[place] = value; count[0] += 1"), "count[0] +="),
    (21, edited(21, "cuda.atomic.add(counts, a[i], 1)", "counts[a[i]] += 1"), "counts[a[i]] +="),
    (21, edited(21, "cuda.atomic.add(bins, t, counts[t])", "bins[t] += counts[t]"), "bins[t] +="),
    (22, edited(22, "cuda.atomic.add(out, 0, total)", "out[0] += total"), "out[0] +="),
]
ASSUMED_ZERO = [
    (9, edited(9, "tile[y, x] = a", "tile[y, x] += a"), "+= a"),
    (10, edited(10, "cache[i] = a[i]", "cache[i] += a[i]"), "+= a"),
    (11, edited(11, "ring[t] = a[t]", "ring[t] += a[t]"), "+= a"),
    (
        12,
        edited(
            12, "cache[t] = a[t] * b[t] if t < size else float32(0)", "if t < size: cache[t] = a[t] * b[t]"
        ),
        "+=",
    ),
    (
        13,
        edited(
            13, "window[j] = a[source] if", "if", "a.size else float32(0)", "a.size: window[j] = a[source]"
        ),
        "+=",
    ),
    (14, edited(14, "cache[t] = total", "cache[t] += total"), "+= total"),
    (15, edited(15, "cache[t] = a[i]", "cache[t] += a[i]"), "+= a"),
    (
        16,
        edited(
            16,
            "b_tile[y, x] = b[start + y, col] if",
            "if",
            "N else float32(0)",
            "N: b_tile[y, x] = b[start + y, col]",
        ),
        "+=",
    ),
    (17, edited(17, f"cache[t] = {IN_RANGE}", "if i < a.size: cache[t] = a[i]"), "+="),
    (20, edited(20, "kept[warp] = ", "kept[warp] += "), "kept[warp] +="),
    (21, edited(21, "counts[t] = 0", "pass"), "cuda.atomic.add"),
    (22, edited(22, "partial[t] if t < cuda.blockDim.x // 32 else float32(0)", "partial[t]"), "partial[t]"),
    (24, edited(24, "range(cuda.blockDim.x // 32)", "range(MAX_WARPS)"), "partial[warp]"),
    (26, edited(26, "tile[y, x] = a", "tile[y, x] += a"), "+= a"),
    (28, edited(28, "a_tile[r, x] = a", "a_tile[r, x] += a"), "+= a"),
]
OTHERS = {
    "row indexed by the row": (5, edited(5, "row[c]", "row[r]"), "wrong-result", "out[r, c]"),
    "stride of one block": (8, edited(8, "cuda.gridsize(1)", "cuda.blockDim.x"), "rule", "out[i]"),
    "no loop": (
        8,
        edited(8, "a.size, cuda.gridsize(1)", "min(a.size, cuda.grid(1) + 1)"),
        "wrong-result",
        "out[i]",
    ),
    "mirrored in global memory": (
        9,
        with_body(9, "c, r = cuda.grid(2)\nout[r, c] = a[r, c ^ cuda.blockDim.x - 1]"),
        "rule",
        "out[r, c]",
    ),
    "tile indexed globally": (
        9,
        edited(9, "tile[y, x] = a", "tile[row, col] = a"),
        "uninitialized-read",
        "out[row",
    ),
    "negative index": (10, edited(10, "max(i - 2, 0)", "i - 2"), "out-of-bounds", "cache[k]"),
    "barrier moved": (
        11,
        edited(11, "neighbour\n        cuda.syncthreads()", "neighbour"),
        "race",
        "ring[right]",
    ),
    "serial sum": (12, edited(12, TREE, SERIAL_SUM), "rule", "cache[k]"),
    "serial sum by relay": (12, edited(12, TREE, RELAY), "rule", "cache[t + 1]"),
    "serial sum by atomics": (12, edited(12, TREE, ATOMIC_SUM), "rule", "atomic"),
    "all write the result": (12, edited(12, IF_T, "    if True:\n"), "rule", "out[0]"),
    "barrier in the branch": (
        12,
        edited(12, BRANCHED, BRANCHED + "    "),
        "barrier-divergence",
        "syncthreads",
    ),
    "stride never halved": (12, edited(12, "stride //= 2", "stride // 2"), "step-limit", "while"),
    "stride becomes a float": (12, edited(12, "stride //= 2", "stride /= 2"), "compile-error", "t + stride"),
    "no halo": (13, with_body(13, NO_HALO), "rule", "a[i + k]"),
    "early return before loading": (
        13,
        edited(13, "    first =", "    if i >= a.size: return\n    first ="),
        "uninitialized-read",
        "window[t + k]",
    ),
    "serial row sum": (14, edited(14, TREE, SERIAL_SUM), "rule", "cache[k]"),
    "each sums its prefix": (
        15,
        edited(15, "offset = 1\n", "offset = 1024\n", "= cache[t]\n", "= cache[: t + 1].sum()\n"),
        "rule",
        "sum()",
    ),
    "unassigned in the first threads": (
        15,
        edited(
            15,
            "earlier = cache[t - offset] if t >= offset else float32(0)",
            "if t >= offset: earlier = cache[t - offset]",
        ),
        "uninitialized-read",
        "+= earlier",
    ),
    "interleaved": (
        17,
        edited(17, "2 * stride * t", "t", "cell < cuda.blockDim.x", "t % (2 * stride) == 0"),
        "rule",
        "+=",
    ),
    "shuffle under the guard": (
        18,
        edited(18, "        down += cuda", "        if i < a.size: down += cuda"),
        "warp-mask",
        "shfl_down",
    ),
    "serial shuffles": (
        18,
        edited(
            18,
            "(16, 8, 4, 2, 1):\n        across",
            "range(1, 32):\n        across",
            "across, offset",
            "value, offset",
        ),
        "rule",
        "shfl_xor",
    ),
    "first lanes add themselves": (19, edited(19, "cuda.laneid >= offset", "True"), "wrong-result", "out[i]"),
    "shuffle in the branch": (
        19,
        edited(19, "        earlier = cuda", "        if cuda.laneid >= offset: earlier = cuda"),
        "warp-mask",
        "shfl_up",
    ),
    "warps in any order": (20, with_body(20, UNORDERED_WARPS), "wrong-result", "out[first"),
    "zero is kept": (20, edited(20, "value > 0", "t < a.size and value >= 0"), "wrong-result", "= "),
    "not privatised": (21, edited(21, "add(counts, a[i], 1)", "add(bins, a[i], 1)"), "rule", "a[i], 1"),
    "an atomic for each warp": (
        22,
        edited(22, "partial[t // 32] = total", "partial[t // 32] = 0; cuda.atomic.add(out, 0, total)"),
        "rule",
        "= 0;",
    ),
    "unstable": (23, edited(23, "max(top_a, top_b)", "float32(0)"), "wrong-result", "out[row, "),
    "starts from minus infinity": (
        23,
        edited(23, "float32(LOWEST)", "float32(-math.inf)"),
        "wrong-result",
        "out[row, rest]",
    ),
    **{
        f"four measured from {most}": (
            23,
            edited(23, "max(w, x, y, z)", most),
            "wrong-result",
            "out[row, col]",
        )
        for most in ("w", "z", "min(w, x, y, z)", "max(w, x, y)", "max(x, y, z)")
    },
    "pairs merged without shuffles": (23, edited(23, BLOCK_MERGE, PAIRS_ONE_BY_ONE), "rule", "def softmax"),
    "three passes": (23, with_body(23, THREE_PASSES), "rule", "a[r, c]"),
    "only the shuffle mended": (
        24,
        stubs.stub_code(find(24)).replace("cuda.laneid < offset", "True"),
        "barrier-divergence",
        "syncthreads",
    ),
    "mask shrunk to fit": (
        24,
        edited(
            24,
            "total += cuda.shfl_down_sync(FULL",
            "if cuda.laneid < offset: total += cuda.shfl_down_sync((1 << offset) - 1",
        ),
        "warp-mask",
        "shfl_down",
    ),
    "down the columns": (
        25,
        edited(25, "k // columns, k % columns", "k % rows, k // rows"),
        "rule",
        "out[row, col]",
    ),
    "no padding": (26, edited(26, "TILE + 1", "TILE"), "rule", "tile[x, y]"),
    "arithmetic in the shape": (
        26,
        edited(26, "(TILE, PADDED)", "(TILE, TILE + 1)"),
        "compile-error",
        "shared.array",
    ),
    "no tile": (26, with_body(26, DIRECT_TRANSPOSE), "rule", "out[x, y]"),
    "no vectors": (27, stubs.solution_code(find(8)).replace("grid_stride", "vector_add"), "rule", "out[i]"),
    "no tail": (27, edited(27, "if i < a.size", "if i < 0"), "wrong-result", "st_global_v4"),
    "vector number for index": (27, edited(27, "(a, 4 * v)", "(a, v)"), "misaligned", "(a, v)"),
    "last vector overruns": (
        27,
        edited(27, "while v < vectors", "while 4 * v < a.size"),
        "out-of-bounds",
        "(a, 4 * v)",
    ),
    "not unrolled": (
        27,
        edited(27, UNROLLED, "    if v < vectors: sum_at(a, b, v)\n    while False:"),
        "rule",
        "(a, 4 * v)",
    ),
    "products straight from the tiles": (
        28,
        edited(28, "a_part[i] * b_part[j]", "a_tile[y + SIDE * i, k] * b_part[j]"),
        "rule",
        "total[i, j] +=",
    ),
}


@pytest.mark.parametrize(
    ("number", "source", "on"), MANY_THREADS_ADD, ids=[str(each[0]) for each in MANY_THREADS_ADD]
)
def test_many_threads_add_to_one_cell(number, source, on):
    assert_fails(number, source, "race", on)


@pytest.mark.parametrize(
    ("number", "source", "on"), ASSUMED_ZERO, ids=[str(each[0]) for each in ASSUMED_ZERO]
)
def test_shared_memory_is_assumed_zero(number, source, on):
    assert_fails(number, source, "uninitialized-read", on)


@pytest.mark.parametrize("name", OTHERS)
def test_other_mistakes(name):
    assert_fails(*OTHERS[name])


def test_pairs_merged_one_by_one_with_a_shuffle_for_show_break_both_rules():
    source = edited(23, BLOCK_MERGE, PAIRS_ONE_BY_ONE + "top = cuda.shfl_sync(FULL, top, 0)\n    ")
    _, serial = assert_fails(23, source, "rule", "shfl_sync").findings
    assert serial.kind == "rule" and "every[k, 0]" in serial.remarks[0].site.text


@needs_compiler
def test_a_local_array_that_leaves_the_registers_fails():
    source = edited(
        28, "out[row, col] = total[i, j]", "out[row, col] = total[i, (j + K * (K - len(b))) % OWN]"
    )
    assert verdict_on(28, source).passed
    assert "local memory" in verdict_on(28, source, "compile").findings[0].summary
