"""What the worker sends to the page. `web/protocol.ts` has the same shapes, as types."""

import contextlib
import io
import math
from collections.abc import Callable, Iterator
from typing import Any

from warpwise.diagnostics.terminal import printable
from warpwise.viz.painter.drawing import Drawing
from warpwise.viz.painter.svg import svg_of

Output = dict[str, Any]
Send = Callable[[Output], None]
MOST_LINES, MOST_CHARACTERS = 2000, 200_000  # that one run may print. More would hold the page up.
_receivers: list[Send] = []


def send(output: Output) -> None:
    _receivers[-1](output)


def text(words: str) -> Output:
    return {"kind": "text", "text": printable(words)}


def error(words: str, line: int | None = None) -> Output:
    """`line` is the one of the editor that has failed."""
    marks = [{"line": line, "text": words.strip().rpartition("\n")[2], "isSuspect": False}] if line else []
    return {"kind": "error", "text": printable(words), "marks": marks}


def picture(drawing: Drawing) -> Output:
    size = {"width": math.ceil(drawing.width), "height": math.ceil(drawing.height)}
    return {"kind": "picture", "format": "svg", "data": svg_of(drawing), "alt": drawing.description, **size}


class _Stream(io.TextIOBase):
    """Sends each line as soon as it is whole."""

    def __init__(self) -> None:
        self._pending = ""
        self._lines = self._characters = 0
        self._is_full = False

    def write(self, words: str) -> int:
        if not self._is_full:
            lines = words[: MOST_CHARACTERS - self._characters].split("\n")
            self._pending += "\n".join(lines[: MOST_LINES + 1 - self._lines])
            self._lines += words.count("\n")
            self._characters += len(words)
            if self._lines > MOST_LINES or self._characters > MOST_CHARACTERS:
                self._is_full = True
                self._pending += "\n… the rest of the output is left out.\n"
            if "\n" in words or self._is_full:
                self.flush()
        return len(words)

    def flush(self) -> None:
        if self._pending:
            pending, self._pending = self._pending, ""
            send(text(pending))


@contextlib.contextmanager
def sent_to(receiver: Send) -> Iterator[None]:
    """Inside, all that is printed or displayed goes there."""
    stream: Any = _Stream()
    _receivers.append(receiver)
    try:
        with contextlib.redirect_stdout(stream), contextlib.redirect_stderr(stream):
            yield
    finally:
        stream.flush()
        _receivers.pop()
