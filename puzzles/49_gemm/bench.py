import numpy as np

from warpwise.puzzle import Case, blocks_for, harness_of, multiprocessors, square_benchmark


def case(a: np.ndarray, b: np.ndarray) -> Case:
    """The fewest blocks that need no more rounds than one for each SM would."""
    tiles = len(a) // 128 * len(b) // 256
    rounds = blocks_for(tiles, multiprocessors())
    return harness_of(__file__)["launch"](a, b, grid=blocks_for(tiles, rounds))


BENCHMARKS = [square_benchmark(side, case) for side in (4096, 8192)]
