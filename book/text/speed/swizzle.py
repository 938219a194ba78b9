from dataclasses import replace

from warpwise.course.comparisons import Way, find_comparison


def declare(small):
    transpose = find_comparison("transpose", small)
    _, plain, padded = transpose.ways
    swizzled = replace(padded.calls[0], kernel=35)
    return replace(
        transpose,
        chapter=5,
        puzzle=35,
        introduction="""
            Here is the transpose of puzzle 26 with each kind of tile.
        """,
        listed=[],
        ways=[plain, padded, Way("a swizzled tile (puzzle 35)", swizzled)],
        counts=["conflicts"],
        conclusion="""
            A swizzle with a base of 0, as here, removes the same conflicts as padding does. It is nearly as
            fast: its XOR costs little while the kernel waits for DRAM. What swizzles add is that the tile has
            no gaps. So one with a base of 2 can do for vectors what this one does for single floats, and keep
            them whole and aligned for the wide copies that come next.
        """,
    )
