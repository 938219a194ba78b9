"""`wgmma` needs its fences, its commit and its wait, and a finding says which is missing."""

import numpy as np
import pytest

from tests.hardware.wgmma_matrix import Product
from tests.ptx.programs import REGISTERS, STAGED_WGMMA
from tests.support import needs_compiler
from warpwise import simulate

FROM_REGISTERS = "A.descriptor(a_tile) -> fragment"


@pytest.mark.parametrize(
    "edits",
    [
        (),
        (FROM_REGISTERS,),
        ("fence_proxy_async() -> pass", "wgmma_fence() -> fence_proxy_async(); wgmma_fence()"),
        ("total[v] = 0 -> pass", "(b_tile)) -> (b_tile), accumulate=k > 0)"),
        ("wgmma_wait_group(0) -> wgmma_commit_group(); wgmma_wait_group(1)",),
    ],
)
def test_a_right_product_passes(edits):
    assert STAGED_WGMMA.edit(*edits).assert_right().counts.tensor_multiply_adds == 64 * 8 * 48


@pytest.mark.parametrize(
    ("edits", "line", "says"),
    [
        (["fence_proxy_async() -> pass"], "MMA(", "calls `fence_proxy_async()` after its stores"),
        (["fence_proxy_async() -> if t == 0: fence_proxy_async()"], "a_tile[A", "thread 1 writes it"),
        (
            ["fence_proxy_async() -> pass", "for i in range(t -> fence_proxy_async()\n    for i in range(t"],
            "MMA(",
            "a proxy fence is missing",
        ),
        (["wgmma_fence() -> pass"], "MMA(", "uses total[0] with no `wgmma_fence()`"),
        (["wgmma_fence() -> wgmma_fence(); total[0] *= 1"], "*= 1", "touched since its last `wgmma_fence()`"),
        (
            [FROM_REGISTERS, "wgmma_fence() -> if k == 0: wgmma_fence()"],
            "fragment[v] =",
            "fragment[0], which the thread has touched",
        ),
        (["wgmma_commit_group() -> pass"], "MMA(", "Call `wgmma_commit_group()` after it"),
        (["wgmma_wait_group(0) -> pass"], "a_tile[A", "Call `wgmma_wait_group` first"),
        (["wait_group(0) -> wait_group(1)"], "wait_group(1)", "leaves the latest group in flight"),
        (
            ["wgmma_commit_group() -> pass", "wait_group(0) -> wait_group(0); wgmma_commit_group()"],
            "wait_group(0)",
            "Commit first",
        ),
        (
            ["wgmma_commit_group() -> wgmma_commit_group(); x = total[0]"],
            "x = total[0]",
            "total[0] is read while `wgmma` may still be writing it",
        ),
        (
            [FROM_REGISTERS, "wgmma_commit_group() -> wgmma_commit_group(); fragment[0] = 0"],
            "fragment[0] = 0",
            "fragment[0] is written while `wgmma` may still be reading it",
        ),
        (
            [
                "MMA, A, B = -> WIDE, MMA, A, B = Wgmma(16),",
                "total, fragment = cuda.local.array(4, float32) -> "
                "wide = cuda.local.array(8, float32)\ntotal, fragment = wide[:4]",
                "wgmma_commit_group() -> WIDE(wide, A.descriptor(a_tile), A.descriptor(a_tile))",
            ],
            "WIDE(",
            "wide[0] is read while `wgmma` may still be writing it",
        ),
    ],
)
def test_a_missing_step_is_named(edits, line, says):
    STAGED_WGMMA.edit(*edits).assert_finding("async-hazard", line, says)


def test_a_proxy_fence_is_no_barrier():
    STAGED_WGMMA.edit("cuda.syncthreads()  # filled -> pass").assert_finding("race", "MMA(", "at a barrier")


def test_a_second_warpgroup_must_wait_before_it_refills_a_tile():
    helper = STAGED_WGMMA.edit(
        "wgmma_fence() -> if t >= 128:\n        b_tile[t - 128] = 0\n        return\n    wgmma_fence()",
        "b_tile[B.offset -> if t < 128: b_tile[B.offset",
        "row, column = MMA.a_position(t, -> row, column = MMA.a_position(t % 128,",
        "range(t, A.size, 128) -> range(t, A.size, 256)",
        block=256,
    )
    helper.assert_finding("race", "b_tile[t - 128] = 0", "race on b_tile")


