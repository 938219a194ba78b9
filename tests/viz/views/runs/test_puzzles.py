import re
import runpy

import pytest

from tests.clones import MAP
from tests.viz.pictures import assert_fits, framed, frames, words
from warpwise import check, show
from warpwise.course import stubs
from warpwise.course.catalog import entries, find
from warpwise.source.files import load_text
from warpwise.viz.painter.palette import ALARM

WRONG_IN_ONE_CELL = MAP.replace("a[i] + 10", "a[i] + 10 if i != 2 else -7")


def kernel_of(source):
    return load_text(source, "answer.py", "map_kernel")


@pytest.mark.parametrize("entry", entries(), ids=lambda entry: entry.slug)
def test_the_goal_fits_the_page_and_tells_nothing_of_the_solutions_source(entry):
    picture = show(entry.number)
    assert f"{entry.title}: the goal" in words(picture)
    assert not re.search(r"[Ll]ine \d|\b\d+: (read|write|atomic|sync|shfl)|✗", words(picture))
    assert_fits(picture)


def test_the_stub_is_drawn_as_the_goal():
    assert "the goal (there is no answer of yours" in words(show(1, stubs.stub(find(1))))


def test_the_wrong_cell_is_marked():
    picture = show(1, kernel_of(WRONG_IN_ONE_CELL))
    assert framed(picture) == [["-7", "T2"]]
    assert "✗ out[2] is -7" in words(picture)


def test_every_wrong_cell_has_a_thin_frame():
    assert len(frames(show(1, kernel_of(MAP.replace("10", "10 * (i == 0)"))), ALARM, 1)) == 3


def test_the_picture_is_of_the_run_that_was_judged(tmp_path):
    # Only a later case fails, and its values are new in each check.
    path = tmp_path / "answer.py"
    path.write_text(MAP.replace("10", "10 * (i < 20)"))
    kernel = runpy.run_path(str(path))["map_kernel"]
    verdict = check(1, kernel)
    assert verdict.findings[0].summary in words(show(1, kernel))


def test_a_kernel_that_cannot_run_gets_a_notice():
    assert "nothing to draw" in words(show(1, kernel_of(MAP.replace("(out, a)", "(out)"))))
    assert "nothing to draw" in words(show(1, "map_kernel"))


def test_a_students_text_is_not_read_as_mathematics():
    picture = show(1, kernel_of(MAP + "    raise ValueError(r'$\\nonsense{$ \x1b')\n"))
    assert_fits(picture)
    assert "\x1b" not in words(picture)


@pytest.mark.parametrize("source", [MAP.replace("(out, a)", "(out)"), MAP.replace("out[i] =", "x =")])
def test_a_picture_prints_no_backticks(source):
    picture = show(1, kernel_of(source + "    cuda.syncwarp(1)\n"))
    assert "‘" in words(picture) and "`" not in words(picture) + picture.description


def test_one_element_is_not_called_elements():
    verdict = check(1, kernel_of(MAP.replace("10", "cuda.local.array(1, a.dtype)[i + 1]")))
    assert "has 1 element, numbered 0." in verdict.text()
