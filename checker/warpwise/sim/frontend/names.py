"""What a name refers to, and the Python objects behind names (constants, helpers, modules) as values."""

import builtins
import contextlib
import difflib
import enum
import functools
import importlib
from collections.abc import Iterable
from dataclasses import replace
from types import EllipsisType, FunctionType, ModuleType, NoneType
from typing import Any, NoReturn

import numpy as np

from warpwise.hardware import GLOBAL_ALIGNMENT
from warpwise.layout.constant import Constant
from warpwise.sim import ir
from warpwise.sim.allocation import Allocation, Space
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.context import Unassigned
from warpwise.sim.frontend.scopes import is_assigned_above, own_names
from warpwise.sim.numeric import BOOL, C128, F64, I64, U8, U64, is_scalar, named_by
from warpwise.sim.values import Fixed, Group, Name, Scalar, Static, Value, constant
from warpwise.source.function import Function, GlobalArray, capture_plain, is_jitted
from warpwise.source.jitted import has_numba_type, is_library, overloads_of, templates_of
from warpwise.staging.forms import name_of

LIBRARIES = ("cuda", "cuda.libdevice", "math", "cmath", "np", "operator")
_MODULES = {"cuda": "numba.cuda", "cuda.libdevice": "numba.cuda.libdevice", "np": "numpy"}
_NAMESPACES = ("cuda.atomic", "cuda.shared", "cuda.local", "cuda.const", "cuda.fp16", "cuda.cg")
_LOADED_TO_COMPILE = ("cuda.fp16", "cuda.bf16", "cuda.fp8")
# A card's addresses have 64 bits, though a browser's have 32.
_ADDRESS_SIZED = {"np.intp": np.int64, "np.int_": np.int64, "np.uintp": np.uint64, "np.uint": np.uint64}
# These lie in several of numba's modules, so they are known by their names.
_NUMBA_FUNCTIONS = ("to_fixed_tuple", "literal_unroll", "carray", "farray")
_BINDINGS = {f"numba.cuda._internal.cuda_{name}": f"cuda.{name}" for name in ("fp16", "bf16", "fp8")}
_FROM_NUMBA = ("cuda", "float32", "float64", "int32", "int64", "uint32")
_IMPORTS = {"math": "import math", "np": "import numpy as np"}
_IMPORTS |= {name: f"from numba import {name}" for name in _FROM_NUMBA}
_BARE_IN_CPP = ("cuda.threadIdx", "cuda.blockIdx", "cuda.blockDim", "cuda.gridDim", "cuda.syncthreads")


def resolve(builder: Builder, name: str) -> Value:
    """Look where Python does: among the local variables, then outside the function, then in the built-ins."""
    frame, function = builder.frame, builder.frame.function
    if key := frame.scope.key(name):
        if key in frame.variables:
            return builder.of_one_type(frame.variables[key], f"`{name}`")
        if key in frame.typing.undefined:
            return _undefined(builder, name)
        raise Unassigned(key)
    if name in function.bindings:
        return from_python(builder, function.bindings[name], name)
    if callable(getattr(builtins, name, None)):
        return Name(name)
    if name in _IMPORTS:
        builder.refuse(f"`{name}` is not defined", f"Add `{_IMPORTS[name]}` above the kernel.")
    known = [*own_names(frame.scope.tree), *own_names(function.tree), *function.bindings, *_BARE_IN_CPP]
    builder.refuse(f"`{name}` is not defined", suggestion(name, known))


def _undefined(builder: Builder, name: str) -> Value:
    """No path to here assigns it. If another does, it is poison, of a type that widens nothing it meets."""
    if not is_assigned_above(name, builder.site.line, builder.frame.scope.tree):
        builder.refuse(f"`{name}` is used before it is given a value")
    register, value = builder.fresh(U8)
    builder.emit(ir.Poison(builder.site, (constant(0, U8),), (register,), variable=name))
    return value


