"""Chapter 8: wrong answers fail with the right finding and line, and other right answers pass."""

import numpy as np
import pytest

from tests.puzzles.answers import assert_fails, edited, verdict_on, with_body
from tests.support import needs_card
from warpwise.course.catalog import find
from warpwise.judge.comparison import wrong_result
from warpwise.puzzle import harness_of
from warpwise.puzzle.trial import Trial
from warpwise.source.files import load_text

GUARDED_SQUARE = (
    "            if first + v * stride < columns:\n                squares += mine[v, j] * mine[v, j]\n"
)
FREE_THE_ONE_BEFORE = "slot(count + turn - 1)[0]"
WAIT_FOR_SCORES = "ptx.wgmma_wait_group(1)"
SCORES = "            start_scores(scores, queries, shared, barriers, count + 2)\n"
MIX = "            start_mix(mixed, weights, shared, barriers, count + 1)\n"
ONE_THREAD_A_ROW = """
    r = cuda.blockIdx.x
    if cuda.threadIdx.x == 0:
        mean, squares = 0.0, 0.0
        for x in a[r]:  # here
            mean += x / np_size
        for x in a[r]:
            squares += (x - mean) ** 2
        for c in range(np_size):
            out[r, c] = (a[r, c] - mean) / math.sqrt(squares / np_size + 1e-5) * weight[c] + bias[c]
    """.replace("np_size", "a.shape[1]")

# The puzzle, the finding, a text on one of its lines, and the edits to the solution.
MISTAKES = {
    "variance from the mean of squares": (
        48,
        "wrong-result",
        "st_global_v4",
        "            mine[v, j] -= mean\n" + GUARDED_SQUARE,
        GUARDED_SQUARE + "            mine[v, j] -= mean\n",
        "partial[1]) / float32(columns)",
        "partial[1]) / float32(columns) - mean * mean",
    ),
    "unused vectors in the variance": (
        48,
        "wrong-result",
        "st_global_v4",
        GUARDED_SQUARE,
        "            squares += mine[v, j] * mine[v, j]\n",
    ),
    "unused vectors assumed zero": (
        48,
        "uninitialized-read",
        "mine[v, 0]",
        "        mine[v, 0], mine[v, 1], mine[v, 2], mine[v, 3] = x",
        "            mine[v, 0], mine[v, 1], mine[v, 2], mine[v, 3] = x",
    ),
    "one array for both sums": (48, "race", "partial[", "partial[1])", "partial[0])"),
    "guard missing": (48, "out-of-bounds", "ld_global_v4(weight", "if at < columns", "if True"),
    "guard off by one": (48, "out-of-bounds", "ld_global_v4(weight", "if at < columns", "if at <= columns"),
    "epsilon left out": (48, "wrong-result", "st_global_v4", "variance + EPSILON", "variance"),
    "bias ignored": (48, "wrong-result", "st_global_v4", " + b[3]", ""),
    "every block takes row 0": (48, "wrong-result", "st_global_v4", "(a, (row,", "(a, (0,"),
    "read twice": (
        48,
        "rule",
        "ld_global_v4(a",
        "y0, y1 = mine[v, 0]",
        "y0, y1 = (ld_global_v4(a, (row, at))[0] - mean)",
    ),
    "the stage in use is freed": (
        49,
        "async-hazard",
        "MMA(",
        FREE_THE_ONE_BEFORE,
        "stage",
        "turn > 0 and t == 0",
        "t == 0 and turn < turns - 1",
    ),
    "counting starts again at each tile": (
        49,
        "async-hazard",
        "mbarrier_wait(full",
        "slot(count + turn)\n                ptx.mbarrier_wait(full",
        "slot(turn)\n                ptx.mbarrier_wait(full",
    ),
    "only a's bytes expected": (49, "async-hazard", "expect_tx", "A.nbytes + B.nbytes", "A.nbytes"),
    "every consumer thread arrives": (
        49,
        "async-hazard",
        "mbarrier_arrive(",
        "turn > 0 and t == 0",
        "turn > 0",
    ),
    "both consumers take the same rows": (49, "wrong-result", "tma_store", ", 64 * group)", ")"),
    "each turn starts afresh": (49, "wrong-result", "tma_store", "turn + step > 0", "step > 0"),
    "the first tile adds to garbage": (49, "uninitialized-read", "MMA(", ", turn + step > 0", ""),
    "row and column swapped": (
        49,
        "wrong-result",
        "tma_store",
        "(column, turn * A.depth)",
        "(turn * A.depth, column)",
    ),
    "swizzle forgotten in the store": (
        49,
        "wrong-result",
        "tma_store",
        "PIECE.offset(lane % 16, 16 * part + lane // 16 * 8)",
        "lane % 16 * 64 + 16 * part + lane // 16 * 8",
    ),
    "nothing stays in flight": (
        49,
        "rule",
        "wgmma_wait_group",
        "ptx.wgmma_wait_group(1)",
        "ptx.wgmma_wait_group(0)",
    ),
    "mixed is not shrunk": (50, "wrong-result", "st_global_v4", "mixed[v] *= shrink[v // 2 % 2]", "pass"),
    "the total is not shrunk": (50, "wrong-result", "st_global_v4", "total[half] *= shrink[half]", "pass"),
    "each lane has a maximum of its own": (
        50,
        "wrong-result",
        "st_global_v4",
        "new = max(new, cuda.shfl_xor_sync(FULL, new, offset))",
        "pass",
    ),
    "keys past the end are seen": (
        50,
        "wrong-result",
        "st_global_v4",
        "first_query + row + 1) if CAUSAL else length",
        "first_query + row + 1) if CAUSAL else 9999",
    ),
    "causal off by one": (
        50,
        "wrong-result",
        "st_global_v4",
        "first_query + row + 1",
        "first_query + row + 2",
    ),
    "started in the other order": (50, "async-hazard", "wgmma_wait_group(1)", SCORES + MIX, MIX + SCORES),
    "no running maximum": (
        50,
        "wrong-result",
        "st_global_v4",
        "max(new, max(scores[v], scores[v + 1]))",
        "float32(0)",
    ),
    "no overlap": (
        50,
        "rule",
        "  # both",
        WAIT_FOR_SCORES,
        f"{WAIT_FOR_SCORES}; ptx.wgmma_wait_group(0)  # both",
    ),
}

