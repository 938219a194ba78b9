"""Wrong answers to the puzzles of chapter 5."""

import textwrap

import pytest

from tests.puzzles.answers import assert_fails, edited, verdict_on, with_body
from tests.support import needs_compiler

SHARE = "make_tensor(a, MATRIX).vectorize((1, 4)).distribute(THREADS, t)"
VECTOR_SUM = "target[i] = (x[0] + 10, x[1] + 10, x[2] + 10, x[3] + 10)"
LOAD, STORE = "copy(COPY, source, fragment)", "copy(COPY, fragment, target)"
WAIT, BARRIER = "cp_async_wait_group(0)", "cuda.syncthreads()"
BLOCK = "(cuda.blockIdx.y, cuda.blockIdx.x)"
TWO_BLOCKS = "(min(cuda.blockIdx.y, 1), min(cuda.blockIdx.x, 1))"
TARGET = "TARGET = Layout((4, 32), (32, 1))"
HELD = "fragment[(v, atom), down, across]"
TILE_STORE, TILE_LOAD = "tile[y, x ^ y]", "tile[x, y ^ x]"

# Each has the puzzle, the edits to its solution, the finding, the line to blame, and part of the message.
MISTAKES = {
    "column-major by the width": (
        29, ["col * rows", "col * columns"], "out-of-bounds", "by_columns[", "memory[",
    ),
    "row-major by the height": (
        29, ["row * columns + col", "row * rows + col"], "wrong-result", "by_rows[", "[1, 0]",
    ),
    "nested parts swapped": (
        29, ["col % 4 + col // 4 * 8", "col // 4 + col % 4 * 2"], "wrong-result", "by_tiles[", "[0, 1]",
    ),
    "first case's stride": (29, ["2 * columns", "16"], "wrong-result", "by_tiles[", "should be"),
    "offset for value": (
        29, ["memory[down + across]", "down + across"], "wrong-result", "by_tiles[", "should be",
    ),
    "no guard": (29, ["row < rows and col < columns", "True"], "out-of-bounds", "by_rows[", "out of bounds"),
    "guard off by one": (
        29, ["col < columns", "col <= columns"], "out-of-bounds", "by_rows[", "out of bounds",
    ),
    "or for and": (29, ["rows and", "rows or"], "out-of-bounds", "by_rows[", "out of bounds"),
    "local index": (
        29, ["cuda.grid(2)", "cuda.threadIdx.x, cuda.threadIdx.y"],
        "wrong-result", "by_rows[", "never written",
    ),
    "read twice": (
        29, ["memory[down + across]", "max(memory[down + across], memory[down + across])"],
        "rule", "by_tiles[", "4 global reads",
    ),
    "tile coordinate swapped": (
        30, [BLOCK, "(cuda.blockIdx.x, cuda.blockIdx.y)"], "out-of-bounds", "source =", "axis 0",
    ),
    "tile coordinate in cells": (
        30, [BLOCK, "(cuda.blockIdx.y * 2, cuda.blockIdx.x * 2)"],
        "out-of-bounds", "source =", "tile coordinate",
    ),
    "one tile for all": (30, [BLOCK, "(0, 0)"], "wrong-result", "target[", "never written"),
    "two tiles only": (30, [BLOCK, TWO_BLOCKS], "wrong-result", "target[", "never written"),
    "the wrong tensor's layout": (30, ["(a, SOURCE)", "(a, TARGET)"], "wrong-result", "target[", "should be"),
    "threads transposed": (
        30, ["x, y = cuda", "y, x = cuda"], "out-of-bounds", "= source[", "(3,5) tensor",
    ),
    "threads mirrored": (
        30, ["    at = ", "    x = cuda.blockDim.x - 1 - x\n    at = "],
        "rule", "= source[", "belongs to thread (x=0, y=0)",
    ),
    "shared memory as decoration": (
        30, ["target[y, x] = staged[y, x]", "target[y, x] = 2 * value", "staged[y, x] = source[y, x]",
             "value = source[y, x]\n    staged[y, x] = value"],
        "rule", "target[", "shared memory",
    ),
    "shared memory assumed zero": (
        30, ["staged[y, x] = source", "staged[y, x] += source"], "uninitialized-read", "+=", "cache[0]",
    ),
    "adding into the output": (
        30, ["target[y, x] =", "target[y, x] +="], "uninitialized-read", "+=", "out[0, 0]",
    ),
    "input overwritten": (
        30, ["staged[y, x] *= 2", "staged[y, x] *= 2\n    source[y, x] = 0"],
        "wrong-result", "= 0", "is an input",
    ),
    "shared array sized by an argument": (
        30, ["array(256,", "array(a.size,"], "compile-error", "shared.array", "constant",
    ),
    "layout made in the kernel": (
        30, ["(a, SOURCE)", "(a, Layout(a.shape))"], "compile-error", "source =", "outside the kernel",
    ),
    "distribute before vectorize": (
        31, [SHARE, "make_tensor(a, MATRIX).distribute(THREADS, t).vectorize((1, 4))"],
        "compile-error", "source[i]", "call `vectorize` before `distribute`",
    ),
    ("layout for a " "tile's shape"): (
        30, ["tile(TILE.shape", "tile(TILE"], "compile-error", "source =", "`.shape`",
    ),
    "vector down a column": (31, ["(1, 4)", "(2, 1)"], "compile-error", "source[i]", "wrong axis"),
    "threads that do not divide the tile": (
        31, ["distribute(THREADS", "distribute(ODD", "THREADS =", "ODD = Layout((3, 2))\nTHREADS ="],
        "compile-error", "source =", "4 is not a multiple of 3",
    ),
    "first vector only": (
        31, ["range(source.size)", "range(1)"], "wrong-result", "target[i]", "never written",
    ),
    "tuple plus number": (31, [VECTOR_SUM, "target[i] = x + 10"], "compile-error", "x + 10", "one at a time"),
    "from the thread's number": (31, ["x[0] + 10,", "t + 10,"], "wrong-result", "target[i]", "out[0, 0]"),
    "threads in reverse": (
        31, ["t = cuda.threadIdx.x", "t = cuda.blockDim.x - 1 - cuda.threadIdx.x"],
        "rule", "source[i]", "a[0, 0] is read by thread 3, but it belongs to thread 0",
    ),
    "each vector read twice": (
        31, ["(x[0] + 10,", "(source[i][0] + 10,"], "rule", "target[i]", "read 2 times",
    ),
    "index split by the width": (
        32, ["raked[index % ROWS, index // ROWS]", "raked[index // COLUMNS, index % COLUMNS]"],
        "wrong-result", "raked[index", "raked[0, 1]",
    ),
    "no inverse": (
        32, ["right_inverse(raked_product(THREADS, VALUES))", "raked_product(THREADS, VALUES)"],
        "out-of-bounds", "raked[index", "raked[0, 12]",
    ),
    "raked for blocked": (
        32, ["(blocked_product(", "(raked_product("], "wrong-result", "blocked[index", "blocked[0, 1]",
    ),
    "factors swapped": (
        32, ["blocked_product(THREADS, VALUES)).with_shape((THREAD_COUNT, VALUE_COUNT))",
             "blocked_product(VALUES, THREADS)).with_shape((48,))", "BLOCKED(t, v)", "BLOCKED(t + 8 * v)"],
        "wrong-result", "blocked[index", "should be",
    ),
    "another thread's cells": (
        32, ["t = cuda.threadIdx.x", "t = 7 - cuda.threadIdx.x"],
        "rule", "raked[index", "written by thread 7",
    ),
    "no atom": (33, [LOAD, "copy(source, fragment)"], "rule", "copy(source", "4 global loads"),
    "narrow atom": (33, ["(128, float32)", "(64, float32)"], "rule", LOAD, "64 bits at a time"),
    "narrow store": (33, [STORE, "copy(fragment, target)"], "rule", "copy(fragment", "4 global stores"),
    "threads down the columns": (
        33, ["(4, 8), (8, 1)", "(4, 8), (1, 4)"],
        "rule", LOAD, "a[0, 4] is read by thread 4, but it belongs to thread 1",
    ),
    "fragment never filled": (33, [LOAD, "pass"], "uninitialized-read", STORE, "fragment"),
    "copied backwards": (
        33, [LOAD, "copy(COPY, fragment, source)"], "uninitialized-read", "fragment, source", "fragment",
    ),
    "the target's layout for the source": (
        33, ["(a, SOURCE)", "(a, TARGET)"], "wrong-result", STORE, "out[1, 0]",
    ),
    "wide atom on a column-major tensor": (
        33, [TARGET, "TARGET = Layout((4, 32), (1, 4))"], "compile-error", STORE, "column-major",
    ),
    "wide atom on misaligned rows": (
        33, [TARGET, "TARGET = Layout((4, 32), (31, 1))"], "misaligned", STORE, "16",
    ),
    "tiler that does not divide the tensor": (
        33, ["(4, 8), (8, 1)", "(8, 4), (4, 1)"], "compile-error", "partition_S", "4 is not a multiple of 8",
    ),
    "down and across swapped": (
        34, ["100 * down + 10 * across", "100 * across + 10 * down"], "wrong-result", STORE, "out[0, 8]",
    ),
    "second atom forgotten": (34, ["10 * across + atom", "10 * across"], "wrong-result", STORE, "out[0, 4]"),
    "modes in the wrong order": (
        34, ["[(v, atom), down", "[(atom, v), down"], "out-of-bounds", "+=", "part 1 of axis 0",
    ),
    "stored a value at a time": (
        34, [f"{HELD} +=", f"target[(v, atom), down, across] = {HELD} +", STORE, "pass"],
        "rule", "target[", "32-bit access",
    ),
    "stored twice": (34, [STORE, f"{STORE}\n    {STORE}"], "rule", STORE, "written 2 times"),
    "no swizzle": (
        35, [TILE_STORE, "tile[y, x]", TILE_LOAD, "tile[x, y]"], "rule", "tile[x, y]", "bank conflicts",
    ),
    "only the store swizzled": (35, [TILE_LOAD, "tile[x, y]"], "wrong-result", "tile[x, y]", "out[0, 1]"),
    "too few bits": (
        35, [TILE_STORE, "tile[y, x ^ (y & 7)]", TILE_LOAD, "tile[x, y ^ (x & 7)]"],
        "rule", "x & 7", "bank conflicts",
    ),
    "padding": (
        35, [TILE_STORE, "tile[y, x]", TILE_LOAD, "tile[x, y]", "(TILE, TILE)", "(TILE, 33)"],
        "rule", "tile[y, x]", "4,224 bytes",
    ),
    "a second array": (
        35, ["    x = cuda", "    more = cuda.shared.array(8, float32)\n    more[0] = 1\n    x = cuda"],
        "rule", "more[0]", "4,128 bytes",
    ),
    "no tile at all": (
        35, [f"{TILE_STORE} = value", "pass", TILE_LOAD, "a[top + x, left + y]"],
        "rule", "a[top + x", "sectors",
    ),
    "barrier not called": (35, [BARRIER, "cuda.syncthreads"], "race", TILE_LOAD, "tile["),
    "read before the wait": (
        36, [WAIT, "pass", "cells[i] + 1", f"cells[i] + 1\n    {WAIT}"],
        "async-hazard", "cells[i]", "cp_async_wait_group",
    ),
    "barrier before the wait": (
        36, [f"{WAIT}\n    {BARRIER}", f"{BARRIER}\n    {WAIT}"],
        "async-hazard", "cells[i]", "only from a barrier that comes after",
    ),
    "one group left in flight": (36, [WAIT, "cp_async_wait_group(1)"], "async-hazard", "cells[i]", "cache["),
    "no commit": (
        36, ["    cp_async_commit_group()\n", ""], "async-hazard", "cells[i]", "cp_async_commit_group",
    ),
    "an ordinary copy": (
        36, ["import copy_async,", "import copy,", "copy_async(", "copy("], "rule", "copy(", "ordinary load",
    ),
    "staged but not used": (
        36, ["results = staged.", "results = source."], "rule", "cells[i]", "ordinary load",
    ),
    "copied a cell at a time": (
        36, ["source.vectorize((1, 4))", "source", "staged.vectorize((1, 4))", "staged"],
        "rule", "copy_async(", "a[0, 1] is read by thread 1",
    ),
    "loaders write back": (
        36, ["staged.distribute(WORKERS", "staged.distribute(LOADERS", "target.distribute(WORKERS",
             "target.distribute(LOADERS"],
        "rule", "results[i]", "out[0, 4] is written by thread 0",
    ),
    "unaligned tile": (
        36, ["array((16, 16), float32, alignment=16)",
             "array(260, float32, alignment=16)[1:]"],
        "misaligned", "copy_async(", "16",
    ),
    "two blocks only": (36, [BLOCK, TWO_BLOCKS], "wrong-result", "results[i]", "never written"),
}  # fmt: skip


