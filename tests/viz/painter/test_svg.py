import base64
import io
from xml.etree import ElementTree

import numpy as np
import PIL.Image
import PIL.ImageSequence
import pytest

from tests.viz.pictures import assert_fits, words
from warpwise.diagnostics.errors import BadOption
from warpwise.lessons import film, plot_training
from warpwise.viz.painter.drawing import Drawing, Image, Stamp, Text
from warpwise.viz.painter.png import png_of
from warpwise.viz.painter.svg import svg_of

BLACK = 0, 0, 0


def parsed(*shapes, description=""):
    return ElementTree.fromstring(svg_of(Drawing(10, 10, shapes, description)))


def test_any_text_is_well_formed_and_stays_text():
    text = '<a href="x">&amp;\ufffe\x00'
    tree = parsed(Text(0, 0, text), Stamp(text, 9, BLACK, ((0, 0),)), description=text)
    assert [each.text for tag in ("title", "text") for each in tree.iterfind(f".//{{*}}{tag}")] == [
        '<a href="x">&amp;\ufffd\ufffd'
    ] * 3


def test_the_lines_of_a_text_lie_evenly_about_its_place():
    (alone,) = (float(each.get("y")) for each in parsed(Text(0, 5, "a")).iterfind("{*}text"))
    upper, lower = (float(each.get("y")) for each in parsed(Text(0, 5, "a\nb")).iterfind("{*}text"))
    assert upper < lower and (upper + lower) / 2 == pytest.approx(alone, abs=0.01)


def test_a_run_of_cells_of_one_colour_is_one_rectangle():
    colours = np.array([[BLACK, BLACK, (1, 0, 0)]], float)
    paths = parsed(Image(np.arange(4.0), np.arange(2.0), colours, bitmap=False)).iterfind(".//{*}path")
    assert [(path.get("fill"), path.get("d")) for path in paths] == [
        ("#000000", "M0 0H2V1H0z"),
        ("#ff0000", "M2 0H3V1H2z"),
    ]


def test_pillow_reads_back_a_bitmap_and_a_film():
    frames = np.random.default_rng(0).integers(0, 256, (3, 5, 7, 3))
    image = parsed(Image(np.arange(8.0), np.arange(6.0), frames[0] / 255, bitmap=True)).find("{*}image")
    still = PIL.Image.open(io.BytesIO(base64.b64decode(image.get("href").partition(",")[2])))
    assert np.array_equal(still, frames[0])
    moving = PIL.Image.open(io.BytesIO(png_of(list(frames / 255), 120)))
    assert np.array_equal([np.array(frame) for frame in PIL.ImageSequence.Iterator(moving)], frames)
    assert moving.info["duration"] == 120


@pytest.mark.parametrize("frames", [[], [np.zeros(3)], [np.zeros((2, 2)), np.zeros((2, 3))]])
def test_a_film_needs_matrices_of_one_shape(frames):
    with pytest.raises(BadOption, match="all of one shape"):
        film(frames)


@pytest.mark.parametrize("losses", [[2.0, 1.0, 0.5], [2.0, np.inf, np.nan], [0.0]])
def test_a_training_is_drawn_even_if_it_blew_up(losses):
    picture = plot_training(losses, [[1, 0], [0, 1], [2, 1]], [0, 1, 1], lambda places: places)
    assert "2 of the 3 points are in the right class" in words(picture)
    assert_fits(picture)
