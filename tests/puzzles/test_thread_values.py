"""Puzzle 32 takes any derivation from `THREADS` and `VALUES`, and nothing that ignores their strides."""

import pytest

from tests.puzzles.answers import assert_fails, verdict_on, with_body

GIVEN = """\
from warpwise.layout import *
THREADS = Layout((2, 4), (4, 1))
VALUES = Layout((2, 3), (3, 1))
ROWS, COLUMNS = 4, 12
THREAD_COUNT, VALUE_COUNT = 8, 6
"""
BY_INDEX = "R(t, v) % 4, R(t, v) // 4", "B(t, v) % 4, B(t, v) // 4"
BLOCKED = "B = right_inverse(blocked_product(THREADS, VALUES)).with_shape((8, 6))"


def answer(above, raked, blocked, first="pass"):
    body = f"""
        t = cuda.threadIdx.x
        for v in range(6):
            {first}
            raked[{raked}] = labels[t, v]
            blocked[{blocked}] = labels[t, v]
    """
    return f"{GIVEN}{above}\n{with_body(32, body)}"


DERIVED = {
    "as the last hint has it": answer(
        f"R = right_inverse(raked_product(THREADS, VALUES)).with_shape((8, 6))\n{BLOCKED}", *BY_INDEX
    ),
    "by the library's shortcut": answer(
        f"TILER, R = make_layout_tv(THREADS, VALUES)\n{BLOCKED}",
        "idx2crd(R(t, v), TILER)",
        "idx2crd(B(t, v), TILER)",
    ),
    "left inverses, with no new shape": answer(
        "R, B = (left_inverse(each(THREADS, VALUES)) for each in (raked_product, blocked_product))",
        *(cell.replace("t, v", "t + 8 * v") for cell in BY_INDEX),
    ),
    "in a function, with sizes from the shapes": answer(
        "def derive(product):\n"
        "    counts = THREADS.shape[0] * THREADS.shape[1], size(VALUES)\n"
        "    return composition(right_inverse(product(THREADS, VALUES)), Layout(counts))\n"
        "R, B = derive(raked_product), derive(blocked_product)",
        *BY_INDEX,
    ),
    "from the inverses of the two small layouts": answer(
        "SEAT, PLACE = right_inverse(THREADS), right_inverse(VALUES)",
        "2 * y + i, 3 * x + j",
        "y + 2 * i, x + 4 * j",
        first="y, x = idx2crd(SEAT(t), (2, 4)); i, j = idx2crd(PLACE(v), (2, 3))",
    ),
}

BY_HAND = "2 * y + i, 3 * x + j", "y + 2 * i, x + 4 * j"
THREADS_DOWN, VALUES_DOWN = "THREADS = (2,4):(1,2)", "VALUES = (2,3):(1,2)"
TYPED_IN = {
    "arithmetic": (answer("", *BY_HAND, first="y, x, i, j = t // 4, t % 4, v // 3, v % 3"), THREADS_DOWN),
    "arithmetic for the values alone": (
        answer("", *BY_HAND, first="y, x = idx2crd(t, THREADS.shape, THREADS.stride); i, j = v // 3, v % 3"),
        VALUES_DOWN,
    ),
    "one layout's strides": (
        answer(f"R = Layout(((4, 2), (3, 2)), ((12, 2), (4, 1)))\n{BLOCKED}", *BY_INDEX),
        THREADS_DOWN,
    ),
}


@pytest.mark.parametrize("style", DERIVED)
def test_any_derivation_passes(style):
    verdict = verdict_on(32, DERIVED[style])
    assert verdict.passed, verdict


@pytest.mark.parametrize("style", TYPED_IN)
def test_what_is_typed_in_fails_where_a_stride_changes_and_is_told_why(style):
    source, changed = TYPED_IN[style]
    text = " ".join(str(assert_fails(32, source, "wrong-result", "raked[")).split())
    assert changed in text and "derive the cells from them" in text
