from warpwise.course.algebra import Exercise, completes, composes, divides, inverts
from warpwise.layout import Layout

MATRIX = Layout((4, 8), (8, 1))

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
}
