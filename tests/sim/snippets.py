"""Makes kernels out of text, for tables of short cases."""

import hashlib
import linecache
import textwrap

import numpy as np

from tests.support import counting, zeros
from warpwise import simulate

HEAD = """\
import cmath, collections, enum, math, operator
import numpy as np
from numba import cuda, float32, float64, int32, int64, uint8, uint32, uint64
from warpwise.ptx import ld_global_v4, ld_shared_v4, st_global_v4, st_shared_v4
FULL = 0xFFFFFFFF
N = 8
TABLE = np.array([10, 20, 30, 40], np.float32)
"""


def kernel_of(body, parameters="out, a, m, whole, n", above="", options=""):
    """A kernel with this body, in which `t` is `threadIdx.x`. `above` is code that goes before it."""
    body = textwrap.indent(textwrap.dedent(body).strip(), "    ")
    source = (
        f"{HEAD}{above}\n@cuda.jit({options})\ndef kernel({parameters}):\n    t = cuda.threadIdx.x\n{body}\n"
    )
    name = f"<snippet {hashlib.sha256(source.encode()).hexdigest()[:12]}>"
    linecache.cache[name] = len(source), None, source.splitlines(keepends=True), name
    namespace = {"__name__": "snippet"}
    exec(compile(source, name, "exec"), namespace)
    return namespace["kernel"]


def arguments():
    """`out` is 64 zeros, `a` is 1 to 64, `m` is 1 to 12 as 3×4, `whole` is 64 int32 zeros, and `n` is 4."""
    return zeros(64), counting(64), counting((3, 4)), zeros(64, np.int32), 4


def run_of(kernel, grid=1, block=1, **options):
    return simulate(kernel, grid, block, *arguments(), **options)


def output_of(kernel, grid=1, block=1, **options):
    """What a kernel that must have no findings leaves in `out`."""
    out, *rest = arguments()
    assert simulate(kernel, grid, block, out, *rest, **options).findings == []
    return out.tolist()
