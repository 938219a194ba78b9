"""What a lesson's cells call to show the machine."""

from typing import TYPE_CHECKING, Any

from warpwise.diagnostics.errors import interruptible as _interruptible

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["diagram"]


@_interruptible("drawing")
def diagram(name: str, **options: Any) -> "Figure":
    """Draw one mechanism of a GPU, as in `diagram("latency_hiding", warps=8)`. Returns a matplotlib figure."""
    from warpwise.viz.diagrams import draw_diagram
    from warpwise.viz.notebook import displayed

    return displayed(draw_diagram(name, **options))
