"""Recognises the functions that numba compiles, and reads their options and closures."""

import contextlib
import functools
import importlib
import inspect
import os
import sys
from collections.abc import Mapping
from types import FunctionType
from typing import Any

JIT_OPTIONS = ("fastmath", "launch_bounds", "max_registers", "debug")
_TARGETS = ("cuda", "gpu", "generic")
_WARP_FUNCTIONS = "numba.cuda.intrinsic_wrapper"  # where plain numba has the shuffles and the votes
_REGISTRIES = ("numba.core.typing.templates", "numba.cuda.typing.templates")


def is_jitted(value: object) -> bool:
    """Whether `value` came out of a jit decorator, and is not one of the built-in warp functions."""
    function = None if inspect.ismodule(value) else getattr(value, "py_func", None)
    return isinstance(function, FunctionType) and function.__module__ != _WARP_FUNCTIONS


def is_helper(value: object) -> bool:
    """Whether a kernel can call `value` as a device function."""
    return is_jitted(value) or _registered_options(value) is not None


def is_cached(value: object) -> bool:
    """Whether `value` is a plain function under `functools.cache` or `lru_cache`."""
    return isinstance(value, functools._lru_cache_wrapper) and isinstance(value.__wrapped__, FunctionType)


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
    jitable = (
        each
        for each in overloads_of(value)
        if each._overload_func.__qualname__.startswith("register_jitable.")
    )
    return next((template._jit_options for template in jitable), None)


def templates_of(value: object) -> list[Any]:
    """How numba's extension API has been told to type a function or a class."""
    entries = (entry for registry in _registries() for entry in registry.globals)
    return [each for known, typed in entries if known is value for each in getattr(typed, "templates", ())]


def overloads_of(function: object) -> list[Any]:
    """The templates that `@overload` has made for it."""
    return _for_cuda(templates_of(function))


def member_overloads(name: str) -> list[Any]:
    """The templates that a program's `@overload_method` and `@overload_attribute` have made for this name."""
    templates = (each for registry in _registries() for each in registry.attributes)
    named = _for_cuda([each for each in templates if getattr(each, "_attr", None) == name])
    return [each for each in named if not is_library(each._overload_func.__module__ or "")]


def _for_cuda(templates: list[Any]) -> list[Any]:
    """Those for CUDA come before those for any target."""
    overloads = [each for each in templates if hasattr(each, "_overload_func")]
    return [
        each for target in _TARGETS for each in overloads if each.metadata.get("target", "generic") == target
    ]


def _registries() -> list[Any]:
    return [module.builtin_registry for module in map(sys.modules.get, _REGISTRIES) if module]


def has_numba_type(value: object) -> bool:
    """Whether numba, or an extension of it, knows what type to give this object."""
    for name in ("numba.core.typing.typeof", "numba.cuda.typing.typeof"):
        with contextlib.suppress(ImportError, TypeError, ValueError):
            return importlib.import_module(name).typeof(value) is not None
    return False


def heap_is_enabled() -> bool:
    """Whether numba-cuda's runtime, NRT, is on. It reads the environment only when it first compiles."""
    config = sys.modules.get("numba.cuda.core.config")
    return bool(getattr(config, "CUDA_ENABLE_NRT", os.environ.get("NUMBA_CUDA_ENABLE_NRT", "0") != "0"))
