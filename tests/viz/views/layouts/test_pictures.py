"""What the pictures of layouts say, read back from where their labels and colours really are."""

import io
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection

import warpwise
import warpwise.layout as cute
from warpwise import show
from warpwise.layout import Layout, Swizzle, composition
from warpwise.ptx import Mma
from warpwise.viz.painter import palette
from warpwise.viz.painter.drawing import PIXELS_PER_POINT
from warpwise.viz.painter.figure import Lettering, picture_of
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.tables import advice, draw_grids
from warpwise.viz.painter.text import text_width
from warpwise.viz.views.owner_grids import Owners, grids_of, owners_key

ROWS = Layout((4, 8), (8, 1))
COPY = cute.make_tiled_copy(cute.universal_copy(128, 32), ROWS, Layout((1, 4)))
LARGE = cute.make_tiled_copy(COPY.atom, Layout((16, 16), (16, 1)), Layout((4, 4), (4, 1)))


def stamps(picture):
    (lettering,) = picture.findobj(Lettering)
    return [(*at, each.text, each.size, each.colour) for each in lettering.stamps for at in each.centres]


def grids(picture):
    """For each grid: the text in each cell, the colours, and the edges of the columns and of the rows."""
    found, labels = [], sorted(stamps(picture), key=lambda stamp: stamp[1])
    for mesh in picture.axes[0].collections:
        if hasattr(mesh, "get_coordinates"):
            xs, ys = mesh.get_coordinates()[0, :, 0], mesh.get_coordinates()[:, 0, 1]
            texts = [[""] * (len(xs) - 1) for _ in ys[1:]]
            for x, y, text, _, _ in labels:
                if xs[0] < x < xs[-1] and ys[0] < y < ys[-1]:
                    row, column = np.searchsorted(ys, y) - 1, np.searchsorted(xs, x - 0.01) - 1
                    texts[row][column] = f"{texts[row][column]} {text}".strip()
            found.append((texts, np.asarray(mesh.get_array()), xs, ys))
    return found


def cells(picture):
    return [texts for texts, *_ in grids(picture)]


def words(picture):
    return " ".join(text.get_text() for text in picture.axes[0].texts)


def test_offsets():
    assert cells(show(ROWS)) == [[[str(8 * i + j) for j in range(8)] for i in range(4)]]
    assert cells(show(Layout(((2, 2), 2), ((1, 4), 2)))) == [[["0", "2"], ["1", "3"], ["4", "6"], ["5", "7"]]]
    assert cells(show(Layout((1, 2, 2), (0, 1, 5)))) == [[["0", "1"]], [["5", "6"]]]
    (folded,) = cells(show(Layout(34, 3)))
    assert folded[0][31] == "93" and folded[1][:3] == ["96", "99", ""]


@pytest.mark.parametrize("gives", ["index", "thread", "owner"])
def test_numbers_that_are_not_offsets_are_not_called_so(gives):
    picture = show(ROWS, gives=gives, cell=(1, 2))
    assert cells(picture) == cells(show(ROWS))
    assert f"{gives} 0" in words(picture) and f"gives {gives} 10" in words(picture)
    assert "offset" not in words(picture) and "stored" not in words(picture)


def test_each_cell_names_its_thread_and_value_in_the_thread_s_colour():
    for picture in show(COPY), show(COPY.layout_tv, tiler=COPY.tiler):
        ((texts, colours, _, _),) = grids(picture)
        assert texts == [[f"T{8 * i + j // 4} V{j % 4}" for j in range(32)] for i in range(4)]
        assert np.allclose(colours[2, 5], palette.ramp(32)[17])


def test_the_inverse_view_has_a_row_for_each_thread():
    rows = [row for grid in cells(show(COPY, view="threads")) for row in grid]
    assert rows == [[f"{t // 8},{t % 8 * 4 + v}" for v in range(4)] for t in range(32)]


