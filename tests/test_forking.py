"""A fork has to look like a new process to the tests that use one."""

import subprocess

import pytest

from tests.support import python, run_module

REPORT = """\
import os, sys, warpwise
print(__name__, sys.argv[1:], os.getcwd(), os.environ["GIVEN"], warpwise.COPY)
print("✗", file=sys.stderr)
"""


@pytest.mark.parametrize(("ending", "code"), [("", 0), ("sys.exit(2)", 2), ("1 / 0", 1)])
def test_it_gets_its_arguments_folder_variables_and_copy_of_the_package(tmp_path, ending, code):
    (tmp_path / "checker").mkdir()
    (tmp_path / "checker/warpwise.py").write_text("COPY = 'mine'")
    (tmp_path / "report.py").write_text(REPORT + ending, encoding="utf-8")
    settings = {"cwd": tmp_path, "checkout": tmp_path, "GIVEN": "yes"}
    forked, new = run_module("report", 1, "a b", **settings), python("-m", "report", 1, "a b", **settings)
    assert forked.stdout == new.stdout and forked.stdout.endswith(" yes mine\n")
    assert forked.returncode == new.returncode == code
    assert forked.stderr.splitlines()[-1] == new.stderr.splitlines()[-1]


def test_one_that_hangs_is_stopped(tmp_path):
    (tmp_path / "hangs.py").write_text("import threading\nthreading.Event().wait()")
    with pytest.raises(subprocess.TimeoutExpired):
        run_module("hangs", cwd=tmp_path, timeout=0.2)
