"""Puzzle 32 takes any answer that finds its cells by layouts, and none that does without."""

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


BY_LAYOUTS = {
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
    "with strides that were worked out by hand": answer(
        "R = Layout(((4, 2), (3, 2)), ((12, 2), (4, 1)))\nB = Layout(((4, 2), (3, 2)), ((4, 1), (16, 2)))",
        *BY_INDEX,
    ),
    "from tables that layouts have filled": answer(
        "import numpy as np\n"
        "def table(product):\n"
        "    inverse = right_inverse(product(THREADS, VALUES)).with_shape((8, 6))\n"
        "    return np.array([[inverse(t, v) for v in range(6)] for t in range(8)])\n"
        "R, B = table(raked_product), table(blocked_product)",
        *(cell.replace("(t, v)", "[t, v]") for cell in BY_INDEX),
    ),
}

BY_HAND = "2 * y + i, 3 * x + j", "y + 2 * i, x + 4 * j"
SPLIT = "y, x, i, j = t // 4, t % 4, v // 3, v % 3"
BY_ARITHMETIC = {
    "alone": (answer("", *BY_HAND, first=SPLIT), "raked"),
    "with a layout for show": (answer(BLOCKED, *BY_HAND, first=f"{SPLIT}; unused = B(t, v)"), "raked"),
    "for one output": (
        answer("_, R = make_layout_tv(THREADS, VALUES)", BY_INDEX[0], BY_HAND[1], first=SPLIT),
        "blocked",
    ),
}


@pytest.mark.parametrize("style", BY_LAYOUTS)
def test_any_use_of_layouts_passes(style):
    verdict = verdict_on(32, BY_LAYOUTS[style])
    assert verdict.passed, verdict


@pytest.mark.parametrize("style", BY_ARITHMETIC)
def test_arithmetic_breaks_the_rule_and_is_told_in_which_output(style):
    source, output = BY_ARITHMETIC[style]
    verdict = assert_fails(32, source, "rule", "def thread_values")
    assert verdict.findings[0].summary == f"no layout has a part in `{output}`"