RIGHT = {
    "48 with an exact mean first": (
        48,
        "total += mine[v, 0] + mine[v, 1] + mine[v, 2] + mine[v, 3]",
        "for j in range(4):\n            total += mine[v, j] / float32(columns)",
        "partial[0]) / float32(columns)",
        "partial[0])",
    ),
    "49 clearing the accumulator": (
        49,
        ", turn + step > 0",
        "",
        (
            "            for turn in range(turns):\n                stage, "
            "parity = slot(count + turn)\n                ptx.mbarrier_wait(full"
        ),
        (
            "            for v in unrolled(MMA.d_values):\n                total[v] = 0\n            "
            "for turn in range(turns):\n                stage, "
            "parity = slot(count + turn)\n                ptx.mbarrier_wait(full"
        ),
    ),
    "50 with math.exp": (
        50,
        "ptx.ex2(scores[v] * scale - top[v // 2 % 2] * scale)",
        "math.exp((scores[v] - top[v // 2 % 2]) / float32(math.sqrt(Q.depth)))",
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_fails_with_the_right_finding_and_line(name):
    number, kind, on, *edits = MISTAKES[name]
    assert_fails(number, edited(number, *edits), kind, on)


def test_nonsense_that_lands_within_the_tolerance_is_not_taken_for_independence():
    entry = find(50)
    source = edited(50, "max(new, max(scores[v], scores[v + 1]))", "float32(0)")
    trial = Trial(entry.puzzle, entry.puzzle.first_case(), load_text(source, "answer.py", entry.kernel_name))
    assert trial.simulate() == [] and trial.run.trace.complete
    assert wrong_result(trial, trial.results) is None
    assert trial.independent_of("wgmma") is None


def test_one_thread_a_row_breaks_the_rules():
    assert_fails(48, with_body(48, ONE_THREAD_A_ROW), "rule", "# here")


@pytest.mark.parametrize("name", RIGHT)
def test_another_right_answer_passes(name):
    verdict = verdict_on(RIGHT[name][0], edited(*RIGHT[name]))
    assert verdict.passed, verdict


@needs_card
@pytest.mark.parametrize("name", RIGHT)
def test_it_passes_on_the_card(name):
    verdict = verdict_on(RIGHT[name][0], edited(*RIGHT[name]), "gpu")
    assert verdict.passed and verdict.stages["gpu"].ran, verdict


@pytest.mark.parametrize(("n", "k"), [(64, 100), (100, 64)])
def test_the_gemm_refuses_rows_that_tma_cannot_move(n, k):
    a, b = np.zeros((64, k), np.float16), np.zeros((n, k), np.float16)
    case = harness_of(str(find(49).folder / "bench.py"))["launch"](a, b, grid=1)
    with pytest.raises(
        ValueError, match="multiple of 16 bytes, which is 8 elements, but a row of this matrix has 100"
    ):
        case.as_passed({"out": np.zeros((64, n), np.float16), **case.inputs})
