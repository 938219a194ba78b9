"""`%load_ext warpwise`, in a real kernel."""

import nbclient
import nbformat

from tests.support import ROOT

KERNEL = """\
import numpy as np
from numba import cuda

@cuda.jit
def total(out):
    out[0] += 1
"""
RACE = "for threads in (2, 3):\n    total[1, threads](np.zeros(1))"


def test_findings_show_under_each_cell_that_has_them(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "checker"))
    cells = {
        "load": "%load_ext warpwise",
        "kernel": KERNEL,
        "right": "total[1, 1](a := np.zeros(1)); print(a)",
        "race": RACE,
        "again": RACE,
        "refused": "total[1, 2000](a)",
        "timed": "%%time\n@cuda.jit\ndef seven(out):\n    out[0] = 7\nseven[1, 1](a)\nprint(a)",
        "reload": "%reload_ext warpwise\nprint(cuda.get_current_device().MULTIPROCESSOR_COUNT)",
        "unload": "%unload_ext warpwise\nfrom warpwise.host.card import CARD\nprint(CARD.devices)",
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells.values())))
    nbclient.NotebookClient(notebook, allow_errors=True).execute(cwd=str(tmp_path))
    shown = {
        name: "".join(each.get("text") or "".join(each.get("traceback", [])) for each in cell.outputs)
        for name, cell in zip(cells, notebook.cells)
    }
    assert [shown[name] for name in ("load", "right", "reload", "unload")] == ["", "[1.]\n", "132\n", "[]\n"]
    for name, number in ("race", 4), ("again", 5):
        assert shown[name].startswith("cell In[2], line 6: race") and shown[name].count("race on") == 1
        assert f"The launch is at cell In[{number}], line 2." in shown[name]
    assert shown["timed"].startswith("[7.]")
    assert shown["refused"].startswith("cell In[2], line 5: error: a block of 2,000 threads")
