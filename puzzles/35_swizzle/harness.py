from collections.abc import Iterator

from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, blocks_for, distinct, small
from warpwise.puzzle.rules import coalesced, even_work, no_bank_conflicts, shared_bytes


def cases(rng: Generator) -> Iterator[Case]:
    yield Case(a=small(rng, 8, 16), block=(32, 8))
    for shape in [(1, 1), (32, 32), (63, 33), (45, 70), (96, 160)]:
        yield Case(a=distinct(rng, *shape), grid=blocks_for(shape[::-1], (32, 32)), block=(32, 8))


PUZZLE = Puzzle(
    task="Transpose a matrix again, so that `out = a.T`. The launch, the loops and the guards are those of "
    "puzzle 26, but now there is no room for padding. Swizzle the tile by hand. Any arrangement without "
    "conflicts passes, but try `^`, which is what the lesson's swizzles do.",
    reference=lambda a: a.T,
    cases=cases,
    rules=[no_bank_conflicts(), shared_bytes(32 * 32 * 4), coalesced(slack=1.5), even_work(of="a", times=4)],
    view="tiles",
    hints=[
        "The 32 cells of a column have to go to 32 different banks. What differs from one of them to the "
        "next?",
        "Keep the cell of row `r` and column `c` in its own row, but at the column `c ^ r`. The first loop "
        "stores the cell of row `y` and column `x`. Which cell does the second want?",
        "Store to `tile[y, x ^ y]`. The second loop wants row `x` and column `y`, so put those into the same "
        "formula.",
    ],
)