def test_repeats_agree_with_the_partition():
    _, whole = cells(show(COPY, over=(8, 64), labels=True))
    for thread in range(32):
        share = COPY.get_slice(thread).partition_S(cute.make_identity_tensor((8, 64)))
        assert [whole[i][j] for i, j in share] == [f"T{thread} V{v}" for v in range(16)]


def test_cells_of_one_thread_share_a_label_when_each_cannot_have_one():
    (row, *_), (wide, *_) = cells(show(COPY, over=(4, 64)))[1], cells(show(COPY, over=(8, 128)))[1]
    assert [text for text in row if text][7:9] == ["T7 V0–3", "T0 V4–7"]
    assert [text for text in wide if text] == [f"T{j % 8}" for j in range(32)]


def test_tiles_of_a_strided_tiler():
    (texts,) = cells(show(Layout((4, 2), (2, 1)), view="tiles", tiler=(Layout(2, 2), 2)))
    assert texts == [["#0 0", "#0 1"], ["#1 2", "#1 3"], ["#0 4", "#0 5"], ["#1 6", "#1 7"]]


def test_source_beside_destination():
    source, destination = cells(show(cute.ldmatrix(2, 16)))
    assert source == [[f"T{i} V{j}" for j in range(8)] for i in range(16)]
    assert destination == [
        [f"T{i % 8 * 4 + j // 2} V{i // 8 * 2 + j % 2}" for j in range(8)] for i in range(16)
    ]
    source, destination = cells(show(cute.TiledCopy(cute.ldmatrix(4, 32), Layout((32, 4)), (128,))))
    assert (source[1][1], destination[1][1]) == ("T8 V1", "T1 V1")


def test_logical_beside_physical():
    picture = show(Swizzle(2, 0, 2), banks=4)
    (logical, colours, _, _), (physical, stored, _, _) = grids(picture)
    for i, j in np.ndindex(4, 4):
        assert logical[i][j] == f"B{i ^ j} {4 * i + (i ^ j)}"
        assert physical[i][i ^ j] == f"{i},{j}"
        assert np.allclose(colours[i, j], stored[i, i ^ j])
    assert "in 4 banks, at most 1 word" in words(picture) and "in 1 bank, at most 4 words" in words(picture)


def test_banks_count_in_words():
    assert cells(show(Layout(3, 33), dtype=np.float16))[0] == [["B0 0", "B16 33", "B1 66"]]
    assert cells(show(Layout(2, 17), dtype=np.float64))[0] == [["B0–1 0", "B2–3 17"]]


def test_cells_with_several_threads_or_none():
    picture = show(Layout((3, 2), (0, 2)), tiler=(2, 2), cell=(0, 1))
    ((texts, colours, _, _),) = grids(picture)
    assert texts == [["T0+ V0", "T0+ V1"], ["–", "–"]]
    assert np.allclose(colours[:, 0], [palette.SEVERAL, palette.IDLE])
    assert all(text in words(picture) for text in ("T0 V1, T1 V1, T2 V1", "several threads", "no thread"))


def test_too_many_cells_get_colour_alone_and_can_be_asked_about():
    picture = show(Layout((128, 128), (128, 1)), cell=(100, 7))
    assert not any(map(any, cells(picture)[0]))
    assert "offset 12807" in words(picture) and "cell=" in words(picture)
    assert "cell (63,62) belongs to T255 V14" in words(show(LARGE, cell=(63, 62), labels=False))
    assert "T9 has (1,4), (1,5), (1,6), (1,7)" in words(show(COPY, thread=9))


def test_labels_can_be_insisted_on():
    (texts,) = cells(show(LARGE, labels=True))
    assert texts == [[f"T{i // 4 * 16 + j // 4} V{i % 4 * 4 + j % 4}" for j in range(64)] for i in range(64)]