@pytest.mark.parametrize("name", MISTAKES)
def test_it_fails_with_the_right_finding_and_line(name):
    number, edits, kind, on, says = MISTAKES[name]
    verdict = assert_fails(number, edited(number, *edits), kind, on)
    assert says in verdict.findings[0].message, verdict


@needs_compiler
def test_a_fragment_indexed_at_run_time_breaks_the_rule_on_spills():
    verdict = verdict_on(34, edited(34, "unrolled(downs)", "range(len(a) // COPY.tiler[0])"), "compile")
    assert verdict.findings[0].kind == "rule" and "local memory" in verdict.findings[0].summary


SEARCHES = {
    "rows and columns": "for r in range(4):\n  for c in range(12):  # here",
    "indices": "for i in range(48):  # here\n    r, c = i % 4, i // 4",
    "skipping": "for i in range(48):  # here\n    r, c = i % 4, i // 4\n"
    "    if R(r, c) % 8 != t and B(r, c) % 8 != t:\n        continue",
}


@pytest.mark.parametrize("search", SEARCHES)
def test_a_thread_that_searches_for_its_cells_breaks_a_rule(search):
    body = f"""t = cuda.threadIdx.x\n{SEARCHES[search]}
    if R(r, c) % 8 == t:
        raked[r, c] = labels[t, R(r, c) // 8]
    if B(r, c) % 8 == t:
        blocked[r, c] = labels[t, B(r, c) // 8]"""
    products = "R, B = raked_product(THREADS, VALUES), blocked_product(THREADS, VALUES)\n"
    verdict = assert_fails(32, edited(32) + products + with_body(32, body), "rule", "# here")
    assert "48 of them here" in verdict.findings[0].message