def member(builder: Builder, namespace: object, name: str, label: str) -> Value:
    """An attribute of a Python object, such as an enum or a module of the student's."""
    if not hasattr(namespace, name):
        builder.refuse(f"`{label}` does not exist", suggestion(name, dir(namespace)))
    return from_python(builder, getattr(namespace, name), label)


def suggestion(name: str, known: Iterable[str], prefix: str = "") -> str:
    close = difflib.get_close_matches(name, list(known), n=1)
    return f"Did you mean `{prefix}{close[0]}`?" if close else ""


def from_python(builder: Builder, thing: Any, name: str) -> Value:
    """A Python object as the kernel sees it."""
    if is_enum(type(thing)):
        value = from_python(builder, thing.value, name)
        return replace(value, enum=type(thing)) if isinstance(value, Scalar) else value
    dtype = _number_type(builder, thing)
    if dtype is not None:
        fixed = Fixed.NO if isinstance(thing, np.generic) else Fixed.FROZEN
        return constant(thing, dtype, fixed, foldable=True)
    if isinstance(thing, tuple):
        items = tuple(from_python(builder, each, name) for each in thing)
        return Group(items, fields=getattr(thing, "_fields", ()))
    if isinstance(thing, slice):
        bounds = thing.start, thing.stop, thing.step
        return Group(tuple(from_python(builder, bound, name) for bound in bounds), "slice")
    if isinstance(thing, GlobalArray):
        return builder.allocate(id(thing), allocation_of(thing.view(np.ndarray), name, "global"))
    if isinstance(thing, np.ndarray) or is_record(thing):  # numba copies it into constant memory
        return builder.allocate(id(thing), allocation_of(np.asarray(thing).copy("A"), name, "constant"))
    if isinstance(thing, Constant):
        return Group((), name_of(thing), form=thing)
    is_named_tuple = isinstance(thing, type) and hasattr(thing, "_fields")
    if (
        is_named_tuple
        or is_enum(thing)
        or isinstance(thing, NoneType | EllipsisType | str | bytes | Function)
    ):
        return Static(thing)
    dtype = as_dtype(thing)
    if dtype is not None:
        return Static(dtype)
    if is_jitted(thing):
        return Static(capture_plain(thing))
    if isinstance(thing, FunctionType | type) and thing.__module__ in _BINDINGS:
        return Name(f"{_BINDINGS[thing.__module__]}.{thing.__name__}")
    if path := _usual_spellings().get(id(thing)):
        return Name(path)
    if isinstance(thing, type) and issubclass(thing, BaseException):
        return Static(thing)
    if _is_numbas(thing, *_NUMBA_FUNCTIONS):
        return Name(thing.__name__)
    if isinstance(thing, FunctionType) and not is_library(thing.__module__ or "") and overloads_of(thing):
        return Static(thing)
    if isinstance(thing, ModuleType):
        path = thing.__name__.removeprefix("numba.")  # numba-cuda swaps some stubs for modules as it loads
        return Name(path) if path in _NAMESPACES else Static(thing)
    _reject(builder, thing, name)


def _is_numbas(thing: Any, *names: str) -> bool:
    return getattr(thing, "__name__", None) in names and thing.__module__.startswith("numba.")


