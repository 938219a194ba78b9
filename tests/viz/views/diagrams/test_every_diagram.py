import ast
import importlib
import inspect
import re

import pytest

from tests.support import ROOT
from tests.viz.pictures import assert_fits, crossed_labels, overlapping_labels
from warpwise.course.chapters import lessons
from warpwise.diagnostics.errors import BadOption
from warpwise.lessons import diagram
from warpwise.viz.diagrams import NAMES, draw_diagram
from warpwise.viz.painter import machine
from warpwise.viz.painter.page import SCREEN_HEIGHT, WIDTH

each_diagram = pytest.mark.parametrize("name", NAMES)


def module_of(name):
    return importlib.import_module(f"warpwise.viz.views.diagrams.{name}")


def allowed_values(name, monkeypatch):
    """For each option, what the diagram says that it takes."""
    found = {}

    def require(option, value, allowed):
        found[option] = list(allowed)
        machine.require(option, value, allowed)

    monkeypatch.setattr(module_of(name), "require", require, raising=False)
    draw_diagram(name)
    monkeypatch.undo()
    return found


def assert_legible(drawing):
    assert drawing.width == WIDTH and drawing.height <= SCREEN_HEIGHT
    assert overlapping_labels(drawing) == []
    assert crossed_labels(drawing) == []


@each_diagram
def test_it_fits_a_screen_and_nothing_hides_its_words(name):
    drawing = draw_diagram(name)
    assert_legible(drawing)
    assert_fits(drawing)


@each_diagram
def test_the_same_holds_at_both_ends_of_each_option(name, monkeypatch):
    allowed = allowed_values(name, monkeypatch)
    for option, values in allowed.items():
        for value in (values[0], values[-1]):
            try:
                assert_legible(draw_diagram(name, **{option: value}))
            except BadOption as error:  # Some values need another option to change with them.
                assert not str(error).startswith(f"`{option}` must be")


@each_diagram
def test_a_bad_value_is_named(name):
    for option in inspect.signature(module_of(name).draw).parameters:
        for value in ("many", None, [1]):
            with pytest.raises(BadOption, match=f"`{option}` must be"):
                diagram(name, **{option: value})


def test_an_unknown_name_or_option_lists_the_known_ones():
    with pytest.raises(BadOption, match=r"there is no diagram 'warp'\. There are: .*warps"):
        diagram("warp")
    with pytest.raises(BadOption, match="has no option 'warp': its options are warps, work"):
        diagram("latency_hiding", warp=2)


def test_each_is_in_a_lesson():
    text = "".join(lesson.read_text(encoding="utf-8") for lesson in lessons(ROOT))
    assert set(re.findall(r'^diagram\("(\w+)"', text, re.MULTILINE)) == set(NAMES)


def suggestions():
    """Each value in a comment such as `# try 2, and room=4`, if it is clear which option it is for."""
    text = "".join(lesson.read_text(encoding="utf-8") for lesson in lessons(ROOT))
    for name, options, comment in re.findall(r'^diagram\("(\w+)", (.*)\)  # try (.*)', text, re.MULTILINE):
        given = re.findall(r"(\w+)=", options)
        for option, value in re.findall(r'(?:(\w+)=)?(\b\d[\w.]*\b|"\w+"|True)', comment):
            if option or len(given) == 1:
                yield name, option or given[0], ast.literal_eval(value)


@pytest.mark.parametrize(("name", "option", "value"), list(suggestions()))
def test_what_a_lesson_says_to_try_can_be_drawn(name, option, value):
    assert_legible(draw_diagram(name, **{option: value}))
