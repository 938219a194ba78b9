"""A product shared out among warps: who gets what, and whole kernels."""

import json

import numpy as np
import pytest

from tests.layout.test_cute import DATA, decoded
from tests.ptx.programs import Program
from tests.support import needs_compiler, zeros
from warpwise.layout import Layout, LayoutError, ldmatrix, make_identity_tensor, size, universal_copy
from warpwise.ptx import Mma, Wgmma
from warpwise.tensor import clear, make_tensor, make_tiled_copy_A, make_tiled_copy_B, make_tiled_mma

F16 = Mma("f16")
WARPS = [Layout((1, 1)), Layout((2, 2)), Layout((2, 2), (2, 1)), Layout((4, 1)), Layout((1, 4))]
WARPS += [Layout((2, (2, 2)), (2, (1, 4)))]


def share(mma, operand, thread, shape):
    return getattr(mma.get_slice(thread), f"partition_{operand}")(make_identity_tensor(shape))


@pytest.mark.parametrize("operand", "ABC")
def test_one_warps_shares_are_those_of_cutes_atom(operand):
    atoms = map(decoded, map(json.loads, (DATA / "atoms.jsonl").read_text().splitlines()))
    (atom,) = (
        each
        for each in atoms
        if each["atom"] == "SM80_16x8x16_F32F16F16F32_TN" and each["operand"] == operand
    )
    shares = (tuple(share(make_tiled_mma(F16), operand, lane, atom["tile"])) for lane in range(32))
    assert tuple(shares) == atom["coords"]


@pytest.mark.parametrize("warps", WARPS, ids=str)
@pytest.mark.parametrize("atom", [F16, Mma("tf32"), Mma("s8"), Wgmma(16)], ids=str)
def test_a_warp_has_the_instructions_pattern_at_its_seat_in_every_repeat(atom, warps):
    mma, (down, across) = make_tiled_mma(atom, warps), map(size, warps)
    team = 32 if isinstance(atom, Mma) else 128
    for y, x in np.ndindex(down, across):
        operands = {
            "A": (atom.a_position, (atom.m, atom.k), (y, 0), (down, 1)),
            "C": (atom.d_position, (atom.m, atom.n), (y, x), (down, across)),
        }
        if team == 32:
            operands["B"] = (atom.b_position, (atom.n, atom.k), (x, 0), (across, 1))
        for operand, (position, piece, seat, seats) in operands.items():
            tiler = np.multiply(piece, seats)
            mine = share(mma, operand, team * warps(y, x) + 29, tuple((tiler * (2, 3)).tolist()))
            assert tuple(map(size, mine.layout))[1:] == (2, 3)
            for v, *repeat in np.ndindex(*map(size, mine.layout)):
                assert mine[v, *repeat] == tuple(tiler * repeat + np.multiply(piece, seat) + position(29, v))


@pytest.mark.parametrize("warps", WARPS, ids=str)
@pytest.mark.parametrize("atom", [*(ldmatrix(n, 16) for n in (1, 2, 4)), universal_copy(32, 16)], ids=str)
def test_a_copy_for_an_operand_delivers_its_share_in_order(atom, warps):
    mma = make_tiled_mma(F16, warps)
    for operand, make in ("A", make_tiled_copy_A), ("B", make_tiled_copy_B):
        for thread in range(5, 32 * size(warps), 32):
            delivered = make(atom, mma).get_slice(thread).partition_D(make_identity_tensor((128, 32)))
            assert list(delivered) == list(share(mma, operand, thread, (128, 32)))


@pytest.mark.parametrize(
    ("mistake", "says"),
    [
        (lambda: make_tiled_mma("f16"), "needs an instruction first"),
        (lambda: make_tiled_mma(F16, (2, 2)), r"write Layout\(\(2, 2\)\)"),
        (lambda: make_tiled_mma(F16, Layout(4)), "two modes"),
        (lambda: make_tiled_mma(F16, Layout((2, 2), (1, 4))), "no place for warp 2"),
        (lambda: make_tiled_copy_A(make_tiled_mma(F16), ldmatrix(4, 16)), "a copy atom and then a tiled MMA"),
        (lambda: share(make_tiled_mma(Wgmma(8)), "B", 0, (8, 16)), "no thread has a share"),
        (lambda: share(make_tiled_mma(F16), "C", 32, (16, 8)), "from 0 to 31"),
        (lambda: share(make_tiled_mma(F16), "C", 0, (24, 8)), "24 is not a multiple of 16"),
    ],
)
def test_a_mistake_is_named(mistake, says):
    with pytest.raises(LayoutError, match=says):
        mistake()


