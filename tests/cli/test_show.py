import sys
from pathlib import Path

import pytest

from tests.clones import MAP, WRONG_MAP
from warpwise.course.catalog import find
from warpwise.viz.cases import Cases


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.PDF", b"%PDF")])
def test_the_suffix_chooses_the_format(warpwise, name, start):
    assert warpwise("show", 1, "--solution", "-o", name).code == 0
    assert Path(name).read_bytes().startswith(start)


def test_the_picture_is_named_after_the_puzzle(warpwise):
    assert warpwise("show", 1).out == "Wrote 01_map.png\n"
    assert Path("01_map.png").exists()


def test_it_draws_the_goal_until_there_is_an_answer(warpwise):
    warpwise("show", 1, "-o", "goal.svg")
    Path("puzzles/01_map/kernel.py").write_text(WRONG_MAP)
    result = warpwise("show", 1, "-o", "mine.svg")
    assert result.code == 0 and "kernel.py" in result.out
    assert "the goal" in Path("goal.svg").read_text("utf-8")
    assert "but should be" in Path("mine.svg").read_text("utf-8")


def test_a_case_is_chosen_by_its_number(warpwise):
    for case in 1, 2:
        assert warpwise("show", 3, "--solution", "--case", case, "-o", f"{case}.svg").code == 0
    first, second = (case.describe() for case in Cases(find(3)).listed[:2])
    assert first != second and first in Path("1.svg").read_text("utf-8")
    assert second in Path("2.svg").read_text("utf-8")


def test_a_thread_may_be_given_as_x_and_y(warpwise):
    warpwise("show", "map_2d", "--solution", "--thread", "1,0", "-o", "a.svg")
    assert "follow thread (x=1, y=0)" in Path("a.svg").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("-o a.py", "ends in .png, .svg, .pdf"),
        ("-o absent/a.png", "cannot write"),
        ("--view side", "there is no view 'side'"),
        ("--thread first", "a number, or x,y"),
        ("--case 99", "there is no case 99"),
        ("--block 7", "there is no block 7"),
        ("broken.py", "nothing to draw, since the kernel does not run: syntax error"),
    ],
)
def test_a_bad_request_writes_nothing_and_says_why(warpwise, clone, arguments, cause):
    Path("broken.py").write_text(MAP + "(")
    before = set(clone.iterdir())
    result = warpwise("show", 1, *arguments.split())
    assert result.code == 2 and cause in result.err
    assert set(clone.iterdir()) == before


def test_a_server_without_matplotlib_is_told_so(warpwise, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = warpwise("show", 1)
    assert (result.code, result.err.count("\n")) == (2, 1) and "needs matplotlib" in result.err
