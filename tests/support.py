"""Helpers that the tests share."""

import inspect
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests import forking
from warpwise.gpu import machine
from warpwise.source.files import open_file

ROOT = Path(__file__).parents[1]

needs_compiler = pytest.mark.skipif(bool(machine.compiler_problem()), reason="needs the CUDA toolchain")
needs_card = pytest.mark.skipif(not machine.card() or bool(machine.compiler_problem()), reason="needs a GPU")
# Slow sweeps over every solution, lesson or recorded launch, and the tours of JupyterLab. CI runs them.
thorough = pytest.mark.skipif(not os.environ.get("WARPWISE_THOROUGH"), reason="needs WARPWISE_THOROUGH=1")


def zeros(shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def counting(shape, dtype=np.float32):
    return np.arange(1, np.prod(shape) + 1).astype(dtype).reshape(shape)


def marked_lines(*kernels):
    """The numbers of the lines that end in `# here`."""
    sources = (inspect.getsourcelines(kernel.py_func) for kernel in kernels)
    return tuple(
        n for lines, first in sources for n, line in enumerate(lines, first) if line.endswith("# here\n")
    )


def assert_finding(run, kind, *kernels, says=""):
    """The first finding has this kind, names exactly the marked lines, and says this."""
    assert run.findings, "no finding"
    finding = run.findings[0]
    assert (finding.kind, finding.lines) == (kind, marked_lines(*kernels)), finding
    assert says in finding.message


def python(*arguments, cwd=ROOT, checkout=ROOT, timeout=300, **environment):
    """Run Python in a new process, on the package in `checkout`."""
    variables = _variables(checkout) | environment
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(
        command, cwd=cwd, env=variables, capture_output=True, encoding="utf-8", timeout=timeout
    )


def run_module(module, *arguments, cwd=ROOT, checkout=ROOT, timeout=300, **environment):
    """As `python("-m", module, …)`, but sooner.

    Use that to test how a process starts or ends, or with a variable that a library reads as it is imported.
    """
    if not forking.IS_SAFE:
        return python("-m", module, *arguments, cwd=cwd, checkout=checkout, timeout=timeout, **environment)
    return forking.run(module, arguments, cwd, _variables(checkout) | environment, timeout)


def _variables(checkout):
    return os.environ | {"PYTHONPATH": str(checkout / "checker"), "PYTHONUTF8": "1"}


def load_kernel(path, name):
    return open_file(path, [name]).kernel(name)
