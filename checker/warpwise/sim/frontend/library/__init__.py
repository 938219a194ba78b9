"""What a kernel can call. Importing a module enters its functions in the tables of `registry`.

To add a function of floats, add its name to `maths`. For any other, write a handler under `@function`.
Layouts, tensors and `warpwise.ptx` need none: `staged` runs them.
"""

from warpwise.sim.frontend.library import (
    arrays,
    attributes,
    builtins,
    complexes,
    fp8,
    halves,
    heap,
    inspection,
    libdevice,
    maths,
    memory,
    printing,
    threads,
    ufuncs,
    views,
)
from warpwise.sim.frontend.library.registry import FUNCTIONS, VALUES

__all__ = [
    "FUNCTIONS",
    "VALUES",
    "arrays",
    "attributes",
    "builtins",
    "complexes",
    "fp8",
    "halves",
    "heap",
    "inspection",
    "libdevice",
    "maths",
    "memory",
    "printing",
    "threads",
    "ufuncs",
    "views",
]
