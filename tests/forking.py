"""Runs `python -m …` in a fork of a process that has imported the large libraries already.

Those imports take longer than most commands do. Nothing of Warpwise is imported ahead, so each fork loads
that anew, from whichever copy it is given.
"""

import gc
import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

IS_SAFE = sys.platform == "linux"  # Windows cannot fork, and macOS's own libraries may crash in a fork.
LIBRARIES = ["numba.cuda", "typer", "jupytext", "jupyter_client", "matplotlib.figure"]


def run(module, arguments, cwd, variables, timeout):
    """As `subprocess.run`, with the output captured as text."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(LIBRARIES)
    command = [module, *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        outputs = Path(folder, "stdout"), Path(folder, "stderr")
        process = context.Process(target=_main, args=(command, cwd, variables, outputs))
        process.start()
        try:
            process.join(timeout)
            if process.is_alive():
                raise subprocess.TimeoutExpired(command, timeout)
        finally:
            process.kill()
            process.join()
        texts = [path.read_text(encoding="utf-8") for path in outputs]
    return subprocess.CompletedProcess(command, process.exitcode, *texts)


def _main(command, cwd, variables, outputs):
    """In the fork: sets up what Python does as it starts, and runs the module."""
    gc.freeze()  # or the collector would walk through, and so copy, all that the fork inherits
    for stream, path in zip((sys.stdout, sys.stderr), outputs):
        with path.open("wb") as file:
            os.dup2(file.fileno(), stream.fileno())
        stream.reconfigure(encoding="utf-8", errors=stream.errors)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(variables)
    sys.dont_write_bytecode = bool(variables.get("PYTHONDONTWRITEBYTECODE"))
    assert "warpwise" not in sys.modules, "the fork would not use the copy that it is given"
    sys.path[:0] = [os.getcwd(), *variables["PYTHONPATH"].split(os.pathsep)]
    sys.argv = command
    runpy.run_module(command[0], run_name="__main__", alter_sys=True)
