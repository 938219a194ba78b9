"""Recognises the functions that numba compiles, and reads their options and closures."""

import contextlib
import inspect
import sys
from collections.abc import Mapping
from types import FunctionType
from typing import Any

JIT_OPTIONS = ("fastmath", "launch_bounds", "max_registers", "debug")
_REGISTRIES = ("numba.core.typing.templates", "numba.cuda.typing.templates")


def is_jitted(value: object) -> bool:
    """Whether `value` came out of a jit decorator."""
    return not inspect.ismodule(value) and isinstance(getattr(value, "py_func", None), FunctionType)


def is_helper(value: object) -> bool:
    """Whether a kernel can call `value` as a device function."""
    return is_jitted(value) or _registered_options(value) is not None


def options_of(function: object) -> dict[str, Any]:
    options = getattr(function, "targetoptions", None) or _registered_options(function) or {}
    return {name: options[name] for name in JIT_OPTIONS if options.get(name)}


def is_pasted_in(function: object) -> bool:
    """Whether numba makes it a part of its caller before it infers any type."""
    return getattr(function, "targetoptions", {}).get("inline") in ("always", True)


def is_library(module: str) -> bool:
    """numba's tests ship inside it, but are programs like any other."""
    return module.startswith(("numba.", "warpwise.")) and "tests" not in module.split(".")


def enclosed_by(function: FunctionType) -> dict[str, Any]:
    """The variables that it takes from the functions around it."""
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # the enclosing function has not assigned it
            enclosed[name] = cell.cell_contents
    return enclosed


def _registered_options(value: object) -> Mapping[str, Any] | None:
    """`register_jitable` leaves no mark on a function, so look for it where numba does."""
    if not isinstance(value, FunctionType) or (value.__module__ or "").startswith(("numba.", "numpy.")):
        return None
    for module in filter(None, map(sys.modules.get, _REGISTRIES)):
        for function, numba_type in module.builtin_registry.globals:
            for template in numba_type.templates if function is value else ():
                overload = getattr(template, "_overload_func", None)
                if overload and overload.__qualname__.startswith("register_jitable."):
                    return template._jit_options
    return None
