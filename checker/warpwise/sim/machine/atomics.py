"""Carries out one atomic instruction for many threads, as if they took turns."""

from collections.abc import Callable

import numpy as np

from warpwise.sim.values import Vector


def take_turns(
    data: np.ndarray, at: np.ndarray, update: Callable[..., Vector], operands: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Returns the value that each thread found, and the order in which the threads went."""
    old = np.empty(len(at), data.dtype)
    if update is np.add and data.dtype.kind != "f":
        order = np.argsort(at, kind="stable")
        amounts = operands[0][order]
        before = amounts.cumsum(dtype=data.dtype) - amounts
        firsts = np.searchsorted(at[order], at[order])
        old[order] = data[at[order]] + before - before[firsts]
        np.add.at(data, at, operands[0])
        return old, order
    waiting, turns = np.arange(len(at)), []
    while len(waiting):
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
    return old, np.concatenate(turns)


def same_bits(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Equality under which NaN equals itself, and 0.0 differs from -0.0."""
    bits = f"u{left.dtype.itemsize}"
    return left.view(bits) == right.view(bits)
