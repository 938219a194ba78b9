from dataclasses import replace

from warpwise.course.comparisons import Call, Way, find_comparison
from warpwise.puzzle import blocks_for


def declare(small):
    matmul = find_comparison("matmul", small)
    shape, _ = matmul.outputs["out"]
    in_registers = Call(28, "out a b", blocks_for(shape, (32, 32)), (8, 8))
    return replace(
        matmul,
        chapter=4,
        puzzle=28,
        introduction="""
            Here are the two products of chapter 2 again, with this one below them.
        """,
        listed=[],
        ways=[*matmul.ways, Way("4×4 outputs a thread (puzzle 28)", in_registers)],
        counts=["instructions"],
        conclusion="""
            All three make the same multiply-adds. Each is faster than the last because it uses a value more
            often once it has fetched it: first from shared memory, then from registers. Even the last
            spends most of its instructions on other things than multiply-adds. Libraries give a thread 8×8
            outputs or more.
        """,
    )
