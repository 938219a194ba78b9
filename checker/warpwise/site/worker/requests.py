"""Carries out the page's requests, one at a time. IPython is not imported until one needs it."""

import functools
import json
import os
import sys
import traceback
from collections.abc import Callable
from typing import Any

from warpwise.diagnostics.errors import CourseError
from warpwise.site.worker import answers, outputs
from warpwise.workspace import progress


def start() -> None:
    """All that a first check needs, so that it is done while the student reads."""
    os.environ.update({"NO_COLOR": "1", progress.OFF: "1"})  # The page keeps the progress.
    if sys.platform == "emscripten":
        from warpwise.gpu.without_llvm import import_numba

        import_numba()


def _with_a_shell(work: Callable[..., None]) -> Callable[..., None]:
    """Pictures are displayed by way of IPython, as in a notebook."""

    @functools.wraps(work)
    def prepared(**arguments: Any) -> None:
        from warpwise.site.worker.shell import shell

        shell()
        work(**arguments)

    return prepared


def _prepare() -> None:
    import warpwise.viz.showing  # noqa: F401


def _run(cells: list[dict[str, Any]], index: int) -> None:
    from warpwise.site.worker.cells import Cell, run_cell

    run_cell([Cell(**cell) for cell in cells], index)


def _change(key: str, index: int, value: Any) -> None:
    from warpwise.site.worker import controls

    controls.change(key, index, value)


_ACTIONS: dict[str, Callable[..., None]] = {
    "check": answers.check,
    "prepare": _with_a_shell(_prepare),
    "draw": _with_a_shell(answers.draw),
    "profile": _with_a_shell(answers.profile),
    "run": _run,
    "change": _change,
}


def handle(request: str, send: Callable[[str], object]) -> None:
    """The request, and each output that is sent, are JSON."""
    arguments = json.loads(request)

    def receive(output: outputs.Output) -> None:
        send(json.dumps(output))

    with outputs.sent_to(receive):
        try:
            _ACTIONS[arguments.pop("action")](**arguments)
        except CourseError as error:
            outputs.send(outputs.error(str(error)))
        except MemoryError:
            outputs.send(
                outputs.error("This needs more memory than a browser gives. It can be run on a laptop.")
            )
        except Exception:
            blame = "This is a fault in Warpwise, not in your answer."
            outputs.send(outputs.error(f"{blame}\n\n{traceback.format_exc()}"))
