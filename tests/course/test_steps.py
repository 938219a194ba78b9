import runpy

import pytest

from tests.support import ROOT
from tests.viz.pictures import words
from warpwise import hint, show
from warpwise.course.exercises import exercises
from warpwise.course.steps import Step
from warpwise.exercises import check_exercise

STEPS = {name: each for name, each in exercises(ROOT).items() if isinstance(each, Step)}
each_step = pytest.mark.parametrize("name", STEPS)


def kernel_of(name, folder, *changes, solved=True):
    code = STEPS[name].code(solved)
    for old, new in zip(changes[::2], changes[1::2]):
        assert old in code
        code = code.replace(old, new)
    (folder / "answer.py").write_text(code, encoding="utf-8")
    return runpy.run_path(str(folder / "answer.py"))[f"{name}_kernel"]


@each_step
def test_the_solution_passes_with_no_note(name, tmp_path):
    outcome = check_exercise(name, kernel_of(name, tmp_path))
    assert outcome.passed and "Note" not in outcome.message


@each_step
def test_the_stub_is_unsolved(name, tmp_path):
    outcome = check_exercise(name, kernel_of(name, tmp_path, solved=False))
    assert not outcome.passed and outcome.message.startswith(f"○ {name}: unsolved")


@pytest.mark.parametrize(
    ("name", "old", "new", "says"),
    [
        ("warp_softmax", "x - top", "x", "out[0] is"),
        ("warp_softmax", "top = x", "top = max(x, 0)", "out[0] is"),
        ("warp_softmax", "xor_sync(FULL, total", "down_sync(FULL, total", "out[1] is"),
        ("warp_softmax", "if lane < a.size:", "if lane < 32:", "out of bounds"),
        ("running_pair", "new_top = max", "top = new_top = max", "totals[0] is"),
        ("running_pair", "max(top, x)", "max(top, a[row, col])", "reads"),
        ("warp_pair", " * math.exp(other_top - new_top)", "", "row_total[0] is"),
        ("warp_pair", "shfl_xor_sync", "shfl_down_sync", "row_to"),
    ],
)
def test_a_usual_mistake_fails(name, old, new, says, tmp_path):
    outcome = check_exercise(name, kernel_of(name, tmp_path, old, new))
    assert not outcome.passed and says in outcome.message


def test_a_branch_in_place_of_max_passes(tmp_path):
    other = "new_top = top\n        if x > top:\n            new_top = x"
    assert check_exercise("running_pair", kernel_of("running_pair", tmp_path, "new_top = max(top, x)", other))


def test_what_is_no_kernel_is_told_so():
    outcome = check_exercise("warp_pair", "a")
    assert not outcome.passed and "@cuda.jit" in outcome.message


@each_step
def test_it_has_hints_and_a_picture(name, tmp_path, capsys):
    hint(name, 3)
    assert "Hint 3 of 3" in capsys.readouterr().out
    assert f"{name}_kernel: what the kernel did" in words(show(name, kernel_of(name, tmp_path)))
