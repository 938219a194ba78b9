"""Packs the browser's Python into two archives. This runs in Pyodide, since bytecode depends on the version.

Compiling would take longer than all else in a first check, so what a page imports is compiled here.
"""

import importlib.util
import json
import marshal
import sys
import zipfile
from pathlib import Path

from warpwise.course.catalog import entries
from warpwise.course.stubs import signature_code
from warpwise.site.tasks import PuzzleTask
from warpwise.site.worker import requests

STDLIB, PACKAGES = "python_stdlib.zip", "packages.zip"
_WITH_SOURCE = ("warpwise/", "numba/cuda/")  # They have kernels, which the simulator reads.
_ONLY_IF_IMPORTED = ("pygments/lexers/", "prompt_toolkit/", "wcwidth/")
_UNCHECKED = (1).to_bytes(4, "little") + bytes(8)  # A header that says never to compare it with the source.


def pack(site_packages: str, target: str) -> None:
    sys.dont_write_bytecode = True
    _rehearse()
    imported = {getattr(module, "__file__", None) for module in list(sys.modules.values())}
    with zipfile.ZipFile(Path(target, PACKAGES), "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(filter(Path.is_file, Path(site_packages).rglob("*"))):
            name = path.relative_to(site_packages).as_posix()
            is_ours = name.startswith("warpwise/") and name.endswith(".py") and "/_course/" not in name
            if is_ours or (str(path) in imported and name.endswith(".py")):
                _add_compiled(archive, name, path.read_bytes(), str(path))
            elif not name.startswith(_ONLY_IF_IMPORTED):
                _add(archive, name, path.read_bytes())
    stdlib = next(place for place in sys.path if place.endswith(".zip"))
    with (
        zipfile.ZipFile(stdlib) as sources,
        zipfile.ZipFile(Path(target, STDLIB), "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name in sources.namelist():
            if f"{stdlib}/{name}" in imported:
                _add_compiled(archive, name, sources.read(name), f"{stdlib}/{name}")
            else:
                _add(archive, name, sources.read(name))


def _rehearse() -> None:
    """Goes through each kind of request, for the sake of what it imports."""
    requests.start()
    tasks = [PuzzleTask(entries()[0])]
    tasks += [PuzzleTask(entry) for entry in entries() if entry.puzzle.host_function][:1]
    asked = [
        {"action": "run", "cells": [{"text": text}], "index": 0} for text in ("import numpy; 1 / 0", "(")
    ]
    for task in tasks:
        # Where the solution is withheld, a wrong answer goes most of the way.
        text = task.code(solved=True) if task.has_solution else f"{signature_code(task.subject)}    _ = 0\n"
        answer = {"name": task.name, "text": text}
        asked += [{"action": action, **answer} for action in ("check", "profile")]
        asked.append({"action": "draw", "view": "steps", **answer})
    for request in asked:
        requests.handle(json.dumps(request), lambda output: None)


def _add_compiled(archive: zipfile.ZipFile, name: str, source: bytes, file: str) -> None:
    code = compile(source, file, "exec", dont_inherit=True)
    compiled = importlib.util.MAGIC_NUMBER + _UNCHECKED + marshal.dumps(code)
    if name.startswith(_WITH_SOURCE):
        _add(archive, name, source)
        _add(archive, importlib.util.cache_from_source(name), compiled)
    else:
        _add(archive, f"{name}c", compiled)


def _add(archive: zipfile.ZipFile, name: str, content: bytes) -> None:
    """With no date, so that a build in which nothing has changed has the same archives."""
    archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 9)
