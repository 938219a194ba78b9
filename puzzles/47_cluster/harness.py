from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Case, Puzzle, distinct, small
from warpwise.puzzle.rules import Limit, delivered_to_every_block, global_reads


def cases(rng: Generator) -> Iterator[Case]:
    for rows, depth, width, cluster in [(2, 4, 16, 2), (9, 12, 40, 3), (14, 7, 96, 7), (24, 16, 32, 8)]:
        make = small if rows == 2 else distinct
        yield Case(
            a=make(rng, rows, depth),
            weights=make(rng, depth, width),
            grid=rows,
            block=width,
            constants={"CLUSTER": cluster, "DEPTH": depth, "WIDTH": width},
            maps={"weights": ((depth // cluster, width), 0)},
            label=f"clusters of {cluster}",
        )


def reference(a: np.ndarray, weights: np.ndarray, CLUSTER: int) -> np.ndarray:
    products = a @ weights
    return products.reshape(-1, CLUSTER, products.shape[1]).cumsum(axis=1).reshape(products.shape)


def share(case: Case) -> int:
    return case.a.shape[1] + case.weights.size // case.constants["CLUSTER"]


PUZZLE = Puzzle(
    task="Block `r` computes row `r` of `a @ weights`, a thread for each column. Store in `out[r]` the sum "
    "of that row and those of all the earlier blocks of its cluster. `weights` is a tensor map whose box is "
    "one block's share, `DEPTH // CLUSTER` whole rows. The product is written. Bring in the weights, and "
    "add up the rows. A cluster has from 2 to 8 blocks, and `DEPTH` is a multiple of that.",
    reference=reference,
    cases=cases,
    rules=[
        replace(global_reads(per_block=Limit("`DEPTH + DEPTH * WIDTH // CLUSTER`", share)), view="owners"),
        replace(delivered_to_every_block("weights"), view="owners"),
    ],
    view="owners",
    hints=[
        "A block may read only one box of `weights`, but needs them all. How many bytes land on its "
        "mbarrier? Which blocks must be ready before it sends its box, and which must still be there when "
        "it reads?",
        "Block `rank` loads the rows from `rank * (DEPTH // CLUSTER)` on, to the same rows of `tile`, with "
        "a bit of `multicast` set for every block. You need `ptx.cluster_sync()` three times.",
        "Initialise, sync, expect `4 * DEPTH * WIDTH` bytes, load with `multicast=(1 << CLUSTER) - 1`, and "
        "wait. In the second gap: sync, add `ptx.ld_shared_cluster(products, t, other)` for each `other` "
        "below `rank`, store, and sync again.",
    ],
)
