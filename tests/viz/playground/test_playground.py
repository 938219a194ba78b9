import re
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from numba import cuda, float32

from tests.support import zeros
from tests.viz.stepper.states import assert_legible, words
from warpwise import show, simulate
from warpwise.diagnostics.errors import BadOption
from warpwise.layout import Layout, LayoutError, Swizzle, TiledCopy, ldmatrix, make_tiled_copy, universal_copy
from warpwise.tensor import copy, make_tensor
from warpwise.viz.painter import packing
from warpwise.viz.playground.costs import TALLEST, draw_playground
from warpwise.viz.playground.playground import Copy, Settings, read_layout
from warpwise.viz.stepper.colouring import COLOURS

WIDE = Settings("(4,8):(8,1)", "(1,4)", element_bits=32, atom_bits=128)
COLUMN = make_tiled_copy(universal_copy(32, np.float32), Layout((32, 1)), Layout((1, 32)))


@pytest.mark.parametrize(
    "layout", [Layout(8), Layout((4,)), Layout((4, 8), (8, 1)), Layout(((2, 2), 8), ((1, 16), 2))], ids=str
)
def test_a_layout_is_read_as_it_is_printed(layout):
    assert read_layout(str(layout)) == layout


def test_spaces_and_outer_brackets_are_optional():
    assert read_layout(" 4, 8 : (8, 1,) ") == Layout((4, 8), (8, 1))


@pytest.mark.parametrize(
    ("written", "says"),
    [
        ("", "no number"),
        ("(4,8", "is missing"),
        ("4,8)", "no '\\('"),
        ("(4 8)", "comma is missing"),
        ("(4,,8)", "number is missing"),
        ("()", "number is missing"),
        ("2**5", "'\\*' does not belong"),
        ("print(1)", "'p' does not belong"),
        ("4:1:1", "':' does not belong"),
        ("9" * 30, "too large"),
        ("(" * 50 + "1" + ")" * 50, "nested"),
        ("1," * 500, "longer than"),
    ],
)
def test_other_text_is_refused_and_never_run(written, says):
    with pytest.raises(LayoutError, match=says):
        read_layout(written)


@pytest.mark.parametrize(
    ("threads", "values"),
    [
        (Layout((4, 8), (8, 1)), Layout((2, 4), (4, 1))),
        (Layout((8, 4)), Layout((4, 1))),
        (Layout(32), Layout(4)),
        (Layout(((2, 2), 8), ((1, 16), 2)), Layout((1, 1))),
    ],
    ids=str,
)
def test_it_starts_from_the_copy_that_is_given(threads, values):
    given = make_tiled_copy(universal_copy(32, np.float32), threads, values)
    assert Copy(Settings.of(given)).layout_tv == given.layout_tv


def test_a_swizzle_or_padding_removes_conflicts():
    assert "with 992 bank conflicts" in show(COLUMN, view="playground").description
    for cure in {"swizzle": Swizzle(5, 0, 5)}, {"shared_stride": (33, 1)}:
        assert (
            "32 wavefronts in 32 stores, with no bank" in show(COLUMN, view="playground", **cure).description
        )
    assert (
        "128 sectors in 32 loads. 100%" in show(COLUMN, view="playground", global_stride=(1, 32)).description
    )


@pytest.mark.parametrize(
    ("bits", "threads", "values"),
    [(128, Layout((4, 8), (8, 1)), Layout((1, 4))), (64, Layout((8, 4)), Layout((2, 4), (4, 1)))],
    ids=str,
)
def test_the_costs_are_those_that_the_simulator_counts(bits, threads, values):
    tiled = make_tiled_copy(universal_copy(bits, np.float32), threads, values)
    wide, packed = Layout(tiled.tiler, (1024, 1)), Layout(tiled.tiler, (tiled.tiler[1], 1))

    @cuda.jit
    def kernel(a):
        tile = cuda.shared.array(256, float32, alignment=16)
        mine = tiled.get_slice(cuda.threadIdx.x)
        copy(tiled, mine.partition_S(make_tensor(a, wide)), mine.partition_D(make_tensor(tile, packed)))

    run = simulate(kernel, 1, 32, zeros(16 * 1024))
    assert not run.findings
    said = show(tiled, view="playground").description
    assert f"needs {run.counts.global_load_sectors} sectors" in said
    assert f"needs {run.counts.shared_store_wavefronts} wavefronts" in said


