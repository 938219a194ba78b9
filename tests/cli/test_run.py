"""`warpwise run`, in a process of its own."""

import re
import textwrap

import pytest

from tests.support import ROOT, python

START = """\
import sys
import numpy as np
from numba import cuda

@cuda.jit
def total(out, a):
    out[0] += a[cuda.grid(1)]

def add_up(threads):
    out = np.zeros(1)
    total[1, threads](out, cuda.to_device(np.ones(threads)))
    return out[0]
"""


@pytest.fixture
def run(tmp_path):
    def run(text, *command, **environment):
        (tmp_path / "program.py").write_text(textwrap.dedent(text), encoding="utf-8")
        return python("-m", "warpwise", "run", *command or ["program.py"], cwd=tmp_path, **environment)

    return run


def test_a_program_gets_its_arguments_its_folder_and_its_name(run, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project" / "sums.py").write_text(START)
    main = "import sums, sys\nif __name__ == '__main__': print(sums.add_up(1), sys.argv)"
    (tmp_path / "project" / "main.py").write_text(main)
    result = run("", "project/main.py", "-m", "--help", "a b", NUMBA_ENABLE_CUDASIM="1")
    assert result.stdout == "1.0 ['project/main.py', '-m', '--help', 'a b']\n"
    assert (result.returncode, result.stderr) == (0, "")


def test_a_finding_is_printed_once_and_the_program_goes_on(run):
    result = run(START + "for n in range(2, 9): add_up(n)\nprint('done')", "-m", "program")
    assert (result.returncode, result.stdout) == (1, "done\n")
    assert result.stderr.startswith("program.py:7: race: race on out[0]")
    assert result.stderr.count("race on") == 1
    assert result.stderr.endswith("The launch is at program.py:11.\n\nwarpwise: 1 finding\n")


@pytest.mark.parametrize(("ending", "code"), [("sys.exit(7)", 7), ("sys.exit(0)", 1)])
def test_the_programs_own_code_comes_first(run, ending, code):
    assert run(f"{START}add_up(2)\n{ending}").returncode == code


def test_its_own_error_gets_its_own_traceback(run):
    result = run(START + "add_up('two')")
    assert result.returncode == 1
    assert re.match(r'Traceback .*\n  File ".*program.py", line 13', result.stderr)


def test_a_kernel_that_does_not_compile_gets_a_finding_and_no_traceback(run):
    result = run(START.replace("a[cuda.grid(1)]", "a[1.5]") + "add_up(1)\nprint('done')")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("program.py:7: compile-error") and "Traceback" not in result.stderr


def test_a_program_that_moves_tensors_to_the_card_is_told_what_to_do(run, tmp_path):
    (tmp_path / "torch" / "cuda").mkdir(parents=True)
    (tmp_path / "torch" / "cuda" / "__init__.py").write_text("def init(): raise AssertionError('no CUDA')")
    assert "kernels take its tensors on the CPU" in run("import torch.cuda; torch.cuda.init()").stderr


def test_a_mistake_that_shows_only_at_the_end_counts(run):
    result = run(f"{START}a = cuda.pinned_array(4)\ncuda.to_device(a, cuda.stream())\nnp.asarray(a)[0] = 1")
    assert result.returncode == 1 and "the host changed the pinned array" in result.stderr


def test_a_pool_that_is_left_open_does_not_keep_the_program_from_ending(run):
    pool = "from concurrent.futures import ThreadPoolExecutor\npool = ThreadPoolExecutor()\n"
    result = run(f"{START}{pool}pool.submit(add_up, 2)", timeout=60)
    assert result.returncode == 1 and "race on out[0]" in result.stderr


def test_the_card_lasts_for_threads_and_for_handlers_at_exit(run):
    late = "import atexit, threading\natexit.register(lambda: print(add_up(1)))\n"
    result = run(f"{START}{late}threading.Timer(0.2, add_up, [2]).start()")
    assert (result.returncode, result.stdout) == (1, "1.0\n")


def test_a_program_that_runs_pytest_itself_may_expect_a_race(run, monkeypatch):
    tests = """
import pytest

@pytest.mark.xfail(strict=True)
def test_known(): add_up(2)

@pytest.fixture
def racy(): add_up(2)

def test_with_fixture(racy): pass

def test_right(): add_up(1)

def test_skipping_hides_nothing(): add_up(2); pytest.skip()

if __name__ == "__main__": pytest.main([__file__])
"""
    result = run(START + tests, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert "1 failed, 1 passed, 1 xfailed" in result.stdout
    assert "ERROR program.py::test_with_fixture" in result.stdout and result.returncode == 1
    only_known = "-m", "pytest", "program.py::test_known"
    assert run(START + tests, *only_known, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").returncode == 0


def test_a_program_that_asks_for_numbas_simulator_gets_this_one(run):
    asking = "import os, numba\nos.environ['NUMBA_ENABLE_CUDASIM'] = '1'\nnumba.njit(lambda: 1)()\n"
    assert "race on out[0]" in run(asking + START + "add_up(2)").stderr


@pytest.mark.parametrize(
    ("command", "says"),
    [
        (["absent.py"], "there is no file called absent.py"),
        (["-m", "absent"], "there is no module called absent"),
        (["."], ". is a folder"),
        (["lesson.ipynb"], "%load_ext warpwise"),
    ],
)
def test_what_cannot_be_run_is_not_taken_for_a_finding(warpwise, command, says):
    result = warpwise("run", *command)
    assert result.code == 2 and says in result.err


@pytest.mark.parametrize("workers", ["0", "1"])
def test_the_docs_project_fails_in_the_test_that_races_and_passes_once_mended(tmp_path, monkeypatch, workers):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    page = (ROOT / "docs" / "programs.md").read_text(encoding="utf-8")
    (project,) = re.findall(r"```python\n(# test_kernels.py\n.*?)```", page, re.DOTALL)
    (tmp_path / "test_kernels.py").write_text(f"{project}\ndef test_other():\n    assert cuda.is_available()")
    result = python("-m", "warpwise", "run", "-m", "pytest", "-p", "xdist", "-n", workers, cwd=tmp_path)
    assert result.returncode == 1
    assert "FAILED test_kernels.py::test_reverse" in result.stdout and "1 failed, 1 passed" in result.stdout
    assert "race on cache[" in result.stdout
    if workers == "0":
        shown = re.findall(r"```text\n(test_kernels.py:.*?)```", page, re.DOTALL)[0]
        assert result.stderr.startswith(shown)
        (tmp_path / "test_kernels.py").write_text(project.replace("# cuda.syncthreads", "cuda.syncthreads"))
        assert python("-m", "warpwise", "run", "-m", "pytest", cwd=tmp_path).returncode == 0
