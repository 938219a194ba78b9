import math
from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from warpwise.puzzle import Call, Case, Puzzle, multiply_adds, product
from warpwise.puzzle.rules import Limit, loads_per_sm, on_tensor_cores, only_where

LONG_ENOUGH = 256  # With a shorter K, a product is over before a better plan could pay.


def call(rng: Generator, m: int, n: int, k: int, sms: int | None = None) -> Call:
    """Whole numbers, in so few places that float16 holds every sum exactly, however long K is."""
    a, b = (rng.integers(-2, 3, (rows, k)).astype(np.float16) for rows in (m, n))
    if k > 512:
        a *= rng.random(a.shape) < 512 / k
    return Call(a=a, b=b, multiprocessors=sms, label=f"m = {m:,}, n = {n:,}, k = {k:,}")


def cases(rng: Generator) -> Iterator[Call]:
    yield call(rng, 8, 8, 8, sms=4)
    # Puzzle 49's tile would leave six SMs idle, and small ones would take several waves.
    yield call(rng, 192, 256, 256, sms=8)
    # The smallest tile covers this, with a warp to spare. Its 41 turns cannot be shared evenly.
    yield call(rng, 40, 32, 2568, sms=8)
    # One more tile of 128×64 than SMs.
    yield call(rng, 128, 320, 256, sms=4)
    # Ragged on every side, with more tiles than SMs.
    yield call(rng, 264, 296, 72, sms=2)
    # Rows that straddle lines, and enough of them for two blocks to gain by sharing B.
    yield call(rng, 200, 216, 520, sms=2)
    # Splitting K only just pays for its meeting, so a count that is too low does without.
    yield call(rng, 32, 32, 1024, sms=8)


def gpu_cases(rng: Generator) -> Iterator[Call]:
    for m, n, k in [
        (8, 4096, 4096),
        (264, 248, 16392),
        (1000, 1528, 456),
        (2304, 5000, 504),
        (3072, 3072, 512),
    ]:
        yield call(rng, m, n, k)


def most_bytes(case: Case) -> int:
    """A square of `out` with the side s needs s rows of `a` and s of `b`, of 2k bytes each."""
    (m, k), n = case.a.shape, len(case.b)
    side = math.sqrt(m * n / case.multiprocessors)
    return int(1.5 * 2 * side * 2 * k)


PUZZLE = Puzzle(
    task="Finish the function `any_shape(out, a, b)`, which sets `out = a @ b.T`. All three are float16 "
    "device arrays: `a` is m×k and `b` is n×k, and m, n and k are multiples of 8. Fill the three gaps, in "
    "order. The check's products are small, so it gives you a small card too, with 2 to 8 SMs.",
    host_function=True,
    on_device=True,
    reference=product,
    cases=cases,
    gpu_cases=gpu_cases,
    drawn_case=3,
    output_type=np.float16,
    rules=[
        on_tensor_cores(multiply_adds),
        only_where(
            lambda case: case.a.shape[1] >= LONG_ENOUGH,
            loads_per_sm(
                Limit("6k√(mn ÷ SMs) bytes, which is 1.5 times the ideal. Only a poor plan does", most_bytes)
            ),
        ),
    ],
    view="timeline",
    hints=[
        "Take one gap at a time. How many tiles does the busiest SM make, how many turns does it spend on "
        "each, and what does one turn load? In `add_up`, what is `partial` still being used for when the "
        "first block arrives there?",
        "`busiest_loads`: the work takes `down * across` clusters, and `clusters_at_once(plan, sms)` "
        "run in a wave. Round every division up. `part_of_k`: each block must end where the next begins, and "
        "the last at `turns`. `add_up` needs a `cluster_sync` before the stores and another after them.",
        "The bytes are `waves * turns * 2 * (height + plan.columns) * DEPTH`. A block starts at "
        "`turns * rank // splits`. In `add_up`, a block that is not the owner calls "
        "`ptx.st_shared_cluster(partial, place(warp, rank, v), owner, total[v])` for each `v`, and the owner "
        "then adds `partial[place(warp, other, v)]` for each other rank.",
    ],
)
