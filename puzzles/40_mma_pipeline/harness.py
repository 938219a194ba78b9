from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, blocks_for, card_has_room, multiply_adds
from warpwise.puzzle.rules import Agent, in_flight_during, no_spills, only_by, product_from

SMALL = {"DOWN": 1, "ACROSS": 2, "WARPS_DOWN": 2, "WARPS_ACROSS": 2, "DEPTH": 32, "STAGES": 3}
LARGE = {"DOWN": 4, "ACROSS": 8, "WARPS_DOWN": 2, "WARPS_ACROSS": 4, "DEPTH": 64, "STAGES": 3}
NARROW = LARGE | {"WARPS_ACROSS": 2}  # 96 KB of shared memory in place of 144: many cards give a block 99


def tile_shape(sizes: dict[str, int]) -> tuple[int, int]:
    return 16 * sizes["DOWN"] * sizes["WARPS_DOWN"], 8 * sizes["ACROSS"] * sizes["WARPS_ACROSS"]


def ring_bytes(sizes: dict[str, int]) -> int:
    return 2 * sizes["STAGES"] * sum(tile_shape(sizes)) * sizes["DEPTH"]


def full_size() -> dict[str, int]:
    return LARGE if card_has_room(ring_bytes(LARGE)) else NARROW


def launch(a: np.ndarray, b: np.ndarray, sizes: dict[str, int]) -> Case:
    rows, columns = tile_shape(sizes)
    return Case(
        a=a,
        b=b,
        grid=blocks_for((len(a), len(b)), (columns, rows)),
        block=32 * sizes["WARPS_DOWN"] * sizes["WARPS_ACROSS"],
        shared_bytes=ring_bytes(sizes),
        constants={**sizes, "PENDING": sizes["STAGES"] - 2},
        label=f"{sizes['STAGES']} stages of depth {sizes['DEPTH']}",
    )


def product(rng: Generator, m: int, n: int, k: int, sizes: dict[str, int]) -> Case:
    a, b = (rng.integers(-8, 9, (rows, k)).astype(np.float16) for rows in (m, n))
    return launch(a, b, sizes)


def cases(rng: Generator) -> Iterator[Case]:
    yield product(rng, 32, 32, 160, SMALL)
    yield product(rng, 1, 2, 8, SMALL)
    yield product(rng, 33, 30, 64, SMALL)
    yield product(rng, 31, 34, 88, SMALL | {"STAGES": 2})
    yield product(rng, 70, 42, 104, SMALL)
    yield product(rng, 5, 6, 72, SMALL | {"DEPTH": 64, "STAGES": 4})  # too few tiles to fill the ring
    yield product(rng, 37, 70, 264, SMALL | {"DEPTH": 64, "STAGES": 4})


def can_overlap(case: Case) -> bool:
    """K has to outlast the ring. With two stages, there is no later tile for a wait to leave in flight."""
    stages = case.constants["STAGES"]
    return stages > 2 and case.a.shape[1] > stages * case.constants["DEPTH"]


PUZZLE = Puzzle(
    task="Compute `out = a @ b.T`, all in float16, for any M, any even N and any K that is a multiple of 8. "
    "Copying, loading, multiplying and storing are written. Decide when each tile is fetched, and when it is "
    "safe to read. The check tries other values of `DEPTH`, and of `STAGES` from 2 up, and sets `PENDING` "
    "to match.",
    reference=lambda a, b: (a.astype(np.float32) @ b.astype(np.float32).T).astype(np.float16),
    output_type=np.float16,
    cases=cases,
    gpu_cases=lambda rng: [product(rng, 4096, 4096, 4096, full_size())],
    rules=[
        product_from("mma", multiply_adds),
        only_by("cp_async", "global", "load", "`a` and `b` are read only by `cp_async`.", of=("a", "b")),
        in_flight_during(Agent.CP_ASYNC, "mma", "Copies are in flight during the products.", can_overlap),
        in_flight_during(
            Agent.CP_ASYNC,
            "cp_async_wait_group",
            "With 3 stages or more, a wait leaves the later tiles in flight.",
            can_overlap,
        ),
        no_spills(),
    ],
    view="timeline",
    hints=[
        "While tile 0 is being multiplied, which tiles can be on their way? And when the warps have moved on "
        "to tile 1, whose stage is free?",
        "Commit after every `fetch`, so that a group is a tile. Start tiles 0 to `STAGES - 2` before the "
        "loop, and one more in each round, even past the end of K. A wait covers only a thread's own copies.",
        "To make a tile safe, `ptx.cp_async_wait_group(PENDING)` and then `cuda.syncthreads()`. The free "
        "stage is the one that `tile - 1` had, and tile `tile + STAGES - 1` goes there.",
    ],
)
