"""Carries out one atomic instruction for many threads, as if they took turns."""

import functools
from collections.abc import Callable

import numpy as np

from warpwise.sim.values import Vector

MAX_ROUNDS = 32


def take_turns(
    data: np.ndarray, at: np.ndarray, update: Callable[..., Vector], operands: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the value that each thread found, and the order in which the threads went.

    A card promises no order, so it is scrambled (always in the same way): a kernel cannot come to rely on it.
    """
    old = np.empty(len(at), data.dtype)
    waiting = _scrambled(len(at))
    turns: list[np.ndarray] = []
    if update is np.add and data.dtype.kind != "f":
        order = waiting[np.argsort(at[waiting], kind="stable")]
        amounts = operands[0][order]
        before = amounts.cumsum(dtype=data.dtype) - amounts
        firsts = np.searchsorted(at[order], at[order])
        old[order] = data[at[order]] + before - before[firsts]
        np.add.at(data, at, operands[0])
        return old, order
    while len(waiting) and len(turns) < 2 * MAX_ROUNDS:
        found = old[waiting] = data[at[waiting]]
        new = update(found, *(operand[waiting] for operand in operands))
        # Threads that would change nothing all go now. Then one thread goes for each cell.
        idle = same_bits(new, found)
        busy = np.flatnonzero(~idle)
        going = busy[np.unique(at[waiting[busy]], return_index=True)[1]]
        data[at[waiting[going]]] = new[going]
        turns += [waiting[idle], waiting[going]]
        idle[going] = True
        waiting = waiting[~idle]
    for position in waiting.tolist():  # a long queue at a few cells
        old[position] = data[at[position]]
        data[at[position]] = update(old[position], *(operand[position] for operand in operands))
    return old, np.concatenate([*turns, waiting])


@functools.lru_cache(maxsize=64)
def _scrambled(count: int) -> np.ndarray:
    order = np.random.default_rng(0).permutation(count)
    return order[::-1] if order[0] == 0 else order


def same_bits(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Equality under which NaN equals itself, and 0.0 differs from -0.0."""
    bits = f"u{left.dtype.itemsize}"
    return left.view(bits) == right.view(bits)
