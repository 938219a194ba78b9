# mypy: allow-subclassing-any
"""The exceptions that end a program, where going on would make no sense."""

from typing import Any

from numba.core import errors

from warpwise.diagnostics.errors import CourseError
from warpwise.diagnostics.findings import Finding
from warpwise.diagnostics.site import Site
from warpwise.gpu import internals


class NotSimulated(CourseError, NotImplementedError):
    """The program uses a part of the host API that is left out."""

    def __init__(self, what: str, advice: str = "") -> None:
        super().__init__(f"Warpwise does not simulate {what}. {advice}".strip())


class LaunchFailed(RuntimeError):
    """A kernel could not start, or could not finish. The finding says why."""

    finding: Finding
    launch: Site
    is_as_on_a_card = False  # whether a card raises here too, so that a program may be right to catch it

    def _render_traceback_(self) -> list[str]:
        """IPython shows this instead of a traceback."""
        return [str(self)]


# numba and numba-cuda each have a `TypingError`, and a program may catch either.
_TYPING_ERRORS: Any = tuple(dict.fromkeys((internals.TypingError, errors.TypingError)))


class BadArgument(*_TYPING_ERRORS, TypeError):  # type: ignore[misc]
    pass


class CompileFailed(*_TYPING_ERRORS, LaunchFailed):  # type: ignore[misc]
    is_as_on_a_card = True


class LaunchRefused(internals.LaunchError, LaunchFailed):
    is_as_on_a_card = True
