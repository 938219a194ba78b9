"""`--profile` for `check` and `run`, and a profile in a notebook."""

import json

import nbclient
import nbformat
import pytest
from typer.testing import CliRunner

from tests.puzzles.answers import edited
from tests.support import python
from warpwise.cli import app

PROGRAM = """
import numpy as np
from numba import cuda

@cuda.jit
def total(out, a):
    cuda.atomic.add(out, 0, a[cuda.grid(1)])

@cuda.jit
def double(a):
    a[cuda.grid(1)] *= 2

a, out = cuda.to_device(np.ones(1 << 18, np.float32)), cuda.to_device(np.zeros(1, np.float32))
total[1, 256](out, a)
total[1024, 256](out, a)
double[1024, 256](a)
print(out[0], a[5])
"""
BY_ROWS = """
from numba import cuda

@cuda.jit
def coalescing_kernel(out, a):
    rows, columns = a.shape
    for row in range(cuda.grid(1), rows, cuda.gridsize(1)):
        for col in range(columns):
            out[row, col] = a[rows - 1 - row, col]
"""


def check(*arguments):
    return CliRunner().invoke(
        app, ["check", "--cpu", "--profile", *map(str, arguments)], catch_exceptions=False
    )


def test_an_answer_that_only_breaks_a_rule_is_profiled_at_full_size_beside_the_solution(tmp_path):
    (tmp_path / "a.py").write_text(edited(26, "TILE + 1", "TILE"), encoding="utf-8")
    result = check(26, tmp_path / "a.py")
    printed = " ".join(result.stdout.split())
    assert result.exit_code == 1 and printed.startswith("✗ 26 transpose")
    assert "Limited by bank conflicts" in printed and "at full size: 32768×4096" in printed
    assert "and the solution's 4" in printed


def test_another_puzzle_is_profiled_on_its_largest_case():
    result = check(12, "--solution")
    assert result.exit_code == 0 and "Profile of dot_product_kernel" in result.stdout
    assert "the puzzle's largest case" in result.stdout


def test_a_small_case_is_not_blamed_for_a_grid_that_the_puzzle_chose(tmp_path):
    (tmp_path / "a.py").write_text(BY_ROWS, encoding="utf-8")
    found = json.loads(check(25, tmp_path / "a.py", "--json").stdout)["profile"]
    assert "With many more such blocks" in found["why"] and found["puzzle"] == "25 coalescing"


def test_a_terminal_with_only_ascii_gets_the_whole_profile():
    result = CliRunner(charset="ascii").invoke(app, ["check", "--cpu", "--profile", "--solution", "12"])
    assert " us" in result.stdout and "####" in result.stdout and "?" not in result.stdout


def test_a_wrong_answer_gets_no_profile_and_is_told_why(tmp_path):
    (tmp_path / "a.py").write_text(edited(1, "+ 10", "+ 11"), encoding="utf-8")
    result = check(1, tmp_path / "a.py", "--json")
    assert result.exit_code == 1 and json.loads(result.stdout)["profile"] is None
    assert "once its results are right" in result.stderr


def test_the_json_has_the_profile():
    found = json.loads(check(1, "--solution", "--json").stdout)["profile"]
    assert found["limit"] == "launch overhead" and 3e-6 < found["seconds"] < 6e-6
    assert sum(line["share"] for line in found["lines"]) == pytest.approx(1)


def test_a_program_runs_as_ever_and_each_kernel_gets_its_largest_launch_profiled(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    result = python("-m", "warpwise", "run", "--profile", "program.py", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (0, "262400.0 2.0\n")
    assert result.stderr.count("Profile of") == 2 and "Profile of total on 1024 blocks" in result.stderr
    assert "Limited by contended atomics" in result.stderr and "one of its 2 launches" in result.stderr


def test_in_a_notebook_it_shows_its_text_and_its_picture_once():
    start = PROGRAM.partition("@cuda.jit\ndef double")[0] + "from warpwise import check, profile"
    call = "profile(total, 1024, 256, np.zeros(1, 'f4'), np.ones(1 << 18, 'f4'))"
    answer = edited(1, "+ 10", "+ 10") + "\ncheck(1, map_kernel, profile=True)"
    cells = [start, call, f"p = {call}\np.show()", answer]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    nbclient.NotebookClient(notebook, timeout=300).execute()
    for cell in notebook.cells[1:]:
        text = "".join(output.get("text", "") for output in cell.outputs)
        assert text.count("Limited by") == 1 and "█" not in text
        assert sum("image/png" in output.get("data", {}) for output in cell.outputs) == 1
