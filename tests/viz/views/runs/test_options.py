import re

import pytest
from numba import cuda, float32

from tests.support import counting, zeros
from tests.viz.pictures import arrows, assert_fits, framed, frames, words
from warpwise import simulate
from warpwise.diagnostics.errors import BadOption
from warpwise.viz.painter import palette
from warpwise.viz.painter.page import SCREEN_HEIGHT


@cuda.jit
def strided(out, a, step):
    cache = cuda.shared.array(1024, float32)
    t = cuda.threadIdx.x
    cache[t * step] = a[t * step]
    out[cuda.grid(1)] = cache[t * step]


@cuda.jit
def half_wait(out):
    if cuda.threadIdx.x < 16:
        cuda.syncthreads()
    out[cuda.threadIdx.x] = 1


def run_with(step=1, threads=32):
    return simulate(strided, 2, threads, zeros(2 * threads), counting(threads * step), step)


def test_one_thread_can_be_followed():
    picture = run_with(threads=4).show(block=1, thread=2)
    assert "Arrows follow thread 2 of block 1" in words(picture)
    assert len(arrows(picture)) == 2


def test_a_cell_can_be_asked_about():
    picture = run_with(threads=4).show(cell="out[6]")
    assert "out[6] is written by thread 2 of block 1 and read by no thread" in words(picture)
    assert framed(picture, palette.INK) == [["3", "T2", "B1"]]


@pytest.mark.parametrize(("step", "sectors"), [(1, 4), (2, 8), (8, 32)])
def test_the_sectors_view_frames_each_sector_that_a_warp_touches(step, sectors):
    picture = run_with(step).show(view="sectors")
    assert f"load from a. {sectors} sectors" in words(picture)
    assert len(frames(picture, palette.INK, 1)) == sectors + 4
    assert_fits(picture)
    assert picture.bbox.height <= SCREEN_HEIGHT


@pytest.mark.parametrize(("step", "wavefronts"), [(1, 1), (2, 2), (32, 32)])
def test_the_banks_view_stacks_the_words_of_a_bank(step, wavefronts):
    picture = run_with(step).show(view="banks")
    assert f"store to cache. {wavefronts} wavefront" in words(picture)
    lanes = [text for text in picture.axes[0].texts if re.fullmatch(r"T\d+", text.get_text())][:32]
    assert len({text.get_position()[1] for text in lanes}) == wavefronts
    assert_fits(picture)
    assert picture.bbox.height <= SCREEN_HEIGHT


def test_a_fault_of_waiting_is_drawn_as_lanes():
    picture = simulate(half_wait, 1, 32, zeros(32)).show()
    assert "Time runs down" in words(picture)
    assert frames(picture, palette.ALARM, 1.8)
    assert_fits(picture)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"view": "side"}, "the views are flow, lanes, sectors, banks, reuse, turn"),
        ({"colour": "red"}, "there is no option 'colour'"),
        ({"block": 2}, "there is no block 2: the last is 1"),
        ({"thread": -1}, "there is no thread -1"),
        ({"thread": (0, 1)}, "there is no thread (0, 1)"),
        ({"thread": (0, 0, 0, 1)}, "there is no thread (0, 0, 0, 1)"),
        ({"thread": "first"}, "there is no thread 'first'"),
        ({"cell": "b[0]"}, "the arrays are out, a, cache"),
        ({"cell": 3}, "a cell is written like 'out[3]'"),
        ({"cell": "out[64]"}, "whose shape is (64,)"),
        ({"cell": f"out[{10**30}]"}, "whose shape is (64,)"),
        ({"cell": "out[0, 0]"}, "whose shape is (64,)"),
    ],
)
def test_a_bad_option_says_what_would_do(options, cause):
    with pytest.raises(BadOption, match=re.escape(cause)):
        run_with().show(**options)


@pytest.mark.parametrize("view", ["flow", "steps"])
def test_every_view_reads_a_cell_alike(view):
    picture = run_with().show(view=view, cell=" out [ 6, ] ")
    assert "out[6] is written by thread 6 of block 0" in f"{words(picture)} {picture.description}"
    with pytest.raises(BadOption, match="a cell is written like"):
        run_with().show(view=view, cell=f"out[{'9' * 5000}]")
