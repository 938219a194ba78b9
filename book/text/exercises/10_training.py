import numpy as np
from numba import cuda

from warpwise import simulate
from warpwise.course.questions import Choice, Question


def repeated_token():
    @cuda.jit
    def count_tokens(counts, tokens):
        counts[tokens[cuda.grid(1)]] += 1

    distinct = simulate(count_tokens, 4, 1, np.zeros(9, np.int32), np.int32([3, 1, 4, 8]))
    repeated = simulate(count_tokens, 4, 1, np.zeros(9, np.int32), np.int32([3, 1, 4, 1]))
    return bool(distinct.findings), bool(repeated.findings)


def shifted_row():
    a, g = np.array([1.0, 2, 4, 9]), np.array([3.0, 0, 1, 4])
    scale = 1 / a.std()
    x = (a - a.mean()) * scale
    a_grad = scale * (g - g.mean() - x * (g * x).mean())
    return round(a_grad.sum())


def sum_of_ones():
    from warpwise.ptx.elements import decode, encode

    total = 0
    for _ in range(1000):
        total = decode(encode(total + 1, "bf16"), "bf16").item()  # rounded to the nearest bfloat16
    return int(total)


def third_weight():
    word, scale = 0x1234ABCD, 2
    return ((word >> 4 * 2 & 15) - 8) * scale


EXERCISES = {
    "repeated_token": Question(
        "This scatter has no atomics. Does the simulator find a fault with distinct tokens, and with a "
        "repeated one?",
        repeated_token,
        [
            Choice(
                (True, True),
                "A race needs two threads at one cell. Are there any, when the tokens all differ?",
            ),
            Choice(
                (False, True),
                "Whether a scatter races depends on its data. So a test with distinct tokens passes, even "
                "with every check on. Always test one with repeats.",
            ),
            Choice(
                (False, False),
                "The threads are in different blocks, but they still share global memory. What orders their "
                "two updates of `counts[1]`?",
            ),
        ],
        answer="b",
    ),
    "shifted_row": Question(
        "What do a row's elements of `a_grad` add up to? Think what happens to `out` if the whole row is "
        "raised by 1.",
        shifted_row,
        [
            Choice(8, "That is the sum of `g`. But the formula takes `g.mean()` from each element."),
            Choice(2, "That is the mean of `g`. What is the sum of `g - g.mean()`, and that of `x`?"),
            Choice(
                0,
                "Raising the whole row changes nothing, since its mean is taken away again. So the gradients "
                "must cancel. That makes a quick test of a backward kernel.",
            ),
        ],
        answer="c",
    ),
    "sum_of_ones": Question(
        "A bfloat16 has 8 bits of precision. What do 1,000 ones add up to in it?",
        sum_of_ones,
        [
            Choice(
                256,
                "257 needs 9 bits, so 256 + 1 is rounded back to 256, and so is every sum after it. The "
                "total is not a little off: it has stopped.",
            ),
            Choice(1000, "A bfloat16 can hold 1,000. But can it hold every whole number on the way there?"),
            Choice(
                1024,
                "Rounding once, at the end, would be off by little. Here each sum is rounded. Which is the "
                "first that does not fit?",
            ),
        ],
        answer="a",
    ),
    "third_weight": Question(
        "One hexadecimal digit is 4 bits, and A to D are 10 to 13. What is weight 2 of this word?",
        third_weight,
        [
            Choice(-10, "That is the third digit from the left. Which end has the lowest bits?"),
            Choice(
                6,
                "Weight 0 is the right-hand digit, D. So weight 2 is B, which is 11, and (11 − 8) × 2 is 6.",
            ),
            Choice(22, "That is the right digit. But 8 was added to each before it was packed."),
        ],
        answer="b",
    ),
}
