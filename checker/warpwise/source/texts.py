"""The text of functions that are made with `exec` or in a `%%time` cell, which Python does not keep."""

import __future__

import contextlib
import functools
import sys
from collections.abc import Iterator
from types import CodeType
from typing import Any

_KEPT_TEXTS = 10_000
_texts: dict[str | bytes, None] = {}  # oldest first
_keepers: list[None] = []


@contextlib.contextmanager
def keeping_texts() -> Iterator[None]:
    _listen()
    _keepers.append(None)
    try:
        yield
    finally:
        _keepers.pop()


@functools.cache
def _listen() -> None:
    """An audit hook cannot be taken away, so this one does nothing unless someone is keeping texts."""
    sys.addaudithook(_audit)


def _audit(event: str, details: tuple[Any, ...]) -> None:
    if event == "compile" and _keepers:
        text, file = details
        if isinstance(text, str | bytes) and isinstance(file, str) and not file.endswith(".py"):
            _texts[text] = None
            if len(_texts) > _KEPT_TEXTS:
                del _texts[next(iter(_texts))]


def text_of(code: CodeType) -> list[str]:
    """The lines of a kept text that compiles to this very code, or none."""
    for kept in reversed(list(_texts)):
        text = kept.decode(errors="replace") if isinstance(kept, bytes) else kept
        if code.co_name.strip("<>") in text:
            with contextlib.suppress(SyntaxError):
                if _meaning(code) in map(_meaning, _functions_in(compile(text, code.co_filename, "exec"))):
                    return text.splitlines(keepends=True)
    return []


def _meaning(code: CodeType) -> CodeType:
    """Its flags depend on the `__future__` imports of whoever compiled it."""
    constants = tuple(_meaning(each) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_flags=code.co_flags & ~__future__.annotations.compiler_flag, co_consts=constants)


def _functions_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _functions_in(constant)
