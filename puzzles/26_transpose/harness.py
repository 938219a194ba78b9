from collections.abc import Iterator

from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, blocks_for, distinct, small, tied, tiny
from warpwise.puzzle.rules import coalesced, even_work, no_bank_conflicts, only_where


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=small(rng, 8, 16), block=(32, 8))
    thin = [((1, 1), 8), ((1, 33), 16), ((65, 1), 2), ((31, 7), 4), ((7, 63), 32)]
    wide = [((32, 32), 8), ((32, 64), 32), ((64, 40), 1), ((40, 64), 2), ((45, 70), 4), ((96, 160), 8)]
    for shape, rows in thin + wide:
        grid = blocks_for(shape[::-1], (32, 32))
        yield Case(a=distinct(rng, *shape), grid=grid, block=(32, rows), constants={"ROWS": rows})
    yield Case(a=tied(rng, 64, 32), grid=(2, 1), block=(32, 16), constants={"ROWS": 16})
    yield Case(a=tiny(rng, 8, 16), block=(32, 8))


def fills_sectors(case: Case) -> bool:
    """A row of fewer than 8 floats wastes part of its sector, however it is moved."""
    return min(case.a.shape) >= 8


PUZZLE = Puzzle(
    task="Transpose a matrix of any shape, so that `out = a.T`. Each 32×32 tile of `a` has a block of "
    "32×`ROWS` threads, so a thread moves `32 / ROWS` elements. The check runs your kernel with its "
    "`ROWS` set to each number that divides 32, so write `ROWS` and not 8. "
    "A block's tile starts at `a[top, left]`. `blockIdx.x` runs down `a`, and so from left to right in "
    "`out`. Sectors and shares are not counted for a matrix with a side below 8.",
    reference=lambda a: a.T,
    cases=cases,
    rules=[
        only_where(fills_sectors, coalesced(slack=1.5)),
        no_bank_conflicts(),
        only_where(fills_sectors, even_work(of="a", times=4)),
    ],
    view="turn",
    hints=[
        "`x` has to run along a row of `a` when you read, and along a row of `out` when you write. Where "
        "does the tile that starts at `a[top, left]` start in `out`?",
        "For `y` from `threadIdx.y` in steps of `ROWS`, copy `a[top + y, left + x]` to `tile[y, x]`. "
        "After a barrier, copy `tile[x, y]` to `out[left + y, top + x]`. Each copy needs its own guard.",
        "`tile[x, y]` goes down a column, and with rows of 32 that is all one bank. Define `PADDED = TILE "
        "+ 1` outside the kernel, and declare the tile as `(TILE, PADDED)`.",
    ],
)
