"""Plain numba, with its compiled parts stood in for as in a browser. That takes a process of its own."""

import os
import sysconfig

from tests.support import ROOT, python

PROGRAM = """
import sys

sys.modules["numba_cuda"] = None
from warpwise.gpu.without_llvm import import_numba

import_numba()
import numpy as np
from numba import cuda, njit
from numba.cuda import shfl_sync

import warpwise


@njit("int32(int32)")
def low_bits(x):
    return x


@cuda.jit
def fill(out, value):
    out[cuda.grid(1)] = low_bits(shfl_sync(0xFFFFFFFF, value, 0))


def error_from(work):
    try:
        work()
    except Exception as error:
        return type(error).__name__


with warpwise.simulated() as device:
    assert cuda.is_available()
    array = cuda.to_device(np.zeros((2, 4), np.int64))
    fill[1, 3](array.reshape(8)[4:], 2**32 + 5)
    assert array.copy_to_host().tolist() == [[0, 0, 0, 0], [5, 5, 5, 0]]
    assert error_from(lambda: array[:, :2].reshape(4)) == "NotImplementedError"
    declared = cuda.jit(["void(int32[:], int64)", "void(float32[:], int64)"])(fill.py_func)
    declared[1, 1](np.zeros(1, np.float32), 1)
    assert error_from(lambda: declared[1, 1](np.zeros(1), 1)) == "TypeError"
assert not device.findings and not cuda.is_available() and low_bits(7) == 7
assert error_from(lambda: fill[1, 1](np.zeros(1), 1)) == "CudaSupportError"
assert not any(name.startswith("llvmlite.binding.") for name in sys.modules)
"""


def test_a_program_is_simulated_and_finds_no_card_outside(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM, encoding="utf-8")
    # With -S, no .pth file runs. One of those puts numba-cuda in the place of numba's own `cuda`.
    path = os.pathsep.join([str(ROOT / "checker"), *map(sysconfig.get_path, ("purelib", "platlib"))])
    done = python("-S", tmp_path / "program.py", PYTHONPATH=path)
    assert done.returncode == 0, done.stderr
