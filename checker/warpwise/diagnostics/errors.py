"""Errors in what was asked of Warpwise, as opposed to findings about a kernel."""

import contextlib
from collections.abc import Iterator


class CourseError(Exception):
    """A request that cannot be carried out. It says nothing about anyone's answer."""

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback."""
        return [str(self)]


class NewerFormat(CourseError):
    """A later release has stored this, so it is left alone."""


class Interrupted(KeyboardInterrupt):
    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@contextlib.contextmanager
def interruptible(work: str) -> Iterator[None]:
    """Where in Warpwise an interrupt lands is of no use to a student, so a notebook shows only one line."""
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(f"The {work} was interrupted. Run the cell to start it again.") from None


class BadOption(CourseError, ValueError):
    pass


class CannotProfile(CourseError, ValueError):
    """The kernel does not compile, or stops, or its launch is impossible."""
