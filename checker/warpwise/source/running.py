"""Runs a statement of a student's file, with no input, no output and a time limit."""

import contextlib
import inspect
import io
import os
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from warpwise.diagnostics.site import SourceError
from warpwise.source.shell import NeedsJupyter
from warpwise.source.statements import Statement
from warpwise.source.watchdog import OutOfTime, time_limit

_LONGEST_CAUSE = 300
_NO_GPU = ("CudaSupportError", "CudaDriverError", "DynamicLibNotFoundError", "NvvmSupportError", "NoGpu")


class NeedsGpu(SourceError):
    pass


class TooSlow(SourceError):
    pass


class Ambiguous(SourceError):
    pass


def run(statement: Statement, namespace: dict[str, Any], doing: str = "loading the file") -> None:
    """Whatever goes wrong becomes a `SourceError`."""
    if statement.error:
        raise statement.error
    try:
        with isolated(statement.file), time_limit():
            code = statement.compiled(namespace)
            outcome = eval(code, namespace)
            if code.co_flags & inspect.CO_COROUTINE:  # it has an `await`
                import asyncio  # which is slow to import, and seldom needed

                asyncio.run(outcome)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == statement.file]
        site = statement.site(lines[-1] if lines else None)
        if isinstance(error, OutOfTime):
            raise TooSlow(f"{doing} stops at {error.limit}", site) from None
        if isinstance(error, NeedsJupyter):
            raise Ambiguous(str(error), site) from None
        if type(error).__name__ in _NO_GPU:
            message = "this line needs a GPU (a launch does, and so does a signature in `@cuda.jit`)"
            raise NeedsGpu(message, site) from None
        raise SourceError(f"{doing} raises {described(error)}", site) from None


def described(error: BaseException) -> str:
    cause = traceback.format_exception_only(error)[-1].strip()[:_LONGEST_CAUSE]
    if isinstance(error, FileNotFoundError) and error.filename and not os.path.isabs(error.filename):
        return f"{cause} (that path is relative to the current folder, {Path.cwd()})"
    return cause


@contextlib.contextmanager
def isolated(file: str) -> Iterator[None]:
    """From the checker's own streams and command line."""
    saved = sys.stdin, sys.stdout, sys.stderr, sys.argv
    sys.stdin, sys.stdout, sys.stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", "replace") for _ in range(3))
    sys.argv = [file]
    try:
        yield
    finally:
        sys.stdin, sys.stdout, sys.stderr, sys.argv = saved
