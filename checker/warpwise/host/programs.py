"""Runs a file or a module as Python itself would, with every launch simulated."""

import atexit
import contextlib
import importlib.util
import os
import runpy
import sys
import threading
import traceback
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import Any

from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.terminal import emit, warn
from warpwise.diagnostics.wording import plural
from warpwise.host.card import CARD
from warpwise.host.device import Device
from warpwise.host.errors import BadArgument, LaunchFailed, NotSimulated
from warpwise.host.places import is_the_programs
from warpwise.host.profiles import Profiles
from warpwise.host.takeover import simulating

PYTEST_PLUGIN = "warpwise.host.pytest_plugin"
NEGATIVE_INDICES = "_WARPWISE_ALLOW_NEGATIVE_INDICES"  # tells the plugin in other processes


def run_program(
    target: str, is_module: bool, arguments: list[str], allow_negative_indices: bool, profile: bool = False
) -> int:
    """Returns the exit code."""
    _require(target, is_module)
    sys.argv = [target, *arguments]
    sys.path.insert(0, os.getcwd() if is_module else str(Path(target).resolve().parent))
    # However the program comes to run pytest, and in whichever process, a finding fails its test.
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), PYTEST_PLUGIN]))
    os.environ[NEGATIVE_INDICES] = "1" if allow_negative_indices else ""

    to_the_last = contextlib.ExitStack()
    atexit.register(to_the_last.close)  # after the program's own handlers, which may use the card
    # A stream of its own, since a program may redirect standard error, as pytest does.
    stream = os.fdopen(os.dup(sys.stderr.fileno()), "w", buffering=1, encoding=sys.stderr.encoding)
    device = Device(allow_negative_indices, keep_runs=False, stream=to_the_last.enter_context(stream))
    device.profiles = Profiles() if profile else None
    to_the_last.enter_context(simulating(device))
    code = _exit_code(target, is_module, device)
    _join_threads()
    CARD.finish(CARD.ordering.busy_buffers)  # a mistake may show only once the work in flight is over
    if device.profiles is not None:
        sys.stdout.flush()
        emit(device.profiles.text(), stream=stream)
    if device.reported:
        sys.stdout.flush()
        emit(f"warpwise: {plural(len(device.reported), 'finding')}", stream=stream)
    return code or int(bool(device.reported))


def _require(target: str, is_module: bool) -> None:
    if is_module:
        package = target.partition(".")[0]  # looking further would import it
        is_here = PathFinder.find_spec(package, [os.getcwd()])
        if not (package and (is_here or importlib.util.find_spec(package))):
            raise CourseError(f"there is no module called {target}")
    elif target.endswith(".ipynb"):
        raise CourseError(f"{target} is a notebook: open it, and put `%load_ext warpwise` in its first cell")
    elif Path(target).is_dir():
        raise CourseError(f"{target} is a folder: name a file in it, or run it as a package with -m")
    elif not Path(target).is_file():
        raise CourseError(f"there is no file called {target}")


def _exit_code(target: str, is_module: bool, device: Device) -> int:
    try:
        if is_module:
            runpy.run_module(target, run_name="__main__", alter_sys=True)
        else:
            _run_file(os.path.abspath(target))
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return leaving.code or 0
        print(leaving.code, file=sys.stderr)
    except LaunchFailed as error:
        if error.is_as_on_a_card:
            device.report(error.finding, error.launch)
        else:
            emit("warpwise: the program cannot go on from that launch", stream=device.stream)
    except Exception as error:
        _print_traceback(error)
    else:
        return 0
    return 1


def _run_file(path: str) -> None:
    """`runpy.run_path` would change `sys.argv`, and take `__main__` away from threads that still run."""
    main = sys.modules["__main__"] = ModuleType("__main__")
    main.__file__ = path
    exec(compile(Path(path).read_bytes(), path, "exec", dont_inherit=True), vars(main))


def _print_traceback(error: Exception) -> None:
    """From the program's first frame on. For what Warpwise refuses, the program's frames alone."""
    entry: Any = error.__traceback__
    while entry and not is_the_programs(entry.tb_frame):
        entry = entry.tb_next
    report = traceback.TracebackException(type(error), error, entry)
    if isinstance(error, NotSimulated | BadArgument):
        frames = [(frame, line) for frame, line in traceback.walk_tb(entry) if is_the_programs(frame)]
        report.stack = traceback.StackSummary.extract(iter(frames))
    sys.stdout.flush()
    print("".join(report.format()), end="", file=sys.stderr)
    packages = {frame.f_globals.get("__package__") for frame, _ in traceback.walk_tb(entry)}
    if "torch.cuda" in packages:
        warn("PyTorch's own use of a card is not simulated, but kernels take its tensors on the CPU")


def _join_threads() -> None:
    """As Python does before it exits. Joining them by hand would wait for ever for an idle pool's workers."""
    threading._shutdown()  # type: ignore[attr-defined]
