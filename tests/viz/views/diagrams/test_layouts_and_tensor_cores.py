"""The diagrams of chapters 5 and 6 show what the library and the simulator do."""

import itertools

import numpy as np
import pytest
from numba import cuda
from numba.types import float16

from warpwise import ptx, simulate
from warpwise.diagnostics.errors import BadOption
from warpwise.viz.diagrams import draw_diagram
from warpwise.viz.painter.drawing import Text
from warpwise.viz.painter.page import SCREEN_HEIGHT
from warpwise.viz.views.diagrams.ldmatrix import received
from warpwise.viz.views.diagrams.ring import TILES, turns


def words(name, **options):
    drawing = draw_diagram(name, **options)
    assert drawing.height <= SCREEN_HEIGHT
    return [text.text for text in drawing.each(Text)]


@pytest.mark.parametrize("stages", range(1, TILES + 1))
@pytest.mark.parametrize("latency", range(1, 5))
def test_a_ring_hides_the_copies_just_when_it_has_more_stages_than_the_latency(stages, latency):
    tiles = turns(stages, latency)
    assert all(turn.fetched + latency == turn.landed <= turn.multiplied for turn in tiles)
    assert all(old.done <= new.fetched for old, new in zip(tiles, tiles[stages:], strict=False))
    assert all(old.done <= new.multiplied for old, new in itertools.pairwise(tiles))
    never_idle = tiles[-1].done == latency + TILES
    assert never_idle == (stages > latency)
    assert any("100%" in text for text in words("ring", stages=stages, latency=latency)) == never_idle


@pytest.mark.parametrize("trans", [False, True])
def test_each_lane_is_drawn_with_what_ldmatrix_gives_it(trans):
    @cuda.jit
    def load(out):
        tile = cuda.shared.array((32, 8), float16, alignment=16)
        fragment = cuda.local.array(8, float16)
        for column in range(8):
            tile[cuda.laneid, column] = 8 * cuda.laneid + column
        cuda.syncwarp()
        ptx.ldmatrix(fragment, tile, (cuda.laneid, 0), trans=trans)
        for v in range(8):
            out[cuda.laneid, v // 2, v % 2] = fragment[v]

    out = np.zeros((32, 4, 2), np.float16)
    assert not simulate(load, 1, 32, out).findings
    for lane, square in np.ndindex(32, 4):
        drawn = [64 * square + 8 * row + column for row, column in received(lane, square, trans)]
        assert drawn == out[lane, square].tolist()


def test_a_lanes_column_has_its_cells_of_the_accumulator():
    texts = draw_diagram("fragment", lane=22).each(Text)
    x = max(text.x for text in texts if text.text == "45")
    column = [text.text for text in sorted(texts, key=lambda text: text.y) if abs(text.x - x) < 1]
    assert column[-5:] == ["22", "44", "45", "108", "109"]


@pytest.mark.parametrize(
    ("name", "options", "says"),
    [
        ("layout_map", {"index": 7, "stride": (8, 1)}, "1 × 8 + 2 × 1 = 10"),
        ("two_cuts", {"thread": 5}, "has the shape (3, 3)"),
        ("swizzle_bits", {"bits": 3, "base": 0, "shift": 3, "offset": 0b011_110}, f"gives {0b011_101}"),
        ("async_path", {"work": 1000}, "and then a wait: 1,000 cycles"),
        ("tile_hierarchy", {"side": 128}, "64 multiply-adds a value read"),
    ],
)
def test_the_figures_follow_the_options(name, options, says):
    assert any(says in text for text in words(name, **options))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("layout_map", {"stride": [5, 1]}),
        ("swizzle_bits", {"shift": 2}),
        ("swizzle_bits", {"base": 4, "shift": 4}),
        ("ldmatrix", {"square": 4}),
        ("ring", {"stages": 0}),
    ],
)
def test_an_option_that_cannot_be_drawn_is_named(name, options):
    with pytest.raises(BadOption, match=f"`{list(options)[-1]}` must be"):
        draw_diagram(name, **options)