def side_by_side(title, *owners):
    page = Page(title, "")
    draw_grids(page, [grid for each in owners for grid in grids_of(each, 32)])
    owners_key(page, owners, 32, advice(page))
    return picture_of(page.finish())


def compared(shape):
    goal = np.indices(shape).sum(axis=0) % 32
    yours = goal.copy()
    yours[1, 2] = -1
    return side_by_side("Puzzle", Owners("Yours", yours, marked=yours != goal), Owners("The goal", goal))


@pytest.mark.parametrize("shape", [(4, 8), (64, 64)])
def test_the_differing_cell_alone_is_framed_and_the_goal_is_beside_it(shape):
    picture = compared(shape)
    (_, _, xs, ys), (_, _, goal_xs, goal_ys) = grids(picture)
    assert goal_xs[0] > xs[-1] and goal_ys[0] == ys[0]
    (lines,) = picture.findobj(LineCollection)
    alarms = [
        line
        for line, colour in zip(lines.get_segments(), lines.get_colors())
        if tuple(colour[:3]) == palette.ALARM
    ]
    corners = Counter(tuple(point) for line in alarms for point in line if point[1] <= ys[-1])
    assert corners == {(x, y): 2 for x in xs[2:4] for y in ys[1:3]}
    assert "differs from the goal" in words(picture)


def test_a_b_and_c_stand_side_by_side():
    (a, _, a_xs, a_ys), (b, _, b_xs, b_ys), (c, _, c_xs, c_ys) = grids(show(Mma()))
    assert np.allclose(a_ys, c_ys) and np.allclose(b_ys, c_ys) and a_xs[-1] < b_xs[0] < b_xs[-1] < c_xs[0]
    assert (a[9][10], b[9][1], c[9][3]) == ("T5 V6", "T4 V3", "T5 V3")


GALLERY = {
    "one cell": lambda: show(Layout(1)),
    "long": lambda: show(Layout(5000, 1000)),
    "tall": lambda: show(Layout((3000, 2))),
    "wide": lambda: show(Layout((2, 3000))),
    "slices": lambda: show(Layout((3, 5, 2, 7))),
    "many slices": lambda: show(Layout((2, 2, 40))),
    "deep": lambda: show(Layout(((2,) * 6, (2,) * 4), ((10**6,) * 6, (10**7,) * 4)), cell=(5, 5)),
    "repeats": lambda: show(COPY, over=Layout((8, 128)), thread=5),
    "sides": lambda: show(COPY, view="sides", over=(4, 32, 2)),
    "threads": lambda: show(cute.ldmatrix(1, 16, trans=True), view="threads", thread=20),
    "atom": lambda: show(COPY.atom),
    "swizzle": lambda: show(Swizzle(3, 3, 3), dtype=16),
    "swizzled columns": lambda: show(composition(Swizzle(2, 2, 3), Layout((32, 4, 2))), cell=(1, 1, 1)),
    "padding": lambda: show(Layout((4, 32), (33, 1)), view="banks"),
    "tiles": lambda: show(Layout(96), view="tiles", tiler=8),
    "compared": lambda: compared((4, 32)),
    "long titles": lambda: side_by_side("$x^$ " * 30, *[Owners("WHO WROTE IT " * 4, np.arange(2))] * 5),
    "mma": lambda: show(Mma()),
}


@pytest.mark.parametrize("name", GALLERY)
def test_text_is_on_the_page_and_apart_and_the_page_is_opaque(name):
    picture = GALLERY[name]()
    canvas, axes = FigureCanvasAgg(picture), picture.axes[0]
    canvas.draw()
    assert (np.asarray(canvas.buffer_rgba())[..., 3] == 255).all()
    boxes = [text.get_window_extent().transformed(axes.transData.inverted()) for text in axes.texts]
    edges = [(box.xmin, box.ymin + 1, box.xmax, box.ymax - 1) for box in boxes]
    for x, y, text, size, _ in stamps(picture):
        across, down = text_width(text, size) / 2, size * PIXELS_PER_POINT * 0.45
        edges.append((x - across, y - down, x + across, y + down))
    left, top, right, bottom = np.array(edges).T
    assert left.min() >= 0 and right.max() <= 1000 and top.min() >= 0 and bottom.max() <= axes.get_ylim()[0]
    meets = (
        (left[:, None] < right) & (left < right[:, None]) & (top[:, None] < bottom) & (top < bottom[:, None])
    )
    assert meets.sum() == len(edges)


