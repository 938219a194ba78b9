"""Prints text safely, in a terminal or a notebook, and tells the two apart without importing Jupyter."""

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
    encoding = getattr(stream, "encoding", None) or "utf-8"
    text = printable(text)
    try:
        text.encode(encoding)
    except UnicodeEncodeError:
        text, style = text.translate(_PLAIN).encode(encoding, "replace").decode(encoding), ""
    print(f"\x1b[{style}m{text[0]}\x1b[0m{text[1:]}" if style else text, file=stream)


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
