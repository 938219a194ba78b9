"""What a lesson's cells call to show the machine, and what a technique is worth on it."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from warpwise.diagnostics.errors import interruptible as _interruptible
from warpwise.hardware import H100

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from warpwise.profiling import Speeds

__all__ = ["H100", "compare_speed", "diagram", "film", "plot_training"]


@_interruptible("drawing")
def diagram(name: str, **options: Any) -> "Figure":
    """Draw a mechanism of a GPU, as in `diagram("latency_hiding", warps=8)`. Returns a matplotlib figure."""
    from warpwise.viz.diagrams import draw_diagram
    from warpwise.viz.notebook import displayed

    return displayed(draw_diagram(name, **options))


@_interruptible("comparison")
def compare_speed(name: str, kernel: Any = None) -> "Speeds":
    """Profile the slow and the fast way to do a job, and draw them beside their times on an H100.

    It needs no GPU. Give it your `kernel` for the lesson's puzzle, and that gets a bar too. The result's
    `profiles` has each way's full profile, from the top: try `compare_speed("matmul").profiles[0]`.
    """
    from warpwise.profiling import Speeds

    speeds = Speeds(name, kernel)
    speeds.show()
    return speeds


def film(frames: Sequence[np.ndarray], description: str = "A film") -> None:
    """Play matrices of one shape in a loop, under the cell. 0 is dark, and 1 is bright."""
    from warpwise.viz.film import display_film

    display_film(frames, description)


@_interruptible("drawing")
def plot_training(
    losses: np.ndarray, points: np.ndarray, labels: np.ndarray, scores: Callable[[np.ndarray], np.ndarray]
) -> "Figure":
    """Draw the loss at each step, and the classes that a network gives to a plane.

    `scores` takes places, with x and y along the last axis, and gives a score for each class along it.
    """
    from warpwise.viz.notebook import displayed
    from warpwise.viz.views.training import draw_training

    return displayed(draw_training(np.asarray(losses), np.asarray(points), np.asarray(labels), scores))