def test_labels_are_painted_where_they_are_said_to_be():
    picture = show(Layout((2, 2), (888, 11)))
    canvas = FigureCanvasAgg(picture)
    canvas.draw()
    dark = np.asarray(canvas.buffer_rgba())[..., :3].max(axis=2) < 110
    ((texts, _, xs, ys),) = grids(picture)
    for i, j in np.ndindex(2, 2):
        inked = np.flatnonzero(
            dark[int(ys[i]) + 3 : int(ys[i + 1]) - 2, int(xs[j]) + 3 : int(xs[j + 1]) - 2].any(axis=0)
        )
        assert np.ptp(inked) == pytest.approx(text_width(texts[i][j], 9) - 2, abs=3)


@pytest.mark.parametrize(("kind", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")])
def test_a_picture_can_be_saved(kind, start):
    file = io.BytesIO()
    show(COPY).savefig(file, format=kind)
    assert file.getvalue().startswith(start)


@pytest.mark.parametrize(
    "value", [ROWS, Swizzle(2, 0, 2), composition(Swizzle(2, 0, 3), ROWS), COPY.atom, COPY], ids=str
)
def test_a_small_value_displays_itself_as_text_and_picture(value):
    data, metadata = DisplayFormatter().format(value)
    assert data["text/plain"] == str(value) and data["image/png"] and metadata["image/png"]["alt"]


def test_a_large_layout_displays_as_text_alone():
    assert DisplayFormatter().format(Layout((64, 64)))[0] == {"text/plain": "(64,64):(1,64)"}


def test_using_layouts_does_not_import_matplotlib():
    code = "import sys, warpwise.layout as l; repr(l.Layout(4)); sys.exit('matplotlib' in sys.modules)"
    assert (
        subprocess.run([sys.executable, "-c", code], cwd=Path(warpwise.__file__).parents[1]).returncode == 0
    )


MISTAKES = {
    "no view 'flow'": lambda: show(ROWS, view="flow"),
    "no option 'colour'": lambda: show(ROWS, colour="red"),
    "no option 'tiler'": lambda: show(COPY, tiler=(4, 32)),
    "needs the shape of a tile": lambda: show(ROWS, view="threads"),
    "options by name": lambda: show(ROWS, (4, 8)),
    r"run from \(0,0\) to \(3,7\)": lambda: show(ROWS, cell=(4, 0)),
    "no thread 32": lambda: show(COPY, thread=32),
    "only 16 cells": lambda: show(ROWS, tiler=(4, 4)),
    "6 is not a multiple of 4": lambda: show(COPY, over=(6, 32)),
    "tiler .* does not divide": lambda: show(ROWS, view="tiles", tiler=(3, 8)),
    "too many to draw": lambda: show(Layout((10**6, 10**6))),
    "can be labelled": lambda: show(Layout((256, 256)), labels=True),
    "too large to draw": lambda: show(Layout((2, 4096)), labels=True),
    "True, False or None": lambda: show(ROWS, labels="yes"),
    "must be integers": lambda: Owners("Yours", np.zeros((2, 2))),
    "must be booleans": lambda: Owners("Yours", np.arange(4), marked=np.zeros(3, bool)),
}


@pytest.mark.parametrize("explanation", MISTAKES)
def test_a_mistake_is_explained(explanation):
    with pytest.raises((ValueError, TypeError), match=explanation):
        MISTAKES[explanation]()
