"""Recognises a lesson's example in a live notebook. Some reuse a name, such as `MMA`, that an answer uses."""

import difflib
import functools
import re
from pathlib import Path

from warpwise.course import stamps
from warpwise.course.chapters import lessons
from warpwise.course.files import read_text

_LEAST_LIKENESS = 0.8  # students are invited to change a number or two


def is_example(root: Path, cell: str) -> bool:
    digest = stamps.cell_digest(cell)
    if any(digest in digests.split() for digests in stamps.release_1()["cells"].values()):
        return True
    return bool(difflib.get_close_matches(cell.split(), _examples(root), 1, _LEAST_LIKENESS))


@functools.cache
def _examples(root: Path) -> list[list[str]]:
    """The words of each."""
    texts = map(read_text, lessons(root))
    return [code.split() for text in texts for code in re.findall(r"(?ms)^```python\n(.*?)^```", text)]
