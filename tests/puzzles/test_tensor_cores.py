"""Chapter 6: wrong answers fail with the right finding and line, and other right answers pass."""

import pytest

from tests.puzzles.answers import assert_fails, edited, verdict_on, with_body
from tests.support import needs_card

MULTIPLY_37 = "    MMA(total, a_part, b_part)\n"
LOAD_B_38 = "    ptx.ldmatrix(b_parts, b_tile, start, trans=True)\n"
B_BY_HAND = """\
    for j in ptx.unrolled(2):
        for v in ptx.unrolled(4):
            n, k = MMA.b_position(lane, v)
            b_parts[j, v] = {}
"""
SWIZZLE_39 = "TILE = composition(Swizzle(3, 3, 3), ROW_MAJOR)"
B_AT_39 = "TILE(warp_left + lane // 16 * 8 + lane % 8, k + lane // 8 % 2 * 8)"
STORE_39 = "out[row, column] = total[j, v]"
LOOP_WAIT = "                ptx.cp_async_wait_group(PENDING)\n"
LOOP_BARRIER = "                cuda.syncthreads()\n"
REFILL = "fetch(ring, a, b, tile + STAGES - 1)"
REFILL_COMMIT = "                ptx.cp_async_commit_group()\n"

# A name, the puzzle, the finding, a text on one of its lines, and the edits to the solution.
MISTAKES = [
    (
        "squares across first",
        37,
        "wrong-result",
        "out[",
        ("row + 8 * (v // 2 % 2), column + v % 2 + 8 * (v // 4)"),
        ("row + 8 * (v // 4), column + v % 2 + 8 * (v // 2 % 2)"),
    ),
    (
        "b indexed as drawn",
        37,
        "out-of-bounds",
        "b_part[v] =",
        ("b[row, column + v % 2 + 8 * (v // 2)]"),
        ("b[column + v % 2 + 8 * (v // 2), row]"),
    ),
    (
        "lanes down the rows",
        37,
        "wrong-result",
        "out[",
        ("lane // 4, 2 * (lane % 4)"),
        ("lane % 8, 2 * (lane // 8)"),
    ),
    ("accumulator not cleared", 37, "uninitialized-read", "total", "        total[v] = 0\n", ""),
    ("one lane multiplies", 37, "warp-mask", "MMA(", MULTIPLY_37, "    if lane == 0:\n    " + MULTIPLY_37),
    ("operands swapped", 37, "error", "MMA(", "MMA(total, a_part, b_part)", "MMA(total, b_part, a_part)"),
    ("float32 fragment", 37, "compile-error", "MMA(", "array(8, float16)", "array(8, float32)"),
    ("adds into the output", 37, "uninitialized-read", "out[", "] = total[v]", "] += total[v]"),
    ("output from the lane", 37, "wrong-result", "out[", "] = total[v]", "] = lane"),
    ("input ignored", 37, "wrong-result", "out[", "b[row, column + v % 2 + 8 * (v // 2)]", "1"),
    (
        "input overwritten",
        37,
        "wrong-result",
        "a[row, column] = 0",
        MULTIPLY_37,
        MULTIPLY_37 + "    a[row, column] = 0\n",
    ),
    (
        "over the read limit",
        37,
        "rule",
        "a[row, column]",
        "total[v] = 0",
        ("total[v] = a[row, column] - a[row, column]"),
    ),
    ("no trans", 38, "wrong-result", "out[", ", trans=True", ""),
    ("trans on both", 38, "wrong-result", "out[", "a_tile, start)", "a_tile, start, trans=True)"),
    (
        ("points at its own values"),
        38,
        "misaligned",
        "ldmatrix(a_part",
        ("lane % 16, lane // 16 * 8"),
        ("lane // 4, 2 * (lane % 4)"),
    ),
    (
        "squares across first",
        38,
        "wrong-result",
        "out[",
        ("lane % 16, lane // 16 * 8"),
        ("lane // 16 * 8 + lane % 8, lane // 8 % 2 * 8"),
    ),
    ("a row for each lane", 38, "out-of-bounds", "ldmatrix(a_part", "lane % 16, lane // 16 * 8", "lane, 0"),
    (
        "half the warp loads",
        38,
        "warp-mask",
        "ldmatrix(b_parts",
        LOAD_B_38,
        ("    if lane < 16:\n    ") + LOAD_B_38,
    ),
    (
        "b by ordinary loads",
        38,
        "rule",
        "b_parts[j, v] =",
        LOAD_B_38,
        LOAD_B_38 + B_BY_HAND.format("b_tile[k, 8 * j + n]"),
    ),
    (
        "b from global memory",
        38,
        "rule",
        "b_parts[j, v] =",
        LOAD_B_38,
        LOAD_B_38 + B_BY_HAND.format("b[8 * j + n, k]"),
    ),
    (
        ("restaged to avoid trans"),
        38,
        "rule",
        "ldmatrix(b_parts",
        "b_tile[k, row]",
        "b_tile[row, k]",
        "start, trans=True",
        ("(lane // 16 * 8 + lane % 8, lane // 8 % 2 * 8)"),
    ),
    ("no swizzle", 39, "rule", "ldmatrix(", SWIZZLE_39, ""),
    ("too few bits", 39, "rule", "ldmatrix(", "Swizzle(3, 3, 3)", "Swizzle(2, 3, 3)"),
    ("swizzle counted in bytes", 39, "rule", "ldmatrix(", "Swizzle(3, 3, 3)", "Swizzle(3, 4, 3)"),
    ("swizzle splits pieces", 39, "misaligned", "cp_async(", "Swizzle(3, 3, 3)", "Swizzle(3, 2, 3)"),
    ("reader does not swizzle", 39, "wrong-result", STORE_39, "a_tile, TILE(", "a_tile, ROW_MAJOR("),
    (
        "b with a's addresses",
        39,
        "wrong-result",
        STORE_39,
        B_AT_39,
        ("TILE(warp_left + lane % 16, k + lane // 16 * 8)"),
    ),
    ("every warp takes the first rows", 39, "wrong-result", STORE_39, "TILE(warp_top + lane", "TILE(lane"),
    ("one step only", 39, "wrong-result", STORE_39, "unrolled(0, DEPTH, 16)", "unrolled(0, 16, 16)"),
    (
        "barrier before the wait",
        39,
        "async-hazard",
        "ldmatrix(",
        ("ptx.cp_async_wait_group(0)\n        cuda.syncthreads()"),
        ("cuda.syncthreads()\n        ptx.cp_async_wait_group(0)"),
    ),
    ("barrier not called", 39, "race", "ldmatrix(", "cuda.syncthreads()", "cuda.syncthreads"),
    ("copy unguarded", 39, "out-of-bounds", "cp_async(", ", valid=inside", ""),
    ("or for and", 39, "out-of-bounds", STORE_39, "out.shape[0] and", "out.shape[0] or"),
    ("guard off by one", 39, "out-of-bounds", STORE_39, "row < out.shape[0]", "row <= out.shape[0]"),
    (
        ("right for two blocks only"),
        39,
        "wrong-result",
        STORE_39,
        "cuda.blockIdx.y * SIDE",
        ("cuda.blockIdx.y % 2 * SIDE"),
    ),
    ("waits for everything", 40, "rule", "wait_group(0)", LOOP_WAIT, LOOP_WAIT.replace("PENDING", "0")),
    (
        ("waits straight after the copy"),
        40,
        "rule",
        "MMA(",
        REFILL_COMMIT,
        REFILL_COMMIT + LOOP_WAIT.replace("PENDING", "0"),
    ),
    ("waits for too little", 40, "async-hazard", "ldmatrix(", LOOP_WAIT, LOOP_WAIT.replace("PENDING", "2")),
    (
        ("barrier before the wait"),
        40,
        "async-hazard",
        "ldmatrix(",
        LOOP_WAIT + LOOP_BARRIER,
        LOOP_BARRIER + LOOP_WAIT,
    ),
    (
        "a warp's barrier",
        40,
        "async-hazard",
        "ldmatrix(",
        LOOP_BARRIER,
        LOOP_BARRIER.replace("syncthreads", "syncwarp"),
    ),
    ("refills the stage in use", 40, "race", "cp_async(", REFILL, "fetch(ring, a, b, tile + STAGES)"),
    ("fetches a tile twice", 40, "async-hazard", "cp_async(", REFILL, "fetch(ring, a, b, tile + 1)"),
    (
        "no groups past the end",
        40,
        "async-hazard",
        "ldmatrix(",
        "if step == 0:",
        ("if step == 0 and tile + STAGES - 1 < tiles:"),
    ),
    (
        "one group for the first tiles",
        40,
        "async-hazard",
        "ldmatrix(",
        ("tile)\n        ptx.cp_async_commit_group()"),
        "tile)\n    ptx.cp_async_commit_group()",
    ),
]


