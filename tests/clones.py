"""Copies of the course for tests to change. None is taken from the files that a student edits."""

import functools
import json
import os
import shutil

import nbformat
from nbclient import NotebookClient

from tests.support import ROOT
from warpwise.course import book

MAP = """\
from numba import cuda

@cuda.jit
def map_kernel(out, a):
    i = cuda.threadIdx.x
    out[i] = a[i] + 10
"""
WRONG_MAP = MAP.replace("+ 10", "+ 1")
LESSON = """\
# 1 First

```python
from warpwise import check, hint, show
```

<!-- puzzle: map -->
"""


@functools.cache
def generated():
    return book.generated(ROOT)


def write_fresh_answers(folder):
    """The notebooks and stubs, as in a fresh clone."""
    for name, text in generated().items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def release_1_folder(folder):
    """One that a student has worked in: see the README beside it."""
    shutil.unpack_archive(ROOT / "tests/data/state/1/folder.zip", folder)
    return folder


def sources(path):
    return ["".join(cell["source"]) for cell in json.loads(path.read_bytes())["cells"]]


def write_tiny_course(folder, with_package=False):
    """The sources of a course that has puzzle 1 alone. Nothing is generated yet."""
    for name in ("puzzles/01_map/harness.py", "solutions/01_map.py"):
        (folder / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, folder / name)
    (folder / "book/text").mkdir(parents=True)
    (folder / "book/text/1_first.md").write_text(LESSON, encoding="utf-8")
    if with_package:
        shutil.copytree(ROOT / "checker", folder / "checker")
    return folder


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def notebook_of(*sources):
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source) for source in sources])


def answer_in_notebook(path, kernel_name, source):
    """Replace the cell that defines the kernel. Returns the cell's number."""
    notebook = json.loads(path.read_bytes())
    for number, cell in enumerate(notebook["cells"], 1):
        if cell["cell_type"] == "code" and f"def {kernel_name}(" in "".join(cell["source"]):
            cell["source"] = source
            path.write_text(json.dumps(notebook), encoding="utf-8")
            return number
    raise LookupError(kernel_name)


def execute(notebook, folder):
    """Run every cell in a real Jupyter kernel. Returns the outputs of each code cell."""
    client = NotebookClient(notebook, timeout=300, kernel_name="python3", allow_errors=True)
    folders = filter(None, [str(ROOT / "checker"), os.environ.get("PYTHONPATH")])
    client.execute(cwd=str(folder), env=os.environ | {"PYTHONPATH": os.pathsep.join(folders)})
    return [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]


def text_of(outputs):
    return "".join(each.get("text") or each.get("data", {}).get("text/plain", "") for each in outputs)


def pictures_in(outputs):
    return sum("image/png" in each.get("data", {}) for each in outputs)
