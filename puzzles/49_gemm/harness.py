from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.ptx import TileFormat, Wgmma
from warpwise.puzzle import Case, Puzzle, blocks_for, multiply_adds, product
from warpwise.puzzle.rules import group_stays_in_flight, product_from, specialised_warps


def launch(a: np.ndarray, b: np.ndarray, grid: int | None, width: int = 256, stages: int = 4) -> Case:
    """Tiles of 128 × `width`. A grid of None has a block for each SM."""
    return Case(
        a=a, b=b, m=len(a), n=len(b), k=a.shape[1], grid=grid, block=384,
        constants={"MMA": Wgmma(width), "B": TileFormat(width, 64, swizzle=128), "STAGES": stages},
        label=f"tiles of 128×{width}, {stages} stages",
        maps={"out": ((16, 64), 128), "a": ((128, 64), 128), "b": ((width, 64), 128)},
        shared_bytes=2 * (stages * (128 + width) * 64 + 16 * 16 * 64),
    )  # fmt: skip


def operands(rng: Generator, m: int, n: int, k: int) -> list[np.ndarray]:
    """Whole numbers so small that float16 holds every sum exactly."""
    return [rng.integers(-2, 3, (rows, k)).astype(np.float16) for rows in (m, n)]


def cases(rng: Generator) -> Iterator[Case]:
    # Two tiles, so that the picture shows the products running on while the first is stored.
    yield launch(*operands(rng, 128, 256, 128), grid=1, width=128, stages=2)
    yield launch(*operands(rng, 128, 128, 256), grid=1, width=128, stages=2)
    # Three tiles of one turn each.
    yield launch(*operands(rng, 1, 264, 8), grid=1, width=128, stages=2)
    # One tile that goes round the ring three times, and a block with nothing to do.
    yield launch(*operands(rng, 3, 8, 328), grid=2, width=128, stages=2)
    # Six tiles, which the blocks cannot share evenly. A block's second tile starts in the middle of a lap.
    yield launch(*operands(rng, 150, 264, 200), grid=4, width=128, stages=3)
    # Fewer turns in a tile than stages.
    yield launch(*operands(rng, 129, 200, 136), grid=1)


def gpu_cases(rng: Generator) -> Iterator[Case]:
    for m, n, k in [(4099, 1528, 456), (1, 8, 8), (2304, 5000, 504)]:
        yield launch(*operands(rng, m, n, k), grid=None)


def tiles_per_block(case: Case) -> int:
    tiles = blocks_for(case.m, 128) * blocks_for(case.n, case.constants["B"].rows)
    return blocks_for(tiles, case.geometry.blocks)


PUZZLE = Puzzle(
    task="Compute `out = a @ b.T` in float16, where `a` is m×k and `b` is n×k, and all three come as tensor "
    "maps. Any m will do, and n and k are multiples of 8. There may be fewer blocks than tiles of `out`. In "
    "each block, warpgroup 2 is the producer, and 0 and 1 are the consumers. Fill the four gaps. The check "
    "tries other values of `MMA`, `B` and `STAGES`, so take every size from them.",
    reference=product,
    cases=cases,
    gpu_cases=gpu_cases,
    output_type=np.float16,
    rules=[
        product_from("wgmma", multiply_adds),
        group_stays_in_flight(tiles_per_block),
        specialised_warps(),
    ],
    view="timeline",
    hints=[
        "The kernel's gaps are puzzle 46 again, and the other is the store of puzzle 45. What is new is "
        "that a block has several tiles of `out`. Which stage does a tile's first turn use, and which is "
        "still held when its loop ends?",
        "`slot(count + turn)` gives the stage and the parity. The producer waits on `empty` with "
        "`parity ^ 1`. A consumer waits on `full`, issues `A.steps` products, commits, waits for all but one "
        "group, and frees the stage of the turn before. After the loop it waits for the rest, and frees the "
        "last stage too.",
        "The descriptors are `A.descriptor(shared, step, start, 64 * group)` and "
        "`B.descriptor(shared, step, start + A.size)`, with `start = stage * stage_size`. Only a tile's very "
        "first product does not accumulate. In the store, the registers are "
        "`packed[4 * piece + part]`, and a lane gives the address of row `lane % 16`, "
        "column `16 * part + lane // 16 * 8`.",
    ],
)
