import numpy as np
from numba import cuda

from warpwise import simulated
from warpwise.course.questions import Choice, Question


def how_many_launches():
    def launches_for(size, tile=256):
        tiles = (size + tile - 1) // tile
        if tiles == 1:
            return 1  # scan the one tile
        return 2 + launches_for(tiles)  # scan the tiles, scan their totals, add the carries

    return launches_for(1_000_000)


def highest_digit_first():
    keys = [21, 12, 20, 11]
    keys = sorted(keys, key=lambda key: key // 10)  # `sorted` is stable
    keys = sorted(keys, key=lambda key: key % 10)
    return keys


def which_buffer():
    @cuda.jit
    def add_one(new, old):
        new[0] = old[0] + 1

    with simulated():
        first, second = cuda.to_device(np.zeros(1, np.int32)), cuda.device_array(1, np.int32)
        old, new = first, second
        for _ in range(5):
            add_one[1, 1](new, old)
            old, new = new, old
        result = new.copy_to_host()
    return int(result[0])


def early_event():
    @cuda.jit
    def add_one(a):
        a[0] += 1

    with simulated() as device:
        a = cuda.to_device(np.zeros(1, np.int32))
        one, other, event = cuda.stream(), cuda.stream(), cuda.event()
        event.record(one)
        add_one[1, 1, one](a)
        event.wait(other)
        add_one[1, 1, other](a)
        cuda.synchronize()
    return len(device.findings)


EXERCISES = {
    "how_many_launches": Question(
        "A scan calls itself on its tiles' totals. With tiles of 256, how many launches do a million "
        "elements take?",
        how_many_launches,
        [
            Choice(3, "That is so while the totals fit in one tile. How many totals are there?"),
            Choice(
                5,
                "There are 3,907 totals, and those have 16. The first two levels take two launches each, and "
                "the last takes one. Even four billion elements would take only 7.",
            ),
            Choice(3907, "That is how many blocks the first launch has. They all run in that one launch."),
        ],
        answer="b",
    ),
    "highest_digit_first": Question(
        "This radix sort takes the highest digit first. What does it give?",
        highest_digit_first,
        [
            Choice(
                [11, 12, 20, 21],
                "That is what the lowest digit first would give. Which pass has the last word here?",
            ),
            Choice(
                [12, 11, 21, 20], "That is how they stand after the first pass. The second moves them again."
            ),
            Choice(
                [20, 11, 21, 12],
                "The last pass decides the order, and the earlier ones only break its ties. So the digit "
                "that matters most has to come last.",
            ),
        ],
        answer="c",
    ),
    "which_buffer": Question(
        "Five steps each add 1, over two buffers. What is copied back?",
        which_buffer,
        [
            Choice(
                4,
                "The swap comes after each launch, so the latest result is called `old`, and `new` is one "
                "step behind.",
            ),
            Choice(5, "The fifth launch does write 5 into `new`. But what happens to the names after it?"),
            Choice(0, "The first buffer did start at 0. But the second and the fourth launch write to it."),
        ],
        answer="a",
    ),
    "early_event": Question(
        "Two streams add to the same cell, and there is an event between them. How many races are found?",
        early_event,
        [
            Choice(0, "The second launch does wait for the event. But which work is the event behind?"),
            Choice(
                1,
                "An event marks what was queued before it was recorded, and here that is nothing. So the "
                "second launch does not wait for the first. Record it after the work that it stands for.",
            ),
            Choice(
                2,
                "Both launches come after the copy, since that is in the default stream. That leaves one "
                "pair.",
            ),
        ],
        answer="b",
    ),
}
