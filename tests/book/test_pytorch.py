"""The custom op of the chapter on training, from the lesson's own cells. With a card, it runs there."""

import importlib.util
import os
import re
import runpy

import pytest

from tests.support import ROOT
from warpwise.course import stubs
from warpwise.course.catalog import find

LESSON = (ROOT / "book/text/10_training.md").read_text(encoding="utf-8")
SECTION = LESSON.partition("### Into PyTorch")[2].partition("\n## ")[0]
CELLS = "\n".join(re.findall(r"```python\n(.*?)```", SECTION, re.DOTALL))
SOLUTION = stubs.solution_code(find(59))


@pytest.fixture
def torch():
    return __import__("torch") if os.environ.get("WARPWISE_NEEDS_TORCH") else pytest.importorskip("torch")


@pytest.fixture
def run_cells(tmp_path):
    def run(answer):
        path = tmp_path / "cells.py"
        path.write_text(f"from warpwise import check, simulated\n{answer}\n{CELLS}", encoding="utf-8")
        return runpy.run_path(str(path))

    return run


def test_the_op_passes_opcheck_and_gradcheck_and_agrees_with_pytorchs_own(torch, run_cells, capsys):
    names = run_cells(SOLUTION)
    printed = capsys.readouterr()
    assert (
        printed.out.count("SUCCESS") == 4 and "gradcheck: True" in printed.out and "race" not in printed.err
    )

    shapes, place = [(300, 260), (260,), (260,)], names["place"]
    inputs = [torch.randn(shape, device=place, requires_grad=True) for shape in shapes]
    grad = torch.randn(260, 300, device=place).T  # Autograd hands on whatever strides it likes.
    ours = names["layer_norm"](*inputs)
    theirs = torch.nn.functional.layer_norm(inputs[0], (260,), *inputs[1:])
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    gradients = [torch.autograd.grad(each, inputs, grad) for each in (ours, theirs)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-4)


def test_the_gradient_check_would_notice_a_missing_term(torch, run_cells):
    wrong = (
        SOLUTION.replace(" - x[k] * gx_mean", "") + "check = lambda *_, **__: type('', (), {'passed': True})"
    )
    with pytest.raises(RuntimeError, match="Jacobian mismatch"):
        run_cells(wrong)


def test_without_pytorch_the_cells_say_so_and_are_passed_over(run_cells, monkeypatch, capsys):
    find_spec = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name, *rest: (name != "torch" and find_spec(name, *rest)) or None
    )
    assert "layer_norm" not in run_cells(SOLUTION)
    assert capsys.readouterr().out.lower().count("passed over") == 2
