"""The line that says what is known so far, which only someone who is watching gets."""

import io
import sys

import pytest

from tests.clones import MAP, WRONG_MAP
from warpwise import check
from warpwise.cli import app
from warpwise.judge import checking, interim
from warpwise.source.files import load_text


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture(autouse=True)
def eager(monkeypatch):
    monkeypatch.setattr(interim, "QUIET_SECONDS", 0)
    monkeypatch.setenv("NO_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "100")


def written_to(stream, monkeypatch, source=MAP):
    monkeypatch.setattr(sys, "stdout", stream)
    check(1, load_text(source, "answer.py", "map_kernel"), record=False)
    return stream.getvalue()


def test_the_simulators_news_comes_first_and_the_verdict_takes_its_place(monkeypatch):
    *lines, wipe, verdict = written_to(Terminal(), monkeypatch).split("\r")
    assert "simulating case 1 of" in lines[1] and "simulator: no fault · still compiling" in "".join(lines)
    assert not {"✓", "\n"} & set("".join(lines))
    assert wipe == " " * max(map(len, lines))
    assert verdict == written_to(io.StringIO(), monkeypatch) and verdict.startswith("✓")


def test_a_wrong_answer_is_never_said_to_have_no_fault(monkeypatch):
    text = written_to(Terminal(), monkeypatch, WRONG_MAP)
    assert "no fault" not in text and text.rpartition("\r")[2].startswith("✗")


def test_the_line_fits_a_narrow_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    assert max(map(len, written_to(Terminal(), monkeypatch).split("\r")[:-1])) == 29


def test_an_interrupt_wipes_the_line(monkeypatch):
    def interrupted(run):
        raise KeyboardInterrupt

    monkeypatch.setattr(checking, "compile_run", interrupted)
    with pytest.raises(KeyboardInterrupt):
        written_to(terminal := Terminal(), monkeypatch)
    *_, line, wipe, rest = terminal.getvalue().split("\r")
    assert "still compiling" in line and wipe.isspace() and not rest


@pytest.mark.parametrize(("flags", "is_shown"), [([], True), (["--json"], False)])
def test_the_command_shows_it_unless_it_prints_json(monkeypatch, flags, is_shown):
    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    app(["check", "1", "--solution", "--cpu", *flags], standalone_mode=False)
    assert "map" in terminal.getvalue() and ("\r" in terminal.getvalue()) == is_shown
