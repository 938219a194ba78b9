"""The picture of a kernel that rearranges an array: each cell of an output names the one it came from."""

import numpy as np

from warpwise.analysis.accesses import locate
from warpwise.analysis.lineage.tags import NO_CELL
from warpwise.analysis.sources import Sources, sources_of
from warpwise.viz.painter import legend, palette
from warpwise.viz.painter.excerpts import Excerpt, draw_excerpts
from warpwise.viz.painter.grids import Grid, laid_out
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.tables import arrangements
from warpwise.viz.views.runs.arrays import ASK_FOR_THE_REST, as_matrix, with_indices
from warpwise.viz.views.runs.scene import Scene

MOST_OUTPUTS = 3


def draw_sources(page: Page, scene: Scene) -> bool:
    """Returns whether there was anything to draw."""
    outputs = list(sources_of(scene).values())
    if not outputs:
        return False
    outputs.sort(key=lambda each: not (scene.asked and scene.asked.array == each.target.name))
    source = outputs[0].source
    kept = [each for each in outputs if each.source is source][:MOST_OUTPUTS]
    page.heading(f"Which cell of `{source.name}` goes to each cell{_by_block(scene)}")
    excerpts = [_excerpt(f"`{each.target.name}`", each, each.written, _asked(scene, each)) for each in kept]
    is_cut = draw_excerpts(page, arrangements(excerpts))
    _key(page, outputs[0], ASK_FOR_THE_REST if is_cut or len(kept) < len(outputs) else "")
    return True


def draw_wrong_sources(page: Page, scene: Scene) -> bool:
    """The first output in which a cell comes from elsewhere than in the goal, if there is one."""
    mine, goals = sources_of(scene), sources_of(scene.goal) if scene.goal else {}
    for position, goal in goals.items():
        nothing = Sources(
            goal.target, goal.source, np.full_like(goal.cells, NO_CELL), np.zeros_like(goal.written)
        )
        yours = mine.get(position, nothing)
        marked = yours.cells != goal.cells
        if scene.finding and scene.finding.kind != "wrong-result":  # The run may have stopped half way.
            marked &= yours.written
        if marked.any():
            name = yours.target.name
            page.heading(
                f"Which cell of `{yours.source.name}` goes to each cell of `{name}`{_by_block(scene)}"
            )
            asked, used = _asked(scene, yours), yours.written | goal.written
            wanted = asked if asked.any() else marked
            sides = [_excerpt("Yours", yours, used, wanted, marked), _excerpt("The goal", goal, used, wanted)]
            remark = "A thick crimson frame marks what differs from the goal. "
            _key(page, yours, remark + (ASK_FOR_THE_REST if draw_excerpts(page, [[sides]]) else ""))
            return True
    return False


def _by_block(scene: Scene) -> str:
    return f", in {scene.block_name}" if scene.run.geometry.blocks > 1 else ""


def _asked(scene: Scene, sources: Sources) -> np.ndarray:
    asked = np.zeros_like(sources.written)
    if scene.asked and locate(scene.asked, [sources.target]):
        asked[scene.asked.index] = True
    return asked


def _index(sources: Sources, cell: int) -> str:
    return ",".join(map(str, np.unravel_index(cell, sources.source.shape or (1,))))


def _excerpt(
    title: str, sources: Sources, used: np.ndarray, wanted: np.ndarray, marked: np.ndarray | None = None
) -> Excerpt:
    def flat(array: np.ndarray) -> np.ndarray:
        return as_matrix(array).ravel("F")

    cells = flat(sources.cells)
    fills = palette.shades(np.maximum(cells, 0) / max(sources.source.size - 1, 1))
    fills[cells == NO_CELL] = palette.IDLE

    def label(cell: int, _: int) -> str:
        return "–" if cells[cell] == NO_CELL else _index(sources, cells[cell])

    whole = Grid(title, cells, fills, label, marked=None if marked is None else flat(marked))
    (grid,) = laid_out(whole, as_matrix(sources.cells).shape)
    return Excerpt(with_indices(grid, sources.target.shape), flat(used), flat(wanted))


def _key(page: Page, sources: Sources, remark: str) -> None:
    name, size = sources.source.name, sources.source.size
    first, last = (f"{name}[{_index(sources, cell)}]" for cell in (0, size - 1))
    remark = f"A cell shows its place in `{name}`, or a dash if it is not made from one cell there. {remark}"
    legend.scale_legend(page, first, palette.shades(np.linspace(0, 1, min(size, 256))), last, remark)
