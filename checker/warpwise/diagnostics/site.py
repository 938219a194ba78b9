"""Places in a student's source, and errors that point at one."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Site:
    """A line of a file or of a notebook cell."""

    file: str
    line: int
    text: str
    caller: Site | None = field(default=None, compare=False)  # if the line is in a device function


class SourceError(Exception):
    """The source cannot be turned into a kernel. The message is written for the student."""

    def __init__(self, message: str, site: Site | None = None) -> None:
        super().__init__(message)
        self.site = site