def test_an_accumulator_does_not_start_at_zero():
    STAGED_WGMMA.edit("total[v] = 0 -> pass").assert_finding("uninitialized-read", "MMA(", "total[0]")


@pytest.mark.parametrize("call", ["wgmma_fence(", "MMA(total", "wgmma_commit_group(", "wgmma_wait_group("])
@pytest.mark.parametrize("threads", [1, 32, 127])
def test_the_whole_warpgroup_makes_each_call(call, threads):
    program = STAGED_WGMMA.edit(f"{call} -> if t < {threads}: {call}")
    program.assert_finding("warp-mask", call, f"only {threads} of a warpgroup's 128", "out of the branch")


def test_a_block_must_hold_a_warpgroup():
    STAGED_WGMMA.edit(block=64).assert_finding("warp-mask", "wgmma_fence", "a multiple of 128 threads")


@pytest.mark.parametrize(
    ("edit", "kind", "says"),
    [
        (
            "A.descriptor(a_tile) -> A.descriptor(a_tile, 1)",
            "out-of-bounds",
            "the step is 1, but it must be from 0 to 0",
        ),
        ("A.descriptor(a_tile) -> A.descriptor(a_tile, row=t // 32 * 8)", "error", "different descriptors"),
        ("A.descriptor(a_tile) -> A.descriptor(a_tile, start=4)", "misaligned", "multiple of 16 bytes"),
        ("A.descriptor(a_tile) -> A.descriptor(b_tile)", "out-of-bounds", "descriptor of A's tile"),
        ("A.descriptor(a_tile) -> uint64(4000)", "out-of-bounds", "A's descriptor leads to no shared array"),
        ("B.descriptor(b_tile) -> uint64(4000)", "out-of-bounds", "B's descriptor leads to no shared array"),
        ("TileFormat(64, 16) -> TileFormat(64, 16, swizzle=32)", "misaligned", "alignment=256"),
        ("A.descriptor(a_tile) -> a_tile", "error", "passed as its descriptor"),
        ("array(4, float32) -> array(8, float32)", "error", "declare it with 4 elements of float32"),
    ],
)
def test_a_bad_operand_is_named(edit, kind, says):
    STAGED_WGMMA.edit(edit).assert_finding(kind, "MMA(", says)


@pytest.mark.parametrize(
    ("types", "n"),
    [("f16 f16 f32", n) for n in range(8, 257, 8)]
    + [("s8 u8 s32", n) for n in (8, 16, 24, *range(32, 257, 16))],
)
def test_every_width_is_exact(types, n):
    product = Product(types, n, 1, "K0", "K32")
    out, a, b = product.arguments()
    assert simulate(product.kernel(), 1, 128, out, a, b).findings == []
    np.testing.assert_array_equal(out, product.expected())


def test_warpgroups_can_share_out_registers():
    REGISTERS.assert_right()
    assert REGISTERS.edit(block=256, options="launch_bounds=(256, 1)").run().findings == []


@needs_compiler
@pytest.mark.parametrize(("bounds", "registers"), [((384, 1), 168), ((256, 1), 232), ((256, 2), 128)])
def test_threads_start_with_the_registers_that_the_assembler_gives(bounds, registers):
    program = REGISTERS.edit(block=256, options=f"launch_bounds={bounds}")
    assert program.run().resources().registers == registers
    program.edit("dec(40) -> dec(240)").assert_finding("error", "setmaxnreg_dec", f"starts with {registers}")


@pytest.mark.parametrize(
    ("edit", "kind", "line", "says"),
    [
        ("232 -> 240", "deadlock", "setmaxnreg_inc", "wants 66,560 registers, but has 64,512"),
        ("setmaxnreg_dec(40) -> pass", "deadlock", "setmaxnreg_inc", "give up more with `setmaxnreg_dec`"),
        ("dec(40) -> dec(200)", "error", "setmaxnreg_dec", "starts with 168"),
        ("t < 128 -> t < 32", "warp-mask", "setmaxnreg", "of a warpgroup's 128"),
    ],
)
def test_registers_cannot_be_had_from_nowhere(edit, kind, line, says):
    REGISTERS.edit(edit).assert_finding(kind, line, says)


def test_setting_registers_needs_launch_bounds():
    REGISTERS.edit(options="").assert_finding("error", "setmaxnreg_dec", "launch_bounds=(threads, 1)")
