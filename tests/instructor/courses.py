"""The files of the example course, and answers to its own puzzle."""

from tests.support import run_module

HARNESS, HIDDEN = "puzzles/90_rotate/harness.py", "puzzles/90_rotate/hidden_cases.py"
SOLUTION, STUB, LESSON = "solutions/90_rotate.py", "puzzles/90_rotate/kernel.py", "book/text/1_first_steps.md"
ROTATE = """\
from numba import cuda

@cuda.jit
def rotate_kernel(out, a):
    i = cuda.grid(1)
    if i < a.size:
        out[i] = a[i - 1 if i else a.size - 1]
"""
ONLY_WHEN_SMALL = ROTATE.replace("i < a.size", "i < min(a.size, 999)")  # One hidden case is larger.


def warpwise(folder, *arguments):
    return run_module("warpwise", *arguments, cwd=folder)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }
