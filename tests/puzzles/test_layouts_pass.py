"""Right answers to the puzzles of chapter 5, and what they compile to."""

import re

import pytest

from tests.puzzles.answers import edited, verdict_on, with_body
from tests.support import needs_card, needs_compiler, zeros
from warpwise.course import stubs
from warpwise.course.catalog import find
from warpwise.gpu.compiler import link
from warpwise.layout import Layout

IMPORTS = "from warpwise.layout import *\nfrom warpwise.tensor import *\nfrom warpwise import ptx\n"


def answer(number, body, constants=""):
    """The solution's constants, these further ones, and another kernel."""
    return f"{edited(number).partition('@cuda.jit')[0]}{IMPORTS}{constants}\n{with_body(number, body)}"


ANSWERS = {
    29: answer(29, """
        c, r = cuda.grid(2)
        if r >= by_rows.shape[0] or c >= by_rows.shape[1]:
            return
        tile = (r >> 1) * (columns // 4) + (c >> 2)
        by_tiles[r, c] = memory[8 * tile + 4 * (r & 1) + (c & 3)]
        by_columns[r, c] = memory[rows * c + r]
        by_rows[r, c] = memory[c + columns * r]
        """),
    30: answer(30, """
        cache = cuda.shared.array((16, 16), float32)
        col, row = cuda.grid(2)
        cache[cuda.threadIdx.x, cuda.threadIdx.y] = make_tensor(a, SOURCE)[row, col]
        cuda.syncthreads()
        value = cache[cuda.threadIdx.x, cuda.threadIdx.y]
        out[row, col] = value + value
        """),
    31: answer(31, """
        mine = make_tensor(a, MATRIX).vectorize((1, 4)).distribute(THREADS, cuda.grid(1))
        yours = make_tensor(out, MATRIX).vectorize((1, 4)).distribute(THREADS, cuda.grid(1))
        for i in range(mine.shape[0]):
            for j in range(mine.shape[1]):
                p, q, r, s = mine[i, j]
                yours[i, j] = 10 + p, 10 + q, 10 + r, 10 + s
        """),
    32: answer(32, """
        t = cuda.threadIdx.x
        for v in range(labels.shape[1]):
            make_tensor(raked, TILE)[PATCHES(t, v)] = labels[t, v]
            make_tensor(blocked, TILE)[SPREAD(t, v)] = labels[t, v]
        """, """
TILE = Layout((4, 12), (12, 1))
_, PATCHES = make_layout_tv(THREADS, VALUES)
SPREAD = Layout(((4, 2), (3, 2)), ((4, 1), (16, 2)))"""),
    33: answer(33, """
        source = make_tensor(a, SOURCE).vectorize((1, 4)).distribute(THREADS, cuda.laneid)
        make_tensor(out, TARGET).vectorize((1, 4)).distribute(THREADS, cuda.laneid)[0] = source[0]
        """),
    34: answer(34, """
        mine = COPY.get_slice(cuda.threadIdx.x)
        height, width = COPY.tiler
        for down in range(a.shape[0] // height):
            for across in range(a.shape[1] // width):
                source = mine.partition_S(make_tensor(a, MATRIX).tile(COPY.tiler, (down, across)))
                held = make_fragment_like(source)
                copy(COPY, source, held)
                for i in ptx.unrolled(held.size):
                    held[i] = held[i] + float32(100 * down + 10 * across + i // 4)
                copy(COPY, held, mine.partition_D(make_tensor(out, MATRIX).tile(COPY.tiler, (down, across))))
        """),
    35: IMPORTS + edited(
        35,
        "ROWS = 8", "ROWS = 8\nSWIZZLED = composition(Swizzle(5, 0, 5), Layout((32, 32), (32, 1)))",
        "cuda.shared.array((TILE, TILE), float32)", "make_tensor(cuda.shared.array(1024, float32), SWIZZLED)",
        "x ^ y", "x", "y ^ x", "y",
    ),
    36: answer(36, """
        cache = cuda.shared.array((16, 16), float32, alignment=16)
        t, top, left = cuda.threadIdx.x, 16 * cuda.blockIdx.y, 16 * cuda.blockIdx.x
        mine = FETCH.get_slice(t)
        source = make_tensor(a, MATRIX).tile((16, 16), (cuda.blockIdx.y, cuda.blockIdx.x))
        copy(FETCH, mine.partition_S(source), mine.partition_D(make_tensor(cache, TILE)))
        ptx.cp_async_commit_group()
        ptx.cp_async_wait_group(0)
        cuda.syncwarp()
        for row in range(t // 16, 16, 2):
            out[top + row, left + t % 16] = 1 + cache[row, t % 16]
        """, "FETCH = make_tiled_copy(cp_async(128, 32), LOADERS, Layout((1, 4)))"),
}  # fmt: skip


def test_nested_loops_over_a_thread_s_own_cells_are_no_search():
    loops = """
        for down in range(2):
            for across in range(3):
                v = 3 * down + across
                {0}[idx2crd({1}(cuda.threadIdx.x, v), (ROWS, COLUMNS))] = labels[cuda.threadIdx.x, v]"""
    source = answer(32, loops.format("raked", "RAKED") + loops.format("blocked", "BLOCKED"))
    verdict = verdict_on(32, source, "compile")
    assert verdict.passed, verdict


@pytest.mark.parametrize("number", ANSWERS)
def test_another_right_answer_passes(number):
    verdict = verdict_on(number, ANSWERS[number], "compile")
    assert verdict.passed, verdict


@needs_card
@pytest.mark.parametrize("number", ANSWERS)
def test_another_right_answer_passes_on_the_card(number):
    verdict = verdict_on(number, ANSWERS[number], "gpu")
    assert verdict.passed and verdict.stages["gpu"].ran, verdict


@needs_compiler
@pytest.mark.parametrize(
    ("number", "shape", "count"), [(33, (4, 32), 1), (33, (8, 128), 8), (34, (8, 128), 8)]
)
def test_a_tiled_copy_compiles_to_128_bit_accesses_alone(number, shape, count):
    layout = Layout(shape, (shape[1], 1))
    kernel = stubs.solution(find(number)).specialise(dict.fromkeys(("SOURCE", "TARGET", "MATRIX"), layout))
    arguments = zeros(shape), zeros(shape)
    ptx = link(kernel, arguments, "ptx")[0].decode()
    accesses = re.findall(r"\b(ld|st)\.(?!param)(\S+)", ptx)
    assert [kind for kind, _ in accesses] == ["ld"] * count + ["st"] * count
    assert all(re.fullmatch(r"global\.(nc\.)?(v4\.[fbu]32|v2\.[bu]64)", rest) for _, rest in accesses), (
        accesses
    )
    assert not re.search(r"\bbra\b", ptx), "a loop would run an instruction more than once"
    assert re.findall(r"(\d+) bytes stack frame", link(kernel, arguments)[1]) == ["0"]
