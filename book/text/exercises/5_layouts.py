import numpy as np
from numba import cuda, float32

from warpwise import simulate
from warpwise.course.algebra import Exercise, completes, composes, divides, inverts
from warpwise.course.questions import Choice, Question
from warpwise.layout import Layout, Swizzle, composition
from warpwise.tensor import copy_async, cp_async_commit_group, cp_async_wait_group, make_tensor

MATRIX = Layout((4, 8), (8, 1))


def index_or_offset():
    layout = Layout((4, 6), (6, 1))
    return layout(9)


def whose_cells():
    numbers = make_tensor(np.arange(16), Layout((4, 4), (4, 1)))
    seats = Layout((2, 2), (2, 1))
    return sorted(numbers.distribute(seats, 1))


def half_a_swizzle():
    swizzled = composition(Swizzle(3, 2, 3), Layout((32, 32), (32, 1)))

    @cuda.jit
    def fill_a_column():
        tile = make_tensor(cuda.shared.array(1024, float32), swizzled)
        tile[cuda.threadIdx.x, 0] = 1

    return simulate(fill_a_column, 1, 32).counts.shared_store_wavefronts


def which_have_landed():
    triple = Layout(3)

    @cuda.jit
    def read_one(out, a, which):
        source, target = make_tensor(a, triple), make_tensor(cuda.shared.array(3, float32), triple)
        for i in range(3):
            copy_async(source.tile(1, i), target.tile(1, i))  # element i alone
            cp_async_commit_group()
        cp_async_wait_group(1)
        out[0] = target[which]
        cp_async_wait_group(0)

    out, a = np.zeros(1, np.float32), np.ones(3, np.float32)
    return [which for which in range(3) if not simulate(read_one, 1, 1, out, a, which).findings]


EXERCISES = {
    "every_other": Exercise(
        task=(
            "What is the composition of the matrix `(4,8):(8,1)` with `(2,4):(2,8)`? Take one mode at a time."
        ),
        objections=composes(MATRIX, Layout((2, 4), (2, 8))),
        answer=Layout((2, 4), (16, 2)),
        why="Index 2 is two rows down, at offset 16. Index 8 is two columns along, at offset 2. So this is "
        "every other row and every other column.",
    ),
    "even_rows": Exercise(
        task="And with `8:2`? List the eight offsets first. No one stride gives them, so the answer needs "
        "two modes.",
        objections=composes(MATRIX, Layout(8, 2)),
        answer=Layout((2, 4), (16, 1)),
        why="The offsets are 0, 16, 1, 17 and so on: two steps of 2 rows use up a column, and then the next "
        "begins. This is where nested modes come from.",
    ),
    "complement": Exercise(
        task="`(2,2):(1,8)` covers the offsets 0, 1, 8 and 9. What is its complement in 48?",
        objections=completes(Layout((2, 2), (1, 8)), 48),
        answer=Layout((4, 3), (2, 16)),
        why="Copies at 0, 2, 4 and 6 fill the gap, and cover 0 to 15. Those four then repeat every 16.",
    ),
    "divide": Exercise(
        task="What is the zipped divide of the matrix `(6,8):(8,1)` into tiles of 2×4? Its shape has the "
        "form ((rows in a tile, columns in a tile), (tiles down, tiles across)).",
        objections=divides(Layout((6, 8), (8, 1)), (2, 4)),
        answer=Layout(((2, 4), (3, 2)), ((8, 1), (16, 4))),
        why="Inside a tile, the strides are the matrix's own. The next tile down is 2 rows away, which is "
        "16, and the next across is 4 columns away.",
    ),
    "inverse": Exercise(
        task="`(3,4):(4,1)` numbers 12 seats along the rows. What is its right inverse, which takes a seat's "
        "number to its index down the columns? Write out where 0, 1, 2, 3, 4 and 5 go first.",
        objections=inverts(Layout((3, 4), (4, 1))),
        answer=Layout((4, 3), (3, 1)),
        why="The numbers 0 to 3 lie along a row, and each step to the right adds 3 to the index. After those "
        "four comes the next row, which adds 1.",
    ),
    "index_or_offset": Question(
        "A row-major layout is given one number. What comes out?",
        index_or_offset,
        [
            Choice(8, "In 4 rows, index 9 is the cell (9 % 4, 9 // 4), or (1, 2). That lies at 1*6 + 2*1."),
            Choice(
                9,
                "That counts along the rows, as NumPy's `a.flat` does. But an index counts in the same "
                "order whatever the strides are.",
            ),
            Choice(13, "That is the cell (2, 1). Which mode changes fastest as the index goes up?"),
            Choice(54, "That is where row 9 would start. A single number is not the first coordinate."),
        ],
        answer="a",
    ),
    "whose_cells": Question(
        "Four threads share a 4×4 matrix of the numbers 0 to 15, row by row. Which does thread 1 get?",
        whose_cells,
        [
            Choice(
                [2, 3, 6, 7],
                "Those are one solid 2×2 tile, which is what `tile` gives. `distribute` keeps the other half "
                "of the divide.",
            ),
            Choice(
                [4, 6, 12, 14],
                "Those lie under the seat (1, 0), whose index is 1. But a seating plan gives the thread's "
                "number as its result. Which seat gives 1?",
            ),
            Choice(
                [1, 3, 9, 11],
                "Thread 1 sits at (0, 1), and the plan repeats every 2 rows and every 2 columns.",
            ),
            Choice(
                [1, 5, 9, 13],
                "That deals the cells out in turn, as a grid-stride loop does. But this plan is 2×2, and "
                "covers two rows at a time.",
            ),
        ],
        answer="c",
    ),
    "half_a_swizzle": Question(
        "A warp writes one column of a tile whose swizzle is made for vectors. How many wavefronts is that?",
        half_a_swizzle,
        [
            Choice(1, "That needs 32 different banks. How many different values can 3 bits have?"),
            Choice(
                4,
                "Three bits of the row send the column to 8 banks, and rows 8 apart meet again. So each of "
                "those banks has 4 lanes. A swizzle cures only the accesses that it was chosen for.",
            ),
            Choice(8, "That is how many banks are used. They work at once: count the lanes that share one."),
            Choice(32, "That is the cost with no swizzle. This one does move column 0, in most rows."),
        ],
        answer="b",
    ),
    "which_have_landed": Question(
        "A thread copies three elements, each as a group of its own, and waits. Which may it then read?",
        which_have_landed,
        [
            Choice([0], "The number in the wait is not how many groups it waits for."),
            Choice([1], "The number in the wait does not name a group. It is a count."),
            Choice([0, 1, 2], "On a card all three may have landed, by luck. But this wait promises less."),
            Choice([0, 1], "The wait lets the latest 1 group stay in flight, and covers all before it."),
        ],
        answer="d",
    ),
}
