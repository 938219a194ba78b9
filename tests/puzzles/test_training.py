"""The usual mistakes in puzzle 57, and in the kernels of the chapter on training."""

import pytest

from tests.puzzles.answers import assert_fails, edited
from tests.viz.pictures import words
from warpwise import show
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.tools.estimates import at_full_size

STARTER = stubs.stub_code(find(57))
ONE_ATOMIC_EACH = "    cuda.atomic.add(out, 0, math.sqrt(squares))\n"
ONE_ATOMIC = """\
    lengths = cuda.shared.array(THREADS, float32)
    lengths[t] = math.sqrt(squares)
    cuda.syncthreads()
    if t == 0:
        total = float32(0)
        for r in range(THREADS):
            total += lengths[r]
        cuda.atomic.add(out, 0, total)
"""


def test_the_profile_leads_through_the_three_causes_which_the_check_only_counts():
    one_mended = STARTER.replace(ONE_ATOMIC_EACH, ONE_ATOMIC)
    two_mended = one_mended.replace("(THREADS, FEATURES)", "(THREADS, 33)")
    limits, wastes = [], []
    for left, source in zip((3, 2, 1), (STARTER, one_mended, two_mended)):
        verdict = assert_fails(57, source, "rule", "def fix_the_slow_kernel")
        assert f"still has {left} of the three" in verdict.text()
        assert not any(word in verdict.text() for word in ("atomic", "bank", "sector"))
        report = at_full_size(find(57), 0, verdict.trial.kernel, with_solution=False).report
        wastes.append(" ".join(waste for line in report.lines for waste in line.waste))
        limits.append(report.limit)
    assert limits[0] == "contended atomics" != limits[1]
    assert "wavefronts" in wastes[1] and "wavefronts" not in wastes[2] and "sectors" in wastes[2]


def test_the_goal_of_57_gives_no_mend_away():
    assert "partial" not in words(show(57))


@pytest.mark.parametrize(
    ("number", "edits", "kind", "on"),
    [
        (
            58,
            (
                "cuda.atomic.add(table_grad, (token, c), grad[position, c])",
                "table_grad[token, c] += grad[position, c]",
            ),
            "race",
            "+=",
        ),
        (
            58,
            (
                "cuda.blockIdx.x, positions, cuda.gridDim.x",
                "cuda.grid(1), positions, cuda.gridsize(1)",
                "cuda.threadIdx.x, features, cuda.blockDim.x",
                "features",
            ),
            "rule",
            "atomic",
        ),
        (
            59,
            ("x[k] - mean if column_of(k) < columns else float32(0)", "x[k] - mean"),
            "wrong-result",
            "st_global_v4",
        ),
        (
            59,
            (
                "bias_sum[k] += g[k]",
                "if column_of(k) < columns: cuda.atomic.add(bias_grad, column_of(k), g[k])",
            ),
            "rule",
            "atomic",
        ),
        (
            59,
            ("store_own(a_grad[row], g)", "store_own(a_grad[row], g); load_own(x, a[row])"),
            "rule",
            "ld_global_v4",
        ),
        (
            60,
            (
                "math.log(total) + (top - widen(logits[row, target]))",
                "-math.log(math.exp(widen(logits[row, target]) - top) * scale)",
            ),
            "wrong-result",
            "loss[row]",
        ),
        (
            60,
            (
                "    top, total = LOWEST, float32(0)\n",
                "    top, total = LOWEST, float32(0)\n    for at in range(first, words, stride):\n"
                "        top = max(top, load_four(logits[row], at)[0])\n",
            ),
            "rule",
            "bits.view",
        ),
        (61, ("8 * w // GROUP", "w // GROUP"), "wrong-result", "out[row]"),
        (61, ("word >> 4 * k", "packed[row, w] >> 4 * k"), "rule", "packed[row, w]"),
    ],
    ids=[
        "58 +=",
        "58 a thread a token",
        "59 padding",
        "59 atomics",
        "59 read twice",
        "60 log of 0",
        "60 three passes",
        "61 scale",
        "61 read again",
    ],
)
def test_a_usual_mistake(number, edits, kind, on):
    assert_fails(number, edited(number, *edits), kind, on)