@pytest.mark.parametrize(
    ("changes", "says", "has_tile"),
    [
        ({"threads": "(4,8"}, "The thread layout: A ')' is missing", False),
        ({"threads": "(4,8):(4,1)"}, "no place for thread 20", False),
        ({"threads": "(0,8)"}, "The thread layout:", False),
        ({"threads": "(64,64)"}, "A block has at most 1,024", False),
        ({"threads": "(2,2,2)"}, "has 3 modes", False),
        ({"values": "(999999999,999999999)"}, "at most 16,384", False),
        ({"values": "(32,32)"}, "32,768 cells", False),
        ({"values": "(1,2)"}, "needs a multiple of 4", True),
        ({"atom_bits": 16}, "16", True),
        ({"values": "(4,1)"}, "offsets (0,1024,2048,3072) in global memory", True),
        ({"shared_stride": "(33,1)"}, "to start at a multiple of 4", True),
        ({"shared_stride": "(8,1)"}, "two cells of the tile in one place", True),
        ({"shared_stride": "(999999,1)"}, "beyond the shared memory", True),
        ({"global_stride": "(1,2,3)", "colour": "sector"}, "The global strides:", True),
        ({"swizzle": (2, 0, 5)}, "side by side", True),
        ({"swizzle": (3, 2, 1), "colour": "bank"}, "The shift must be at least", True),
        ({"warp": 1}, "no warp 1 among 32 threads", True),
    ],
    ids=str,
)
def test_what_cannot_work_is_explained_in_place(changes, says, has_tile):
    picture = draw_playground(replace(WIDE, **changes))
    assert says in words(picture).partition("✗")[2]
    assert ("The tile" in words(picture).replace("The tile would", "")) == has_tile
    assert_legible(picture)


@pytest.mark.parametrize(
    ("colour", "threads", "values"),
    list(
        zip(COLOURS, ["1", "1024", "(1,1024)", "(16,16)", "(3,5)"], ["1", "16", "(1,16)", "(8,8)", "(2,2)"])
    ),
)
def test_tiles_of_any_shape_fit_the_page(colour, threads, values):
    picture = draw_playground(Settings(threads, values, 16, 16, colour=colour))
    assert "✗" not in words(picture) and picture.height <= TALLEST
    assert_legible(picture)


@pytest.mark.parametrize(
    ("threads", "values"),
    [
        ("(4,8):(8,1)", "(1,8)"),
        ("(32,8):(8,1)", "(1,8)"),
        ("(16,8):(8,1)", "(4,8):(8,1)"),
        ("(2,64):(64,1)", "(1,1)"),
        ("(32,16):(16,1)", "(1,8)"),
        ("(2,128):(128,1)", "(1,1)"),
        ("(32,1)", "(1,128)"),
    ],
)
def test_a_wide_tile_names_the_owner_of_each_cell(threads, values, monkeypatch):
    settings, grids = Settings(threads, values, 16, 16 if values == "(1,1)" else 128), []
    paint = packing._paint
    monkeypatch.setattr(packing, "_paint", lambda cells, grid: grids.append(grid) or paint(cells, grid))
    assert draw_playground(settings).height <= TALLEST
    named = {}
    for grid in (each for each in grids if each.row_names):
        for (down, row), (across, column) in product(enumerate(grid.row_names), enumerate(grid.column_names)):
            named[int(row), int(column)] = grid.labels[down // grid.patch[0], across // grid.patch[1]][0]
    copy = Copy(settings)
    rows, columns = copy.tiler
    assert columns >= 64
    assert named == {(cell % rows, cell // rows): f"T{t}" for t, own in enumerate(copy.cells) for cell in own}


def test_wavefronts_that_are_left_out_are_counted():
    assert re.search(r"these are the first \d of 32", words(show(COLUMN, view="playground")))


@pytest.mark.parametrize(
    ("subject", "options", "says"),
    [
        (Layout(4), {}, "starts from a make_tiled_copy"),
        (
            make_tiled_copy(ldmatrix(1, np.float16), Layout((8, 4), (4, 1)), Layout((1, 2))),
            {},
            "universal_copy",
        ),
        (TiledCopy(COLUMN.atom, Layout((4, 2), (1, 4)), (8, 1)), {}, "one patch"),
        (COLUMN, {"swizzle": 3}, "must be a Swizzle"),
        (COLUMN, {"colour": "red"}, "no colour 'red'"),
        (COLUMN, {"over": (8, 8)}, "no option 'over'"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_bad_options(subject, options, says):
    with pytest.raises(BadOption, match=says):
        show(subject, view="playground", **options)
