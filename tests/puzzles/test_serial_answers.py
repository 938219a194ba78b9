"""A plain loop gives the right result for every puzzle, and must pass none."""

import textwrap

import pytest

from tests.puzzles.answers import SCALAR_PUZZLES, assert_fails, with_body

EACH = "for i in range(a.size):\n    {}  # here"
EACH_CELL = "for r in range({0}.shape[0]):\n    for c in range({0}.shape[1]):\n        {1}  # here"
PART = "a[i // {0} * {0} : {1}].sum()"
MATMUL = """
for r in range(out.shape[0]):
    for c in range(out.shape[1]):
        total = float32(0)
        for k in range(len(b)):
            total += a[r, k] * b[k, c]  # here
        out[r, c] = total
"""

SERIAL = {
    **dict.fromkeys([1, 3, 6], EACH.format("out[i] = a[i] + 10")),
    **dict.fromkeys([2, 8, 27], EACH.format("out[i] = a[i] + b[i]")),
    **dict.fromkeys([16, 28], MATMUL),
    4: EACH_CELL.format("out", "out[r, c] = a[r, c] + 10"),
    5: EACH_CELL.format("out", "out[r, c] = column[r] + row[c]"),
    7: EACH_CELL.format("a", "a[r, c] += 1"),
    9: "n = cuda.blockDim.x\n" + EACH_CELL.format("out", "out[r, c] = a[r, c // n * n + n - 1 - c % n]"),
    10: EACH.format("out[i] = a[max(i - 2, 0) : i + 1].sum()"),
    11: EACH.format("out[i] = a[i] + 2 * a[(i + 1) % a.size] + a[(i + 2) % a.size]"),
    12: "total = float32(0)\n" + EACH.format("total += a[i] * b[i]") + "\nout[0] = total",
    13: """
        for i in range(a.size):
            total = float32(0)
            for k in range(max(2 - i, 0), min(a.size + 2 - i, 5)):
                total += weights[k] * a[i - 2 + k]  # here
            out[i] = total
        """,
    14: "for r in range(len(a)):\n    out[r] = a[r].sum()  # here",
    15: EACH.format("out[i] = " + PART.format("cuda.blockDim.x", "i + 1")),
    17: "n = cuda.blockDim.x\nfor k in range(out.size):\n    out[k] = a[k * n : k * n + n].sum()  # here",
    18: EACH.format(
        "totals[i // 32] = s = " + PART.format(32, "i // 32 * 32 + 32") + "; others[i] = s - a[i]"
    ),
    19: EACH.format("out[i] = " + PART.format(32, "i + 1")),
    20: """
        n = 0 * cuda.ballot_sync(cuda.activemask(), True)
        for value in a:  # here
            if value > 0:
                out[n] = value
                n += 1
        count[0] = n
        """,
    21: EACH.format("bins[a[i]] += 1"),
    22: "out[0] += a.sum() + 0 * cuda.shfl_sync(cuda.activemask(), a[0], 0)  # here",
    23: """
        for r in range(len(a)):
            top, total = max(a[r]), 0.0
            for value in a[r]:  # here
                total += math.exp(value - top)
            for c in range(a.shape[1]):
                out[r, c] = math.exp(a[r, c] - top) / total
        """,
    24: "n = cuda.blockDim.x\n" + EACH.format("out[i] = " + PART.format("n", "i // n * n + n") + " - a[i]"),
    25: EACH_CELL.format("out", "out[r, c] = a[len(a) - 1 - r, c]"),
    26: EACH_CELL.format("out", "out[r, c] = a[c, r]"),
}
UPDATES_IN_PLACE = (7, 21, 22)

each_puzzle = pytest.mark.parametrize("number", [entry.number for entry in SCALAR_PUZZLES])


@each_puzzle
def test_one_thread_does_it_all(number):
    body = textwrap.indent(textwrap.dedent(SERIAL[number]), "    ")
    assert_fails(number, with_body(number, f"if cuda.grid(2) == (0, 0):\n{body}"), "rule", "# here")


@each_puzzle
def test_every_thread_does_it_all(number):
    kind = "race" if number in UPDATES_IN_PLACE else "rule"
    assert_fails(number, with_body(number, SERIAL[number]), kind, "# here")
