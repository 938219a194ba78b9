"""Prints text safely, in a terminal or a notebook, and tells the two apart without importing Jupyter."""

import shutil
import sys
import unicodedata
from typing import Any, TextIO

_PLAIN = str.maketrans({"✓": "ok", "✗": "FAILED", "…": "..."}) | str.maketrans("│↑·×–─µ█●", "|^-x--u#o")


def printable(text: str) -> str:
    """A student's text with control characters spelt out, so that it cannot steer a terminal."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cf", "Cs") and char not in "\n\t" else char
        for char in text
    )


def emit(text: str, style: str = "", stream: TextIO | None = None) -> None:
    """Print `text`, the first character in an ANSI `style`, whatever the stream can encode."""
    stream = stream or sys.stdout
    text = printable(text)
    if (plainer := _encodable(text, stream)) != text:
        text, style = plainer, ""
    print(f"\x1b[{style}m{text[0]}\x1b[0m{text[1:]}" if style else text, file=stream)


def _encodable(text: str, stream: TextIO) -> str:
    encoding = getattr(stream, "encoding", None) or "utf-8"
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        return text.translate(_PLAIN).encode(encoding, "replace").decode(encoding)
    return text


class StatusLine:
    """One line that is written over, again and again, and at last wiped."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._width = 0  # of the longest text so far

    def show(self, text: str) -> None:
        text = _encodable(printable(text), self._stream)
        if self._stream.isatty():  # A line that wraps cannot be written over.
            text = text[: shutil.get_terminal_size().columns - 1]
        self._width = max(self._width, len(text))
        print(f"\r{text:{self._width}}", end="", file=self._stream, flush=True)

    def clear(self) -> None:
        if self._width:
            print(f"\r{'':{self._width}}\r", end="", file=self._stream, flush=True)
            self._width = 0


def is_watched() -> bool:
    """Whether someone sees standard output as it comes: in a terminal, or in a notebook that is open."""
    if not hasattr(sys.stdout, "parent_header"):  # which Jupyter's stream has
        return sys.stdout.isatty()
    # A program that runs a whole notebook, as `nbconvert` does, says that nobody is there to answer `input`.
    request = getattr(notebook_shell(), "parent_header", {})
    return bool(request.get("content", {}).get("allow_stdin"))


def notebook_shell() -> Any:
    """IPython's shell, or None if this is not running in one."""
    ipython = sys.modules.get("IPython")
    return ipython.get_ipython() if ipython else None


def cell_number() -> int | None:
    """Which execution of a notebook cell this is, or None outside a notebook."""
    shell = notebook_shell()
    return shell.execution_count if shell else None


def warn(text: str) -> None:
    print(printable(f"warpwise: {text}"), file=sys.stderr)
