"""Sizes and seeded arrays for the launches."""

import math
from typing import Any

import numpy as np

ALL_LANES = 0xFFFFFFFF


def blocks(count: int, per_block: int) -> int:
    return -(-count // per_block)


def shrunk(length: int, scale: int, multiple: int = 1) -> int:
    """About `length / scale`, as a positive multiple of `multiple`."""
    return max(length // scale // multiple, 1) * multiple


def side(length: int, scale: int, multiple: int = 32) -> int:
    """The side of a square that has about `scale` times less area."""
    return shrunk(length, math.isqrt(scale), multiple)


def zeros(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    return np.zeros(shape, dtype)


def rand(*shape: int, seed: int = 0, dtype: Any = np.float32) -> np.ndarray:
    """Uniform in [0, 1)."""
    return np.random.default_rng(seed).random(shape, dtype)


def ints(limit: int, *shape: int, seed: int = 0, dtype: Any = np.int32) -> np.ndarray:
    """Uniform in [0, limit)."""
    return np.random.default_rng(seed).integers(0, limit, shape, dtype)


def skewed(limit: int, *shape: int, seed: int = 0, dtype: Any = np.int32) -> np.ndarray:
    """In [0, limit), by Zipf's law: the chance of k is about proportional to 1 / (k + 1)."""
    values = np.exp(rand(*shape, seed=seed) * np.float32(math.log(limit + 1))) - 1
    return np.minimum(values.astype(np.int32), limit - 1).astype(dtype)


def shuffled(count: int, seed: int = 0) -> np.ndarray:
    """Each of 0 to count - 1 once."""
    return np.random.default_rng(seed).permutation(count).astype(np.int32)


def power_law(count: int, least: int, most: int, seed: int = 0) -> np.ndarray:
    """Lengths with a long tail, like the degrees of a social network. Their mean is near 3 * least."""
    lengths = least * (1 + np.random.default_rng(seed).pareto(1.5, count))
    return np.minimum(lengths, most).astype(np.int32)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of some packed rows starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def photo(height: int, width: int, seed: int = 0) -> np.ndarray:
    """Broad patches of light and shade, with some grain."""
    y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    light = 120 + 70 * np.sin(x / 97 + seed) * np.cos(y / 61) + 40 * np.sin(x / 23) * np.sin(y / 37 + seed)
    return light.astype(np.uint8) + ints(16, height, width, seed=seed, dtype=np.uint8)