EACH_CELL = "for r in range({0}.shape[0]):\n    for c in range({0}.shape[1]):\n        {1}  # here"
SERIAL = {
    29: EACH_CELL.format(
        "by_rows",
        "by_rows[r, c], by_columns[r, c], by_tiles[r, c] = memory[r * columns + c], memory[r + c * rows], "
        "memory[r % 2 * 4 + r // 2 * 2 * columns + c % 4 + c // 4 * 8]",
    ),
    30: EACH_CELL.format("out", "out[r, c] = 2 * a[r, c]"),
    31: EACH_CELL.format("out", "out[r, c] = a[r, c] + 10"),
    32: EACH_CELL.format(
        "raked",
        "raked[r, c], blocked[r, c] = labels[r // 2 * 4 + c // 3, r % 2 * 3 + c % 3], "
        "labels[r % 2 * 4 + c % 4, r // 2 * 3 + c // 4]",
    ),
    33: EACH_CELL.format("out", "out[r, c] = a[r, c]"),
    34: "h, w = COPY.tiler\nn = w * h // cuda.blockDim.x\n"
    + EACH_CELL.format("out", "out[r, c] = a[r, c] + r // h * 100 + c // w * 10 + c % n // 4"),
    35: EACH_CELL.format("out", "out[r, c] = a[c, r]"),
    36: EACH_CELL.format("out", "out[r, c] = a[r, c] + 1"),
}


@pytest.mark.parametrize("who", ["cuda.grid(2) == (0, 0)", "cuda.grid(1) >= 0"], ids=["one", "every"])
@pytest.mark.parametrize("number", SERIAL)
def test_a_thread_that_does_it_all_breaks_a_rule(number, who):
    body = f"if {who}:\n{textwrap.indent(SERIAL[number], '    ')}"
    assert_fails(number, edited(number) + with_body(number, body), "rule", "# here")
