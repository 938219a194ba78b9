"""What this machine has: a compiler, a card, both or neither."""

import functools
import importlib.util
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from warpwise.hardware import H100_CAPABILITY, Capability, Release
from warpwise.staging.instruction import Needs

_LIBRARIES = ("nvvm", "nvrtc", "nvJitLink")


class NoGpu(RuntimeError):
    """The compiler or the card cannot be used. That is never the kernel's fault."""


class DoesNotFit(NoGpu):
    """The card works, but a launch needs something that it lacks, or more than it has."""


@dataclass(frozen=True)
class Card:
    name: str
    capability: Capability


class Releases(NamedTuple):
    """The parts of the toolchain are separate packages, so they can come from different releases."""

    compiler: Release
    linker: Release


def _numba_problem() -> str | None:
    if sys.platform == "emscripten":
        return "a browser has no compiler"
    if importlib.util.find_spec("numba_cuda") is None:
        return "numba-cuda is not installed"
    return "NUMBA_ENABLE_CUDASIM is set" if os.environ.get("NUMBA_ENABLE_CUDASIM", "0") != "0" else None


@functools.cache
def compiler_problem() -> str | None:
    """Why nothing can be compiled here, if so."""
    if problem := _numba_problem():
        return problem
    missing = [name for name in _LIBRARIES if not _loads(name)]
    if len(missing) == len(_LIBRARIES):
        return "no CUDA toolchain"
    return f"the CUDA toolchain lacks {' and '.join(missing)}" if missing else None


def _loads(library: str) -> bool:
    """By the same search as numba-cuda's."""
    try:
        from cuda import pathfinder

        pathfinder.load_nvidia_dynamic_lib(library)
    except Exception:  # not found, or found and unusable
        return False
    return True


def releases() -> Releases:
    """Raises if there is no toolchain."""
    from cuda.bindings import nvjitlink, nvrtc

    _, major, minor = nvrtc.nvrtcVersion()
    return Releases((major, minor), nvjitlink.version())


@functools.cache
def card() -> Card | None:
    """The first card. Asking creates no CUDA context."""
    if _numba_problem():
        return None
    from numba.cuda.cudadrv.driver import driver

    try:
        device = driver.get_device(0)
        name = device.name.decode() if isinstance(device.name, bytes) else device.name
        return Card(name, (device.compute_capability[0], device.compute_capability[1]))
    except Exception:  # no driver, or no device
        return None


def hide_cards() -> None:
    """From this process, if it has not looked for one yet, and from those that it starts."""
    # The driver stops reading at an invalid number. An empty value would unset the variable on Windows.
    os.environ["CUDA_VISIBLE_DEVICES"] = "-1"


def require_card() -> Card:
    found = card()
    if found is None:
        raise NoGpu("no GPU was found")
    if problem := compiler_problem():
        raise NoGpu(f"the {found.name} cannot be used: {problem}")
    return found


def target() -> Capability:
    """The compute capability to compile for: the card's, or else Hopper's."""
    found = card()
    return found.capability if found else H100_CAPABILITY


def lacking(needs: Mapping[str, Needs], capability: Capability) -> str | None:
    """Which instruction such a card does not have, if any."""
    unmet = {name: need for name, need in needs.items() if not need.met_by(capability)}
    if not unmet:
        return None
    # Name the most demanding. Of those, the shortest is the main one: `wgmma` rather than `wgmma_fence`.
    name = max(unmet, key=lambda name: (unmet[name], -len(name)))
    return f"`{name}` needs {unmet[name]}, and it has {capability[0]}.{capability[1]}"
