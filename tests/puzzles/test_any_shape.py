"""Puzzle 63: every kind of plan is right, the rule picks sensible ones, and slips are named."""

import re
import runpy

import numpy as np
import pytest
from numba import cuda

from tests.puzzles.answers import assert_fails, edited, verdict_on
from tests.support import ROOT, needs_card
from warpwise import simulated
from warpwise.course.catalog import find
from warpwise.viz.painter.drawing import Text
from warpwise.viz.showing import drawing_of

CHOOSE = "plan = best_plan(m, n, k, sms)"
FIRST_SYNC = "        ptx.cluster_sync()\n        if rank != owner"
SECOND_SYNC = "        ptx.cluster_sync()\n        if rank == owner"
EVENLY = "return turns * rank // splits, turns * (rank + 1) // splits"
ROUNDED_UP = "each = -(-turns // splits)\n    return rank * each, min(turns, (rank + 1) * each)"
HEAD = "import numpy as np\nfrom numba import cuda, float32\n"
NAIVE = f"""{HEAD}
@cuda.jit
def kernel(out, a, b):
    row, column = cuda.grid(2)
    total = float32(0)
    for k in range(a.shape[1]):
        total += float32(a[row, k]) * float32(b[column, k])
    out[row, column] = total

def any_shape(out, a, b):
    kernel[(len(a) // 8, len(b) // 8), (8, 8)](out, a, b)
"""


@pytest.fixture
def names():
    """The solution's own globals, in a copy that a test may change."""
    return runpy.run_path(str(find(63).solution_path))["any_shape"].__globals__


def assert_multiplies(names, plan, m, n, k):
    rng = np.random.default_rng(0)
    a, b = (rng.integers(-2, 3, (rows, k)).astype(np.float16) for rows in (m, n))
    names["best_plan"] = lambda *shape: plan
    out = cuda.device_array((m, n), np.float16)
    names["any_shape"](out, cuda.to_device(a), cuda.to_device(b))
    np.testing.assert_array_equal(out.copy_to_host(), a.astype(np.float32) @ b.T, err_msg=str(plan))


@pytest.mark.parametrize(
    ("plan", "shape"),
    [
        ((64, 96), (136, 104, 8)),  # an odd number of pieces, in several tiles for each block
        ((128, 32, 1, 2), (136, 72, 264)),  # a pair goes round the ring
        ((64, 64, 1, 2), (136, 88, 72)),  # the last tile of B is shared unevenly, and a block has no rows
        ((128, 32, 1, 2), (8, 8, 8)),  # its second block has no rows
        ((64, 32, 8), (8, 8, 584)),  # more blocks than warps
        ((128, 32, 2), (72, 24, 136)),  # more warps than blocks
    ],
)
def test_each_kind_of_plan_gives_the_product(names, plan, shape):
    plan = names["Plan"](*plan)
    with simulated() as device:
        device.multiprocessors = max(plan.splits, 2)
        assert_multiplies(names, plan, *shape)
    assert device.findings == []


@needs_card
@pytest.mark.filterwarnings("ignore:Grid size")
def test_every_plan_gives_the_product_on_the_card(names):
    for plan in names["PLANS"]:
        assert_multiplies(names, plan, *((136, 136, 520) if plan.splits > 1 else (2056, 3000, 328)))


def test_the_lessons_counts_are_the_solutions(names):
    lesson = (ROOT / "book/text/11_onward.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| `(Plan\(.*\))` \| (\d+, \d+, \d+) \| ([\d,]+) \|$", lesson, re.MULTILINE)
    assert len(rows) == 3
    for plan, shape, count in rows:
        assert f"{eval(f'busiest_loads({plan}, {shape}, 132)', names):,}" == count


def test_the_parts_of_every_plan_fit_in_its_ring(names):
    for plan in names["PLANS"]:
        stage_bytes, warps = 2 * names["DEPTH"] * (plan.rows + plan.columns), plan.rows // 16
        stages = (names["SHARED_BYTES"] - 2 * warps * names["piece_for"](plan).nbytes) // stage_bytes
        assert max(warps, plan.splits) * 16 * plan.columns * 4 <= stages * stage_bytes


@pytest.mark.parametrize(
    ("shape", "plan"),
    [
        ((4096, 4096, 4096), (128, 256, 1, 2)),
        ((3072, 3072, 3072), (128, 192, 1, 2)),
        ((5000, 5000, 5000), (128, 224, 1, 2)),
        ((128, 4096, 4096), (128, 64, 2, 1)),
        ((8, 8, 8), (64, 32, 1, 1)),
    ],
)
def test_the_rule_chooses_as_the_lesson_says(names, shape, plan):
    assert names["best_plan"](*shape, 132) == plan


@pytest.mark.parametrize(
    ("kind", "on", "edits"),
    [
        ("rule", "kernel_for(plan)[", [CHOOSE, "plan = Plan(128, 256)"]),
        ("rule", "kernel_for(plan)[", [CHOOSE, "plan = Plan(64, 32)"]),
        (
            "wrong-result",
            "tma_store",
            ["turns * (rank + 1) // splits", "turns * rank // splits + turns // splits"],
        ),
        ("race", "st_shared_cluster", [FIRST_SYNC, "        if rank != owner"]),
        ("race", "st_shared_cluster", [SECOND_SYNC, "        if rank == owner"]),
        ("uninitialized-read", "st_shared_cluster", [EVENLY, ROUNDED_UP]),
    ],
    ids=[
        "always the largest tile",
        "always the smallest",
        "turns are lost",
        "sent early",
        "read early",
        "no turns",
    ],
)
def test_a_slip_fails_with_the_right_finding_and_line(kind, on, edits):
    assert_fails(63, edited(63, *edits), kind, on)


def test_the_picture_shows_the_sms_that_a_large_tile_leaves_idle():
    verdict = verdict_on(
        63, edited(63, CHOOSE, "plan = Plan(128, 256) if m == 192 else best_plan(m, n, k, sms)")
    )
    assert "2 of the 8 SMs at work" in verdict.text()
    words = [text.text for text in drawing_of(verdict).each(Text)]
    assert {"SM 0", "SM 7", "block 1: 180,224 bytes"} <= set(words) and not any(
        "block 2" in each for each in words
    )


def test_a_product_on_the_ordinary_cores_breaks_a_rule():
    assert "the tensor cores do only 0" in assert_fails(63, NAIVE, "rule", "def any_shape").text()


def test_a_product_on_the_host_breaks_it_too():
    source = (
        f"{HEAD}def any_shape(out, a, b):\n    out.copy_to_device(a.copy_to_host() @ b.copy_to_host().T)\n"
    )
    assert_fails(63, source, "rule", "def any_shape")


@pytest.mark.parametrize(
    ("edit", "says"),
    [
        (("len(b) // 8), (8, 8)", "len(b) // 8), (8, 4)"), "out[0, 4] is never written"),
        (
            ("    kernel[(", "    out = cuda.device_array_like(out)\n    return out, kernel[("),
            "it must fill `out`",
        ),
        (("](out, a, b)", "](out, a, b)\n    a[0, 0] = 7"), "changes its input `a`"),
        (("out[row, column] = total", "out[row, column] += total"), "is read before anything is written"),
    ],
)
def test_what_goes_wrong_with_the_device_arrays_is_named(edit, says):
    assert says in " ".join(verdict_on(63, NAIVE.replace(*edit)).text().split())
