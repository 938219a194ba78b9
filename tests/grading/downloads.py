"""Small answers, and downloads to hold them."""

import io
import json
import zipfile

from tests.clones import MAP

GUARD = """\
from numba import cuda

@cuda.jit
def guard_kernel(out, a, size):
    i = cuda.threadIdx.x
    if i < size:
        out[i] = a[i] + 10
"""
WRONG_GUARD = GUARD.replace("+ 10", "+ 1")
LOOPING_MAP = MAP.replace("i = cuda.threadIdx.x\n", "for i in range(a.size * (cuda.threadIdx.x == 0)):\n    ")
APPLE_DOUBLE = b"\0\5\26\7\0\2\0\0Mac OS X"


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": text} for text in cells]})


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def write(files, folder):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
    return folder


def rows_in(folder):
    return {
        row["submission"]: row for row in json.loads((folder / "grades.json").read_bytes())["submissions"]
    }


def statuses_in(folder):
    return {
        name: " ".join(mark["status"] for mark in row["puzzles"]) for name, row in rows_in(folder).items()
    }
