from math import ceil

from warpwise.course.questions import Choice, Question


def one_more_row():
    def waves(m, n):
        return ceil(ceil(m / 128) * ceil(n / 256) / 132)

    return waves(1536, 2816), waves(1544, 2816)


def best_of_three():
    def busiest_loads(plan):
        rows, columns, splits = plan
        blocks = (128 // rows) * (128 // columns) * splits
        return ceil(blocks / 8) * (rows + columns) * 4096 // splits

    return min([(128, 128, 1), (64, 32, 1), (128, 128, 8)], key=busiest_loads)


def lost_turns():
    turns, splits = 10, 4
    each = turns // splits
    taken = [turn for rank in range(splits) for turn in range(rank * each, (rank + 1) * each)]
    return sorted(set(range(turns)) - set(taken))


EXERCISES = {
    "one_more_row": Question(
        "With tiles of 128×256, an `out` of 1536×2816 has 12 × 11 of them. How many waves does it take on "
        "132 SMs, and how many with 8 more rows?",
        one_more_row,
        [
            Choice((1, 1), "Eight rows are little work. But which tile are they in?"),
            Choice(
                (1, 2),
                "132 tiles fill one wave exactly. The 8 rows need 11 more, and a second wave. So half a "
                "percent more work takes twice as long, unless the tile changes.",
            ),
            Choice((2, 2), "How many tiles are 12 × 11?"),
            Choice((12, 13), "Those are the rows of tiles. A wave takes any 132 tiles."),
        ],
        answer="b",
    ),
    "best_of_three": Question(
        "A card has 8 SMs, and the shape is 128×128×4096. Which plan, as (rows, columns, splits), gives its "
        "busiest SM the least to load?",
        best_of_three,
        [
            Choice((128, 128, 1), "That loads the least in all. But how many SMs share those loads?"),
            Choice((64, 32, 1), "That keeps all 8 busy. How often does it load each row of `a` and `b`?"),
            Choice(
                (128, 128, 8),
                "It keeps all 8 busy, and still loads each element only once: 256 rows of 512 for each SM, "
                "where the small tile needs 96 rows of 4,096.",
            ),
        ],
        answer="c",
    ),
    "lost_turns": Question(
        "Four blocks share 10 turns, and each takes `turns // splits` of them. Which turns does nobody take?",
        lost_turns,
        [
            Choice(
                [8, 9],
                "Each takes 2, which makes 8. The result lacks the end of every sum, and no test in which "
                "the blocks divide the turns evenly would show it.",
            ),
            Choice([], "That holds if 4 divides the turns. What is `10 // 4`?"),
            Choice([2, 7], "Each block starts where the one before it ended, so there are no holes."),
        ],
        answer="a",
    ),
}
