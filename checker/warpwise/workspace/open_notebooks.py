"""Tells whether a notebook is open. Its file must then be left alone, or unsaved work would have to go."""

import contextlib
import os
from pathlib import Path

_SESSION = "JPY_SESSION_NAME"  # in which Jupyter tells a kernel its notebook


def running_notebook() -> Path:
    """The notebook of this kernel, or failing that just its folder, which is the current one."""
    return Path(Path(os.environ.get(_SESSION, "")).name)


def is_open(notebook: Path) -> bool:
    """Going by the kernels that are running, since an editor does not keep the file itself open."""
    import psutil

    notebook = notebook.resolve()
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error, OSError):  # it has ended, or is someone else's
            if "ipykernel_launcher" in process.cmdline():
                session = process.environ().get(_SESSION)
                # Other editors only start it in the notebook's folder.
                if notebook.parent == Path(process.cwd()).resolve() and not session:
                    return True
                if session and Path(session).resolve() == notebook:
                    return True
    return False
