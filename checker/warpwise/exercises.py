"""Checks the exercises that a lesson sets between its puzzles: layouts, predictions, and small kernels."""

from warpwise.course.catalog import course_root as _course_root
from warpwise.course.exercises import find_exercise as _find_exercise
from warpwise.course.outcome import Outcome as _Outcome
from warpwise.course.steps import Step as _Step
from warpwise.diagnostics.errors import interruptible as _interruptible
from warpwise.diagnostics.terminal import emit as _emit
from warpwise.judge.answer import check_step as _check_step

__all__ = ["check_exercise"]


@_interruptible("check")
def check_exercise(name: str, answer: object) -> _Outcome:
    """Check the answer to an exercise. Displays the outcome, and returns it (`passed`, `message`)."""
    exercise = _find_exercise(_course_root(), name)
    outcome = (
        _check_step(name, exercise, answer) if isinstance(exercise, _Step) else exercise.judge(name, answer)
    )
    _emit(outcome.message)
    return outcome
