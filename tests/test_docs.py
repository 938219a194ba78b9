"""What the docs show has to work."""

import re
import typing

import typer

from tests.support import ROOT
from warpwise.cli import app
from warpwise.course import authoring
from warpwise.course.catalog import entries
from warpwise.sim.findings import NoteKind


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def test_the_example_puzzle_is_sound(tmp_path):
    harness, solution = re.findall(r"```python\n(.*?)```", page("writing-a-puzzle.md"), re.DOTALL)[:2]
    for name, text in [
        ("puzzles/99_reverse/harness.py", harness),
        ("solutions/99_reverse.py", solution),
        ("book/text/1_example.md", "<!-- puzzle: reverse -->"),
    ]:
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert list(authoring.problems(*entries(tmp_path))) == []


def test_the_reference_has_every_command_and_kind_of_note():
    names = [*typer.main.get_command(app).commands, *typing.get_args(NoteKind)]
    assert [name for name in names if f"`{name}" not in page("reference.md")] == []
