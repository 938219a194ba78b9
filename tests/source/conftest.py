import importlib
import sys
from textwrap import dedent

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from tests.clones import notebook_of
from tests.source.answers import HEAD
from tests.support import load_kernel
from warpwise.host import notebook
from warpwise.source.function import capture


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell replaces it
    monkeypatch.setattr("builtins.get_ipython", None, raising=False)
    yield InteractiveShell.instance(config=Config({"HistoryManager": {"hist_file": ":memory:"}}))
    notebook.unload()  # if a cell has loaded it
    InteractiveShell.clear_instance()


@pytest.fixture
def live(shell):
    def live(*cells, store_history=True):
        for cell in cells:
            shell.run_cell(dedent(cell), store_history=store_history)
        return capture(shell.user_ns["kernel"])

    return live


@pytest.fixture(params=["script", "notebook", "live", "module"])
def load(request, tmp_path, monkeypatch):
    """The `kernel` of some cells, by each way in which an answer can reach the checker."""

    def load(*cells):
        cells = [HEAD, *map(dedent, cells)]
        if request.param == "notebook":
            nbformat.write(notebook_of(*cells), tmp_path / "answer.ipynb")
            return load_kernel(tmp_path / "answer.ipynb", "kernel")
        (tmp_path / "mine.py").write_text("\n".join(cells))
        if request.param == "script":
            return load_kernel(tmp_path / "mine.py", "kernel")
        monkeypatch.syspath_prepend(tmp_path)
        if request.param == "live":
            return request.getfixturevalue("live")(*cells)
        return capture(importlib.import_module("mine").kernel)

    yield load
    for name in ("mine", "settings"):
        sys.modules.pop(name, None)
