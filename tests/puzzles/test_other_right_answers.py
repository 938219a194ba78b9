"""Right answers that are written differently from the solutions. All must pass, and compile."""

import pytest

from tests.puzzles.answers import SCALAR_PUZZLES, edited, verdict_on, with_body
from tests.support import needs_card, needs_compiler
from warpwise.gpu import machine

SUM_HELPER = """
@cuda.jit(device=True)
def block_sum(cells, t, value):
    cells[t] = value
    width = 1
    while width < cuda.blockDim.x:
        cuda.syncthreads()
        if t % (2 * width) == 0:
            cells[t] = cells[t] + cells[t + width]
        width *= 2
    return cells[t]
"""

EIGHT_VECTORS = with_body(27, """
    stride, vectors = cuda.gridsize(1), a.size // 4
    sums = cuda.local.array((8, 4), float32)
    for v in range(cuda.grid(1), vectors, 8 * stride):
        for k in range(8):  # past the end, it loads the last vector again
            i = 4 * min(v + k * stride, vectors - 1)
            p, q = ld_global_v4(a, i), ld_global_v4(b, i)
            for j in range(4):
                sums[k, j] = p[j] + q[j]
        for k in range(8):
            if v + k * stride < vectors:
                st_global_v4(out, 4 * (v + k * stride), (sums[k, 0], sums[k, 1], sums[k, 2], sums[k, 3]))
    for i in range(4 * vectors + cuda.grid(1), a.size, stride):
        out[i] = a[i] + b[i]
    """)  # fmt: skip

