"""`warpwise show` for steps and films."""

import pytest
from PIL import Image
from typer.testing import CliRunner

from tests.clones import WRONG_MAP
from tests.support import run_module
from warpwise.cli import app
from warpwise.diagnostics.errors import CourseError


def test_a_gif_of_an_answer(tmp_path):
    (tmp_path / "mine.py").write_text(WRONG_MAP)
    result = run_module("warpwise", "show", 1, "mine.py", "-o", "run.GIF", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    with Image.open(tmp_path / "run.GIF") as gif:
        assert gif.n_frames == 4


def test_a_step_implies_the_view(tmp_path):
    for step in "01":
        options = [
            "--solution",
            "--step",
            step,
            "--colour",
            "warp",
            "--warp",
            "0",
            "-o",
            f"{tmp_path}/{step}.png",
        ]
        assert CliRunner().invoke(app, ["show", "1", *options]).exit_code == 0
    assert (tmp_path / "0.png").read_bytes() != (tmp_path / "1.png").read_bytes()


@pytest.mark.parametrize(
    ("options", "says"),
    [("--view flow", "go with the view steps, not flow"), ("--step 9", "there is no step 9")],
)
def test_a_bad_request_writes_nothing(tmp_path, options, says):
    arguments = ["show", "1", "--solution", *options.split(), "-o", f"{tmp_path}/a.gif"]
    with pytest.raises(CourseError, match=says):
        CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert not list(tmp_path.iterdir())
