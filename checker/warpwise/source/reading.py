"""Reads a file's text or a notebook's cells, and says what a file is if it is neither."""

import contextlib
import json
import re
import tokenize
from pathlib import Path
from typing import Any

MAX_BYTES = {".py": 1 << 20, ".ipynb": 64 << 20}

_NOT_SOURCE = {
    r"\A\s*<(?i:!doctype html|html|head|meta|\?xml)": (
        "it is a web page (HTML). Download the file itself, which a site may call the raw file"
    ),
    r"(?m)^(<<<<<<<|>>>>>>>) ": (
        "it has the markers of a git merge conflict. In a text editor, keep one side of each conflict, "
        "and delete the lines that begin with <<<<<<<, ======= and >>>>>>>"
    ),
    r"\Aversion \S+git-lfs": "it is a Git LFS pointer. Fetch the file itself with `git lfs pull`",
    r"\APK\x03\x04": "it is a zip archive, or a word processor's document",
    r"\A%PDF": "it is a PDF document",
    r"\A\{\\rtf": "it is rich text (RTF). Save it again as plain text",
}
_NOT_A_NOTEBOOK = _NOT_SOURCE | {
    r"\A[\s\0]*\Z": "it is empty",
    r"(?m)^(import|from|def) \w": "it holds plain Python, so its name should end in .py",
}
_NOT_A_SCRIPT = _NOT_SOURCE | {
    r'\A\s*\{\s*"(cells|nbformat|metadata)"': "it is a notebook, so its name should end in .ipynb",
}


class UnreadableFile(Exception):
    """The file cannot be read at all, which says nothing about the answer in it."""


def read_text(path: Path) -> str:
    limit = MAX_BYTES.get(path.suffix.lower(), 0)
    try:
        if path.exists() and not (limit and path.is_file()):
            raise UnreadableFile(f"{path} is not a .py file or an .ipynb notebook")
        size = path.stat().st_size
        if size > limit:
            raise UnreadableFile(f"{path} has {size:,} bytes, but the limit for such a file is {limit:,}")
        return _decode(path.read_bytes())
    except OSError as error:
        raise UnreadableFile(f"cannot read {path}: {error.strerror}") from None


def read_notebook(path: Path) -> dict[str, Any]:
    """Its JSON, in format 4. Each cell has a type and a source, but nothing else is required of it."""
    text = read_text(path)
    try:
        document = json.loads(text)
        if "worksheets" in document:  # as in formats 2 and 3, which Jupyter converts when it opens them
            import nbformat

            document = nbformat.convert(nbformat.reader.reads(text), 4)
        for cell in document["cells"]:
            cell["cell_type"], source_of(cell)
    except json.JSONDecodeError as error:
        is_cut_short = text.lstrip().startswith("{") and not re.search(r"(^|\n|\S)\}\s*\Z", text)
        damage = "it is cut short" if is_cut_short else f"its JSON is damaged at line {error.lineno}"
        cause = _recognised(text, _NOT_A_NOTEBOOK) or f"{damage} ({error.msg.removesuffix(' at')})"
    except KeyError as error:
        cause = f"it has no {error}"
    except Exception as error:  # JSON of any other shape, or an old format that does not convert
        cause = str(error).partition("\n")[0]
    else:
        return document
    raise UnreadableFile(f"{path} is not a valid notebook: {cause}")


def source_of(cell: dict[str, Any]) -> str:
    """Front ends save a cell's source as one string, or as a list of lines."""
    return "".join(cell["source"])


def require_script(path: Path, text: str) -> None:
    """For a `.py` file in which no kernel can be found."""
    if cause := _recognised(text, _NOT_A_SCRIPT):
        raise UnreadableFile(f"{path} is not a Python file: {cause}")


def _recognised(text: str, kinds: dict[str, str]) -> str | None:
    return next((cause for pattern, cause in kinds.items() if re.search(pattern, text)), None)


def _decode(content: bytes) -> str:
    """Bytes that the encoding lacks become U+FFFD, which Python accepts only in comments and strings.

    `json` tells UTF-8, 16 and 32 apart. Only `tokenize` reads a `# coding:` line, and it knows no UTF-16.
    """
    encoding = json.detect_encoding(content)
    if encoding == "utf-8":
        ascii_lines = content.decode("ascii", "ignore").encode().splitlines(keepends=True)
        with contextlib.suppress(SyntaxError, LookupError, UnicodeError):  # the line names no text encoding
            return content.decode(tokenize.detect_encoding(iter(ascii_lines).__next__)[0], "replace")
    return content.decode(encoding, "replace")
