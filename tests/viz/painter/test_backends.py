"""Views draw without matplotlib, which only one module knows."""

import ast
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib import colormaps

import warpwise
from warpwise.layout import Layout
from warpwise.viz.painter import figure, palette, text
from warpwise.viz.painter.drawing import LAYERS, PIXELS_PER_POINT
from warpwise.viz.painter.page import Page
from warpwise.viz.views.layouts.picture import draw_layout

PACKAGE = Path(warpwise.__file__).parent
WITHOUT_MATPLOTLIB = """
import importlib, json, pkgutil, sys
sys.modules["matplotlib"] = sys.modules["PIL"] = None

import warpwise.viz
for module in pkgutil.walk_packages(warpwise.viz.__path__, "warpwise.viz."):
    if not module.name.endswith(("painter.figure", "widgets.controls", "viz.showing")):
        importlib.import_module(module.name)

from warpwise import layout, ptx
from warpwise.course.catalog import find
from warpwise.viz.painter.drawing import Drawing, Stamp, Text
from warpwise.viz.playground.costs import draw_playground
from warpwise.viz.playground.playground import Settings
from warpwise.viz.stepper import film, subjects
from warpwise.viz.views import roofline
from warpwise.viz.views.layouts import picture as layouts
from warpwise.viz.views.runs import picture, puzzle

puzzles = dict(flow=12, lanes=18, sectors=25, banks=26, owners=31, fragments=38, tiles=35, timeline=36)
puzzles |= dict(reuse=16, turn=26)
drawings = [puzzle.draw_goal(find(puzzles[view]), view) for view in picture.VIEWS]
rows, swizzle = layout.Layout((4, 8), (8, 1)), layout.Swizzle(2, 0, 3)
copy = layout.make_tiled_copy(layout.universal_copy(128, 32), rows, layout.Layout((1, 4)))
things = [rows, swizzle, layout.composition(swizzle, rows), copy, copy.atom]
things += [ptx.Mma(), ptx.TileFormat(64, 64)]
for kind, views in layouts.VIEWS.items():
    thing = next(thing for thing in things if isinstance(thing, kind))
    for name, view in views.items():
        drawings.append(layouts.draw_layout(thing, name, tiler=(4, 8) if "tiler" in view.options else None))
drawings += film.draw_film(subjects.of_goal(find(1)), {})
drawings.append(draw_playground(Settings.of(copy)))
with open("benchmarks/records/bench.json", encoding="utf-8") as record:
    drawings.append(roofline.draw_roofline(json.load(record)))
for drawing in drawings:
    assert isinstance(drawing, Drawing) and drawing.description
    assert sum(isinstance(shape, Text | Stamp) for shape in drawing.shapes) > 5, drawing.description
"""


def test_every_view_draws_without_matplotlib_or_pillow():
    command = [sys.executable, "-c", f"import sys; sys.path.insert(0, 'checker')\n{WITHOUT_MATPLOTLIB}"]
    result = subprocess.run(command, cwd=PACKAGE.parents[1], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def imported_when_running(node):
    if isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING"):
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.module or ""
    for child in ast.iter_child_nodes(node):
        yield from imported_when_running(child)


def test_only_the_backend_imports_matplotlib_or_pillow():
    importers = {
        path.relative_to(PACKAGE).as_posix()
        for path in PACKAGE.rglob("*.py")
        for name in imported_when_running(ast.parse(path.read_bytes()))
        if name.partition(".")[0] in ("matplotlib", "PIL")
    }
    assert importers == {"viz/painter/figure.py"}


def test_a_drawing_lists_its_shapes_from_the_back_to_the_front():
    layers = [LAYERS.index(type(shape)) for shape in draw_layout(Layout((4, 2)), tiler=(2, 4)).shapes]
    assert layers == sorted(layers) and len(set(layers)) == 5


@pytest.mark.parametrize("font", ["plain", "bold", "code"])
def test_text_is_as_wide_as_the_font_makes_it(font):
    for character in text._GLYPH_WIDTHS["plain"]:
        width = figure._outline(character, font)[1] * 10 * PIXELS_PER_POINT
        assert text.text_width(character, 10, font) == pytest.approx(width, abs=0.15), character


def test_a_character_that_is_not_in_the_table_is_still_measured_and_drawn():
    page = Page("Größe 漢", "", quick=True)
    assert text.text_width("ß漢", 10) > text.text_width("ii", 10)
    assert figure.picture_of(page.finish()).png().startswith(b"\x89PNG")


def test_the_tables_say_where_they_come_from():
    assert all(name in palette._COLOUR_MAPS["source"] for name in ("Matplotlib", "van der Walt", "Brewer"))
    assert "DejaVu" in text._GLYPH_WIDTHS["source"]


@pytest.mark.parametrize("name", ["viridis", "plasma", "Blues"])
def test_the_colour_maps_are_the_well_known_ones(name):
    fractions = np.linspace(0, 1, 999)
    assert np.allclose(palette._sampled(name.lower(), fractions), colormaps[name](fractions)[:, :3])