@pytest.mark.parametrize("mistake", MISTAKES, ids=[f"{number}-{name}" for name, number, *_ in MISTAKES])
def test_a_mistake_fails_with_the_right_finding_and_line(mistake):
    _, number, kind, on, *edits = mistake
    assert_fails(number, edited(number, *edits), kind, on)


SCALAR_LOOP = """
    M, N = out.shape
    block = cuda.blockIdx.y * cuda.gridDim.x + cuda.blockIdx.x
    threads = cuda.gridDim.y * cuda.gridDim.x * cuda.blockDim.x
    for i in range(block * cuda.blockDim.x + cuda.threadIdx.x, M * N, threads):
        total = float32(0)
        for k in range(a.shape[1]):
            total += float32(a[i // N, k]) * float32(b[i % N, k])
        out[i // N, i % N] = total
"""


@pytest.mark.parametrize("number", [37, 38, 39, 40])
def test_a_scalar_loop_with_the_right_result_breaks_the_rules(number):
    verdict = assert_fails(number, with_body(number, SCALAR_LOOP), "rule", "def ")
    assert "never runs `mma`" in verdict.findings[0].summary


def test_an_mma_whose_result_is_thrown_away_does_not_count():
    by_hand = """\
    cuda.syncwarp()
    for v in ptx.unrolled(4):
        r, c = MMA.d_position(lane, v)
        total[v] = 0
        for k in range(16):
            total[v] += float32(a[r, k]) * float32(b[c, k])
"""
    verdict = assert_fails(37, edited(37, MULTIPLY_37, MULTIPLY_37 + by_hand), "rule", "MMA(")
    assert "does not depend" in verdict.findings[0].summary