def test_clear_reaches_only_the_tensors_own_values():
    memory = np.ones(8)
    clear(make_tensor(memory, Layout((2, 2), (1, 4))).vectorize(2))
    assert memory.tolist() == [0, 0, 1, 1, 0, 0, 1, 1]


def matrices():
    a, b = np.random.default_rng(0).integers(-4, 5, (2, 64, 32)).astype(np.float16)
    return [zeros((64, 64)), a, b]


GEMM = "gemm(PRODUCT, a_part, b_part, total)"
PRODUCT = Program(
    """
    INPUT, OUTPUT = Layout((64, 32), (32, 1)), Layout((64, 64), (64, 1))
    TILE = composition(Swizzle(2, 3, 3), INPUT)
    ROWS = Layout((32, 4), (4, 1))
    PRODUCT = make_tiled_mma(Mma("f16"), Layout((2, 2)))
    from warpwise.layout import ldmatrix
    LOAD_A = make_tiled_copy_A(ldmatrix(4, float16), PRODUCT)
    LOAD_B = make_tiled_copy_B(ldmatrix(4, float16), PRODUCT)
    """,
    """
    a_tile = make_tensor(cuda.shared.array(2048, float16, alignment=128), TILE)
    b_tile = make_tensor(cuda.shared.array(2048, float16, alignment=128), TILE)
    copy(make_tensor(a, INPUT).distribute(ROWS, t), a_tile.distribute(ROWS, t))
    copy(make_tensor(b, INPUT).distribute(ROWS, t), b_tile.distribute(ROWS, t))
    cuda.syncthreads()
    mine = PRODUCT.get_slice(t)
    results = mine.partition_C(make_tensor(out, OUTPUT))
    a_part = make_fragment_like(mine.partition_A(a_tile))
    b_part = make_fragment_like(mine.partition_B(b_tile))
    total = make_fragment_like(results)
    clear(total)
    copy(LOAD_A, LOAD_A.get_slice(t).partition_S(a_tile), a_part)
    copy(LOAD_B, LOAD_B.get_slice(t).partition_S(b_tile), b_part)
    gemm(PRODUCT, a_part, b_part, total)
    copy(total, results)
    """,
    matrices,
    lambda a, b: a @ b.T,
    block=128,
)
RIGHT = {
    "two by two": PRODUCT,
    "seated along the rows": PRODUCT.edit("Layout((2, 2)) -> Layout((2, 2), (2, 1))"),
    "one below another": PRODUCT.edit("Layout((2, 2)) -> Layout((4, 1))"),
    "side by side": PRODUCT.edit("Layout((2, 2)) -> Layout((1, 4))"),
    "two squares of B at a time": PRODUCT.edit("_B(ldmatrix(4 -> _B(ldmatrix(2"),
    "with no ldmatrix": PRODUCT.edit("LOAD_A, LOAD_A.get_slice(t).partition_S -> mine.partition_A"),
    "a step at a time": PRODUCT.edit(
        f"{GEMM} -> for k in unrolled(2):\n"
        "    gemm(PRODUCT, a_part.tile((8, 2, 1), (0, 0, k)), b_part.tile((4, 4, 1), (0, 0, k)), total)"
    ),
}


@pytest.mark.parametrize("style", RIGHT)
def test_a_right_kernel_passes_and_does_each_multiply_add_once(style):
    assert RIGHT[style].assert_right().counts.tensor_multiply_adds == 64 * 64 * 32


@needs_compiler
@pytest.mark.parametrize("style", ["two by two", "a step at a time"])
def test_the_fragments_stay_in_registers(style):
    assert " 0 bytes of stack" in str(RIGHT[style].run().resources())


@pytest.mark.parametrize(
    ("edit", "kind", "line", "says"),
    [
        ("gemm(PRODUCT -> gemm(PRODUCT.atom", "compile-error", "gemm", "takes a tiled MMA first"),
        (
            "a_part, b_part, total -> b_part, a_part, total",
            "compile-error",
            "gemm",
            "(8 values, down, across)",
        ),
        ("a_part, b_part, total -> a, b_part, total", "compile-error", "gemm", "A must be a tensor"),
        ("b_part, total -> b_part, results", "compile-error", "gemm", "C must be adjacent registers"),
        (
            "b_part, total -> b_part, total.tile((4, 1, 4), (0, 0, 0))",
            "compile-error",
            "gemm",
            "A has 2×2 repeats, B 4×2 and C 1×4",
        ),
        ("clear(total) -> pass", "uninitialized-read", "copy(total", "total"),
        ("clear(total) -> clear(a_tile)", "compile-error", "clear", "would clear 2,048 values"),
    ],
)
def test_a_wrong_kernel_is_told_why(edit, kind, line, says):
    PRODUCT.edit(edit).assert_finding(kind, line, says)
