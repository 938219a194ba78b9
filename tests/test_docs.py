"""What the docs show has to work."""

import ast
import re
import typing

import typer

from tests.support import ROOT, python
from warpwise.cli import app
from warpwise.course.catalog import entries
from warpwise.diagnostics.findings import Kind
from warpwise.tools import authoring
from warpwise.viz.views.runs.picture import STEPS, VIEWS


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


def test_the_reference_has_every_command():
    assert [
        name for name in typer.main.get_command(app).commands if f"`{name}" not in page("reference.md")
    ] == []


def kinds_in_the_source():
    """The text that any call of `Finding` or of a `note` method starts with."""
    for path in (ROOT / "checker").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            match node:
                case ast.Call(
                    func=ast.Name(id="Finding") | ast.Attribute(attr="note"),
                    args=[ast.Constant(value=kind), *_],
                ):
                    yield kind


def test_every_kind_of_finding_and_note_is_documented():
    kinds = {*kinds_in_the_source(), *typing.get_args(Kind)}
    assert kinds >= {
        "float64",
        "skipped-barrier",
        "same-value",
        "no-effect",
        "replaced-array",
        "outside-name",
    }
    for name in "reference.md", "simulator.md":
        assert [kind for kind in kinds if f"`{kind}`" not in page(name)] == [], name


def test_the_reference_has_every_option_and_view():
    commands = typer.main.get_command(app).commands.values()
    spellings = [each.opts for command in commands for each in command.params if each.opts[0].startswith("-")]
    spellings += [[f'view="{view}"'] for view in [*VIEWS, STEPS, "playground"]]
    assert [names for names in spellings if not any(name in page("reference.md") for name in names)] == []


def test_the_readme_shows_the_verdict_that_its_picture_comes_from(tmp_path):
    result = python(ROOT / "docs" / "pictures.py", tmp_path)
    assert result.stdout.strip() in (ROOT / "README.md").read_text(encoding="utf-8")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["race.png", "tiled_copy.png"]