ANSWERS = [
    (1, with_body(1, "k = cuda.grid(1)\nresult[k] = xs[k] - -10.0", "result, xs")),
    (2, with_body(2, """
        for k in range(cuda.threadIdx.x, len(out), cuda.blockDim.x):
            out[k] = b[k] - (0 - a[k])
        """)),
    (3, with_body(3, "i = cuda.grid(1)\nif i >= a.shape[0]:\n    return\nout[i] = 10 + a[i]")),
    (4, with_body(4, """
        x, y = cuda.grid(2)
        rows, cols = out.shape
        if not (x >= cols or y >= rows):
            out[y][x] = a[y][x] + 10
        """)),
    (5, with_body(5, """
        j, i = cuda.grid(2)
        if i < len(v):
            if j < h.size:
                o[i, j] = h[j] + v[i]
        """, "o, v, h")),
    (6, with_body(6, """
        i = cuda.grid(1)
        while i < out.size:
            out[i] = a[i] + 10
            i += cuda.gridsize(1)
        """)),
    (7, with_body(7, """
        c, r = cuda.grid(2)
        if c < a.shape[1] and r < len(a):
            cuda.atomic.sub(a, (r, c), -1)
        """)),
    (8, with_body(8, """
        share = -(-a.size // (cuda.gridDim.x * cuda.blockDim.x))
        for i in range(cuda.grid(1) * share, min(a.size, (cuda.grid(1) + 1) * share)):
            out[i] = a[i] + b[i]
        """)),
    (9, with_body(9, """
        flat = cuda.shared.array(256, float32)
        c, r = cuda.grid(2)
        last = cuda.blockDim.x - 1
        flat[16 * (last - cuda.threadIdx.x) + cuda.threadIdx.y] = a[r, c]
        cuda.syncthreads()
        out[r, c] = flat[16 * cuda.threadIdx.x + cuda.threadIdx.y]
        """)),
    (10, with_body(10, """
        s = cuda.shared.array(66, float32)
        t = cuda.threadIdx.x
        s[t + 2] = a[t]
        if t == 0:
            s[:2] = 0
        cuda.syncthreads()
        out[t] = s[t : t + 3].sum()
        """)),
    (11, with_body(11, """
        now, then = cuda.shared.array(64, float32), cuda.shared.array(64, float32)
        t = cuda.threadIdx.x
        now[t] = a[t]
        for _ in range(2):
            cuda.syncthreads()
            then[t] = now[t] + now[(t + 1) % a.size]
            now, then = then, now
        out[t] = now[t]
        """)),
    (12, with_body(12, """
        t = cuda.threadIdx.x
        total = block_sum(cuda.shared.array(256, float32), t, a[t] * b[t] if t < size else 0)
        if t == 0:
            out[0] = total
        """) + SUM_HELPER),
    (12, with_body(12, """
        s = cuda.shared.array(256, float32)
        t = cuda.threadIdx.x
        if t >= size:
            return
        s[t] = a[t] * b[t]
        for level in range(7, -1, -1):
            cuda.syncthreads()
            if t < 1 << level and t + (1 << level) < size:
                s[t] += s[t + (1 << level)]
        if not t:
            out[0] = s[0]
        """)),
    (13, with_body(13, """
        s = cuda.shared.array(132, float32)
        t, i, n = cuda.threadIdx.x, cuda.grid(1), cuda.blockDim.x
        s[t + 2] = a[i] if i < a.size else 0
        if t < 2:
            s[t] = a[i - 2] if 2 <= i < a.size + 2 else 0
            s[n + 2 + t] = a[i + n] if i + n < a.size else 0
        cuda.syncthreads()
        if i < a.size:
            total = 0
            for weight, value in zip(weights, s[t:]):
                total += weight * value
            out[i] = total
        """)),
    (14, with_body(14, """
        t = cuda.threadIdx.x
        total = block_sum(cuda.shared.array(256, float32), t, a[cuda.blockIdx.x, t :: cuda.blockDim.x].sum())
        if t == 0:
            out[cuda.blockIdx.x] = total
        """) + SUM_HELPER),
    (15, with_body(15, """
        s = cuda.shared.array(256, float32)
        t, i, n = cuda.threadIdx.x, cuda.grid(1), cuda.blockDim.x
        mine = s[t] = a[i] if i < a.size else 0
        d = 1
        while d < n:  # Blelloch's scan: up the tree, then down
            cuda.syncthreads()
            if (t + 1) % (2 * d) == 0:
                s[t] += s[t - d]
            d *= 2
        if t == n - 1:
            s[t] = 0
        while d > 1:
            d //= 2
            cuda.syncthreads()
            if (t + 1) % (2 * d) == 0:
                left = s[t - d]
                s[t - d] = s[t]
                s[t] += left
        cuda.syncthreads()
        if i < a.size:
            out[i] = s[t] + mine
        """)),
    (15, edited(15, "cache[t] = a[i] if i < a.size else float32(0)", "if i < a.size: cache[t] = a[i]")),
    (16, with_body(16, """
        left, right = cuda.shared.array((8, 8), float32), cuda.shared.array((8, 8), float32)
        c, r = cuda.grid(2)
        x, y = c % 8, r % 8
        total, done = 0.0, 0
        while done < len(b):  # no zeros: threads outside the result compute garbage, and drop it
            cuda.syncthreads()
            if r < len(a) and done + x < len(b):
                left[y, x] = a[r, done + x]
            if c < b.shape[1] and done + y < len(b):
                right[x, y] = b[done + y, c]
            cuda.syncthreads()
            for k in range(min(8, len(b) - done)):
                total += left[y, k] * right[x, k]
            done += 8
        if r < out.shape[0] and c < out.shape[1]:
            out[r, c] = total
        """)),
    (17, edited(
        17,
        "2 * stride * t", "cuda.blockDim.x // (2 * stride)",
        "cell < cuda.blockDim.x", "t < cell",
        "cache[cell] += cache[cell + stride]", "cache[t] += cache[t + cell]",
    )),
    (18, with_body(18, """
        i = cuda.grid(1)
        mask = cuda.ballot_sync(FULL, i < a.size)
        mine = total = whole = a[i] if i < a.size else 0
        for level in range(5):
            whole = cuda.shfl_xor_sync(FULL, whole, 1 << level) + whole
        if i < a.size:
            for level in range(5):
                other = cuda.shfl_down_sync(mask, total, 1 << level)
                if cuda.laneid + (1 << level) < cuda.popc(mask):
                    total += other
            total = cuda.shfl_sync(mask, total, 0)
            others[i] = whole - mine
            if i % 32 == 0:
                totals[i >> 5] = total
        """)),
    (19, with_body(19, """
        i = cuda.grid(1)
        if i >= a.size:
            return
        total, step = a[i], 1
        while step < cuda.warpsize:
            total += cuda.shfl_sync(FULL, total, max(cuda.laneid - step, 0)) * (cuda.laneid >= step)
            step += step
        out[i] = total
        """)),
    (20, with_body(20, """
        masks = cuda.shared.array(8, uint32)
        t = cuda.threadIdx.x
        value = a[t] if t < a.size else -1
        masks[t // 32] = cuda.ballot_sync(FULL, value > 0)
        total = cuda.syncthreads_count(int32(value > 0))
        if value > 0:
            place = cuda.popc(masks[t // 32] & ((1 << t % 32) - 1))
            for mask in masks[: t // 32]:
                place += int32(cuda.popc(mask))
            out[place] = value
        if t == 0:
            count[0] = total
        """)),
    (21, with_body(21, """
        mine, ours = cuda.local.array(8, int32), cuda.shared.array(8, int32)
        mine[:] = 0
        if cuda.threadIdx.x == 0:
            ours[:] = 0
        for value in a[cuda.grid(1) :: cuda.gridsize(1)]:
            mine[value] += 1
        cuda.syncthreads()
        for k in range(8):
            cuda.atomic.add(ours, k, mine[k])
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            for k, n in enumerate(ours):
                if n:
                    cuda.atomic.add(bins, k, n)
        """)),
    (22, with_body(22, """
        block = cuda.shared.array(1, float32)
        if cuda.threadIdx.x == 0:
            block[0] = 0
        cuda.syncthreads()
        total = a[cuda.grid(1) :: cuda.gridsize(1)].sum()
        for level in range(5):
            total += cuda.shfl_down_sync(FULL, total, 16 >> level)
        if cuda.laneid == 0:
            cuda.atomic.add(block, 0, total)
        cuda.syncthreads()
        if cuda.threadIdx.x == 0:
            cuda.atomic.add(out, 0, block[0])
        """)),
    (23, with_body(23, """
        tops, totals = cuda.shared.array(32, float32), cuda.shared.array(32, float32)
        r, t, n = cuda.blockIdx.x, cuda.threadIdx.x, cuda.blockDim.x
        top, total = float32(-3e38), 0.0
        for x in a[r, t::n]:
            if x > top:
                total, top = total * math.exp(top - x), x
            total += math.exp(x - top)
        best = top
        for k in range(5):
            best = max(best, cuda.shfl_xor_sync(FULL, best, 1 << k))
        part = float32(total * math.exp(top - best))
        for k in range(5):
            part += cuda.shfl_down_sync(FULL, part, 16 >> k)
        if t % 32 == 0:
            tops[t // 32], totals[t // 32] = best, part
        cuda.syncthreads()
        best, total = max(tops[: n // 32]), 0.0
        for k in range(n // 32):
            total += totals[k] * math.exp(tops[k] - best)
        for c in range(t, a.shape[1], n):
            out[r, c] = math.exp(a[r, c] - best) * (1 / total)
        """)),
    (24, edited(
        24,
        "    if t == 0:\n", "    if True:\n",
        "        whole[0] = total\n    cuda.syncthreads()\n", "",
        "whole[0] - value", "total - value",
    )),
    (25, with_body(25, """
        for r in range(cuda.grid(1) // 32, len(a), cuda.gridsize(1) // 32):
            for c in range(cuda.laneid, a.shape[1], 32):
                out[::-1][r, c] = a[r, c]
        """)),
    (26, edited(26, "TILE + 1", "TILE", "tile[y, x]", "tile[y, x ^ y]", "tile[x, y]", "tile[x, y ^ x]")),
    (27, with_body(27, """
        step, whole = 4 * cuda.gridsize(1), a.size & ~3
        for i in range(4 * cuda.grid(1), whole, 2 * step):
            j = min(i + step, whole - 4)
            p, q, r, s = ld_global_v4(a, i), ld_global_v4(b, i), ld_global_v4(a, j), ld_global_v4(b, j)
            st_global_v4(out, i, (p[0] + q[0], p[1] + q[1], p[2] + q[2], p[3] + q[3]))
            if j == i + step:
                st_global_v4(out, j, (r[0] + s[0], r[1] + s[1], r[2] + s[2], r[3] + s[3]))
        if cuda.grid(1) == 0:
            for i in range(whole, a.size):
                out[i] = a[i] + b[i]
        """)),
    (27, EIGHT_VECTORS.replace("@cuda.jit", "@cuda.jit(max_registers=64)")),
    (28, edited(
        28,
        "                a_part[i] = a_tile[y + SIDE * i, k]\n", "",
        "                for j in range(OWN):\n                    total[i, j] += a_part[i] * b_part[j]",
        "                mine = a_tile[y + SIDE * i, k]\n                for j in range(OWN):\n"
        "                    total[i, j] = cuda.fma(mine, b_part[j], total[i, j])",
    )),
]  # fmt: skip

each_answer = pytest.mark.parametrize(
    ("number", "source"), ANSWERS, ids=[str(number) for number, _ in ANSWERS]
)


@each_answer
def test_it_passes(number, source):
    verdict = verdict_on(number, source, "compile")
    assert verdict.passed, verdict
    assert "registers" not in [note.kind for note in verdict.notes]


@needs_compiler
def test_a_block_whose_registers_an_h100_refuses_gets_a_note(monkeypatch):
    """An H100 does refuse this one, in the case with 1,024 threads."""
    monkeypatch.setattr(machine, "card", lambda: None)
    verdict = verdict_on(27, EIGHT_VECTORS, "compile")
    (note,) = verdict.notes
    assert verdict.passed and "1,024 threads" in note.summary and "max_registers=64" in note.message


@needs_card
@each_answer
def test_it_passes_on_the_card(number, source):
    verdict = verdict_on(number, source, "gpu")
    assert verdict.passed and verdict.stages["gpu"].ran, verdict


def test_every_puzzle_has_one():
    assert {number for number, _ in ANSWERS} == {entry.number for entry in SCALAR_PUZZLES}
