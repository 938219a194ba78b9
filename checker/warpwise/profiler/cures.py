"""What to try against each cause of slowness, and the puzzle that teaches it."""

from typing import NamedTuple


class Cure(NamedTuple):
    puzzle: str
    words: str


CURES = {
    # Global memory
    "strided": Cure(
        "25 coalescing",
        "Let threads that are neighbours in `threadIdx.x` take elements that are neighbours in memory, "
        "along the last index. Swap what the threads do, or the array's axes.",
    ),
    "turned": Cure(
        "26 transpose",
        "One array is taken along its rows and the other along its columns. Copy a tile into shared memory "
        "row by row, and read it from there column by column.",
    ),
    "rows": Cure(
        "14 axis_sum",
        "Give a row to a block or a warp in place of a thread, so that neighbours read side by side. "
        "If a thread takes only a few elements in a row, load those as a vector.",
    ),
    "scattered": Cure(
        "25 coalescing", "Sort or group the work, so that a warp's indices lie close together."
    ),
    "reuse": Cure(
        "16 matmul", "Load each tile into shared memory once, and let the whole block use it there."
    ),
    "larger tiles": Cure("28 register_tiles", "Give a block a larger tile, so that each load is used more."),
    "fewer bytes": Cure(
        "27 vector_add",
        "At that limit, only moving fewer bytes helps much: a smaller type, or one kernel in place of two.",
    ),
    # Memory on the chip
    "conflicts": Cure(
        "26 transpose",
        "Let a warp's lanes use different banks: pad each row of the shared array, or change the index.",
    ),
    "registers": Cure(
        "28 register_tiles", "Give each thread several outputs, so that a value it reads is used many times."
    ),
    "local": Cure(
        "28 register_tiles",
        "Keep a local array small and index it only in loops of a fixed length, or else use shared memory.",
    ),
    "constant": Cure(
        "09 shared_tile", "Where lanes want different entries, keep the table in shared memory."
    ),
    # Atomics
    "one cell": Cure(
        "22 grid_sum", "Combine the values in each block first, so that a block makes one atomic."
    ),
    "few cells": Cure(
        "21 histogram", "Add up in shared memory, and add each block's totals to the result once."
    ),
    "fewer blocks": Cure(
        "22 grid_sum",
        "Launch about 1,000 blocks, which go through the data in a grid-stride loop. Each keeps totals of "
        "its own, and adds them to the result once, at the end.",
    ),
    "retries": Cure("21 histogram", "Add integers where you can, or add up in registers before the atomic."),
    "warp on a cell": Cure(
        "18 warp_sum", "Combine a warp's values by shuffles first, so that one lane adds them."
    ),
    # Instructions
    "idle": Cure(
        "17 divergence", "Give like work to neighbouring threads, so that a warp is all busy or all idle."
    ),
    "barriers": Cure(
        "22 grid_sum",
        "Let each thread do more before the first barrier, and finish within a warp by shuffles.",
    ),
    "float64": Cure(
        "10 pooling", "Write constants and starting values as `float32(0.5)`, and integers as `float32(i)`."
    ),
    "real float64": Cure("10 pooling", "Use float32 where its precision is enough."),
    "division": Cure(
        "07 blocks_2d",
        "Make the divisor a constant outside the kernel, or get rows and columns from a 2D grid.",
    ),
    "fixed tiles": Cure(
        "16 matmul",
        "Work through shared tiles of a fixed size: their loops unroll, and need next to no indices.",
    ),
    "indices": Cure(
        "28 register_tiles",
        "Look at the costliest lines. Work out an index or a guard once, outside its loop, and give a loop "
        "constant bounds where you can, so that it unrolls.",
    ),
    "special": Cure(
        "23 softmax",
        "A division, a power or a function such as `sqrt` is dear. Work each one out once and reuse it, or "
        "try `@cuda.jit(fastmath=True)`.",
    ),
    "arithmetic": Cure(
        "37 mma", "Look for work that the costliest lines repeat. A matrix product can use the tensor cores."
    ),
    "near the roof": Cure(
        "27 vector_add",
        "DRAM is nearly as busy, so there is little to gain. Several elements for each thread may get it.",
    ),
    "mma": Cure("41 wgmma", "On an H100, only `wgmma` reaches the tensor cores' full rate."),
    "wgmma": Cure("49 gemm", "That is the card's highest rate, so there is little left to gain."),
    # The shape of the launch
    "more blocks": Cure(
        "14 axis_sum",
        "It takes about 270,000 busy threads to fill the card. With a grid-stride loop, launch more blocks. "
        "Without one, let a warp or a block share the work that one thread does now.",
    ),
    "larger blocks": Cure("27 vector_add", "Use blocks of 128 or 256 threads."),
    "smaller blocks": Cure(
        "28 register_tiles",
        "Let a block need less, so that more warps fit and one can run while others wait.",
    ),
    "more work": Cure("08 grid_stride", "Let each thread take several elements, in a grid-stride loop."),
    "in flight": Cure(
        "27 vector_add",
        "Let each thread start several loads before it uses the first, or load 128 bits at once.",
    ),
    "share": Cure("14 axis_sum", "Share a long piece of work among the threads of a warp or a block."),
}
