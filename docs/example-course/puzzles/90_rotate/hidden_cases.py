"""Further cases, which `warpwise grade` checks and `warpwise handout` leaves out. This file is optional."""

from warpwise.puzzle import Case, blocks_for, distinct


def cases(rng):
    for size, block in [(2, 1), (1000, 128)]:
        yield Case(a=distinct(rng, size), grid=blocks_for(size, block), block=block)