def test_padding_avoids_the_conflicts_but_takes_too_much_shared_memory():
    padded = "TILE = Layout((SIDE, DEPTH), (DEPTH + 8, 1))\nPADDED = SIDE * (DEPTH + 8)"
    verdict = verdict_on(39, edited(39, SWIZZLE_39, padded, *["array(SIZE,", "array(PADDED,"] * 2))
    assert [each.summary for each in verdict.findings] == [
        "a block has 9,216 bytes of shared memory, but the limit is 8,192"
    ]


def test_a_wrong_product_names_the_picture_that_explains_it():
    verdict = verdict_on(37, edited(37, "lane // 4, 2 * (lane % 4)", "lane % 8, 2 * (lane // 8)"))
    assert 'view="fragments"' in verdict.findings[0].explanation


def test_a_missing_barrier_after_a_wait_for_copies_is_not_blamed_on_the_release_of_a_stage():
    why = verdict_on(40, edited(40, LOOP_WAIT + LOOP_BARRIER, LOOP_WAIT)).findings[0].explanation
    assert "barrier" in why and "release" not in why


def test_nothing_need_be_fetched_past_the_end_if_the_groups_are_still_counted():
    verdict = verdict_on(40, edited(40, REFILL, f"if tile + STAGES - 1 < tiles: {REFILL}"))
    assert verdict.passed, verdict


ANSWERS = [
    # Any order along K will do, if A and B agree on it.
    (
        37,
        edited(
            37,
            ("column + v % 2 + 8 * (v // 4)]"),
            ("2 * column + v % 2 + 2 * (v // 4)]"),
            ("b[row, column + v % 2 + 8 * (v // 2)]"),
            "b[row, 2 * column + v]",
        ),
    ),
    (
        38,
        edited(
            38,
            LOAD_B_38,
            (
                "    for half in ptx.unrolled(2):\n        "
                "ptx.ldmatrix(b_parts[half], "
                "b_tile, "
                "(lane & 15, "
                "8 * half), count=2, trans=True)\n"
            ),
        ),
    ),
    (39, edited(39, "ptx.unrolled(0, DEPTH, 16)", "range(48, -1, -16)")),
    # The stage is refilled as soon as it is free, a step sooner.
    (
        40,
        edited(
            40,
            "    load(a_parts, b_parts, ring, 0, 0)\n",
            (
                "    fetch(ring, a, b, "
                "STAGES - 1)\n    "
                "ptx.cp_async_commit_group()\n    "
                "load(a_parts, "
                "b_parts, ring, 0, 0)\n"
            ),
            "if step == 0:",
            "if step == steps - 1:",
            REFILL,
            "fetch(ring, a, b, tile + STAGES)",
        ),
    ),
]

each_answer = pytest.mark.parametrize(
    ("number", "source"), ANSWERS, ids=[str(number) for number, _ in ANSWERS]
)


@each_answer
def test_another_right_answer_passes(number, source):
    verdict = verdict_on(number, source, "compile")
    assert verdict.passed, verdict


@needs_card
@each_answer
def test_another_right_answer_passes_on_the_card(number, source):
    verdict = verdict_on(number, source, "gpu")
    assert verdict.passed and verdict.stages["gpu"].ran, verdict
