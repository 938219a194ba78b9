"""Finds the line of the program that has called into numba-cuda, and names places in the program."""

import linecache
import os
import sys
import sysconfig
import traceback
from pathlib import Path
from types import FrameType

from warpwise.diagnostics.site import Site
from warpwise.diagnostics.terminal import notebook_shell
from warpwise.source.jitted import is_library
from warpwise.source.surroundings import INSTALLED

_GO_BETWEENS = ("contextlib", "numpy", "runpy", "weakref")
_INSTALLED = (*INSTALLED, sysconfig.get_path("scripts"), "<frozen")


def is_the_programs(frame: FrameType) -> bool:
    module = frame.f_globals.get("__name__", "")
    return not is_library(module) and module.partition(".")[0] not in _GO_BETWEENS


def calling_site() -> Site:
    frame = sys._getframe(1)
    while frame.f_back and not is_the_programs(frame):
        frame = frame.f_back
    return site_at(frame.f_code.co_filename, frame.f_lineno)


def own_site() -> Site | None:
    """The innermost line that is in no installed package, since any of those may be handed an array."""
    for frame, line in traceback.walk_stack(None):
        if is_the_programs(frame) and not frame.f_code.co_filename.startswith(_INSTALLED):
            return site_at(frame.f_code.co_filename, line)
    return None


def site_at(file: str, line: int) -> Site:
    return Site(file, line, linecache.getline(file, line).rstrip())


def place_of(site: Site) -> str:
    """`blur.py:12`, which an editor can open, or `cell In[3], line 12`."""
    shell = notebook_shell()
    if shell and (label := shell.compile.format_code_name(site.file)):
        return f"cell {label[1]}, line {site.line}"
    path = Path(site.file)
    return f"{os.path.relpath(path) if path.is_relative_to(Path.cwd()) else path}:{site.line}"