def _reject(builder: Builder, thing: Any, name: str) -> NoReturn:
    if _is_numbas(thing, "prange"):
        builder.refuse(
            f"`{name}` does not work inside a kernel", "The threads are what runs in parallel. Use `range`."
        )
    if isinstance(thing, FunctionType | type) and thing.__module__.startswith("warpwise."):
        advice = "Use it outside the kernel, give the result a name, and use that name inside."
        builder.refuse(f"`{name}` does not work inside a kernel", advice)
    if isinstance(thing, FunctionType) and is_library(thing.__module__ or ""):
        builder.unsupported(f"`{name}`")
    if templates_of(thing) and not is_library(getattr(thing, "__module__", None) or ""):
        builder.unsupported(f"`{name}`, which is defined with numba's low-level extension API")
    if isinstance(thing, type) and not is_library(thing.__module__):
        builder.refuse(
            f"`{name}` is a class, which a kernel cannot use", "Use a named tuple, or plain constants."
        )
    if isinstance(thing, FunctionType):
        builder.refuse(f"`{name}` is an ordinary Python function", "Put `@cuda.jit(device=True)` above it.")
    if isinstance(thing, range):
        builder.refuse(f"`{name}` is a range from outside the kernel", "Write `range(…)` inside it.")
    if isinstance(thing, list | dict | set):
        builder.refuse(f"`{name}` is a {type(thing).__name__}, which a kernel cannot use", "Make it a tuple.")
    is_programs = not is_library(type(thing).__module__) and not isinstance(thing, type | np.generic)
    if is_programs and not has_numba_type(thing):
        summary = f"`{name}` is a {type(thing).__name__}, which a kernel cannot use"
        builder.refuse(summary, "Give the kernel its numbers and arrays, by themselves or in a named tuple.")
    builder.unsupported(f"`{name}`, a {type(thing).__name__}")


def allocation_of(array: np.ndarray, name: str, space: Space) -> Allocation:
    return Allocation(name, space, array.dtype, array.shape, array.strides, GLOBAL_ALIGNMENT, array)


def is_enum(thing: Any) -> bool:
    """Whether it is an enum class. Those of `cuda.bindings` are not made with Python's own `enum`."""
    return isinstance(thing, type) and any(
        each is enum.Enum or each.__name__ == "FastEnum" for each in thing.__mro__
    )


def is_record(thing: Any) -> bool:
    """Whether it is one element of a structured array."""
    return isinstance(thing, np.void) and thing.dtype.names is not None


def is_a(numba_type: Any, kind: str) -> bool:
    """By name, since numba and numba-cuda each have classes of their own."""
    return any(
        each.__name__ == kind and each.__module__.startswith("numba.") for each in type(numba_type).__mro__
    )


def as_dtype(thing: Any) -> np.dtype | None:
    """The dtype that `numba.float32`, `np.float32` or `np.dtype('f4')` stands for."""
    if isinstance(thing, np.dtype):
        return thing
    return thing.dtype if is_a(thing, "Record") else named_by(thing)


def look_up(path: str) -> Any:
    """The real object behind a `Name`. Raises AttributeError if the library has no such thing."""
    if path in LIBRARIES:
        return importlib.import_module(_MODULES.get(path, path))
    if path in _ADDRESS_SIZED:
        return _ADDRESS_SIZED[path]
    owner, _, attribute = path.rpartition(".")
    if path in _LOADED_TO_COMPILE and not hasattr(look_up(owner), attribute):
        with contextlib.suppress(ImportError):  # plain numba lacks them
            return importlib.import_module(f"numba.{path}")
    return getattr(look_up(owner) if owner else builtins, attribute)


def _number_type(builder: Builder, thing: Any) -> np.dtype | None:
    if isinstance(thing, np.generic):
        return thing.dtype if is_scalar(thing.dtype) else None
    if isinstance(thing, bool):
        return BOOL
    if isinstance(thing, int):
        if not -(2**63) <= thing < 2**64:
            bits = thing.bit_length() if thing > 0 else (~thing).bit_length() + 1  # 1 for the sign
            builder.refuse(f"an integer of {bits} bits does not fit in 64")
        return I64 if thing < 2**63 else U64
    if isinstance(thing, float):
        return F64
    return C128 if isinstance(thing, complex) else None


@functools.cache
def _usual_spellings() -> dict[int, str]:
    """The path of each library object, by its `id`, so that it is known however it was imported."""
    paths = {id(thing): name for name, thing in vars(builtins).items() if callable(thing)}
    for owner in (*LIBRARIES, *_NAMESPACES):
        try:
            namespace = look_up(owner)
        except (AttributeError, ImportError):  # plain numba lacks a few
            continue
        paths[id(namespace)] = owner
        for name, thing in vars(namespace).items():
            if not name.startswith("_") and not isinstance(thing, ModuleType):
                paths.setdefault(id(thing), f"{owner}.{name}")
    return paths
