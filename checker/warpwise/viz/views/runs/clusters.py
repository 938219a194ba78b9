"""The picture of a cluster: which blocks write and read the shared memory of which."""

import numpy as np

from warpwise.analysis.focus import Focus, aligned
from warpwise.analysis.ownership import crossings_of, visitors_of
from warpwise.diagnostics.wording import span
from warpwise.sim.allocation import Allocation
from warpwise.viz.painter import legend, palette
from warpwise.viz.painter.excerpts import Excerpt, draw_excerpts
from warpwise.viz.painter.grids import Grid, laid_out, window
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.views.runs.arrays import as_matrix, with_indices
from warpwise.viz.views.runs.scene import Scene

MOST_BLOCKS = 2
MOST_ARRAYS = 2


def draw_cluster(page: Page, scene: Scene, goal: Focus | None) -> None:
    """A row for each block. An array that is used otherwise than in the goal stands beside the goal's."""
    cluster = aligned(scene.block, scene.run.cluster)
    blocks = cluster[window(len(cluster), MOST_BLOCKS, scene.block - cluster.start)]
    keys = {f"B{block}": tuple(_colours(cluster)[rank]) for rank, block in enumerate(cluster)}
    keys |= {"several": palette.SEVERAL, "none": palette.IDLE}
    rows = _beside_goal(scene, goal, blocks) if goal else []
    if rows:
        keys["differs from the goal"] = palette.ALARM
    else:
        crossings = crossings_of(scene)[:MOST_ARRAYS]
        rows = [
            [
                _excerpt(scene, _title(array, verb, block), array, visitors_of(scene, array, verb, block))
                for array, verb in crossings
            ]
            for block in blocks
        ]
    page.heading(
        f"Which blocks use whose shared memory, in the cluster of blocks {span(cluster[0], cluster[-1])}"
    )
    if not rows[0]:
        page.paragraph("No block uses the shared memory of another.")
        return
    is_cut = draw_excerpts(page, [rows])
    page.y += 14
    legend.swatches(page, MARGIN, keys)
    remark = "B is a block. Each has shared arrays of its own, and a cell names the blocks that use it."
    if is_cut:
        remark += " The arrays are cut short."
    if len(cluster) < scene.run.geometry.blocks or len(blocks) < len(cluster):
        remark += f" For other blocks, use block={(blocks[-1] + 1) % scene.run.geometry.blocks}."
    page.paragraph(f'{remark} For threads, ask about a cell with cell="name[i,j]".', 8.5, palette.MUTED)


def _beside_goal(scene: Scene, goal: Focus, blocks: range) -> list[list[Excerpt]]:
    """The first array of the goal that blocks share, and that the kernel has too but uses otherwise."""
    own = {(each.name, each.shape): each for each in scene.run.allocations if each.space == "shared"}
    for theirs, verb in crossings_of(goal):
        if (mine := own.get((theirs.name, theirs.shape))) is None:
            continue
        pairs = [
            (visitors_of(scene, mine, verb, each), visitors_of(goal, theirs, verb, each)) for each in blocks
        ]
        if any((yours != wanted).any() for yours, wanted in pairs):
            return [
                [
                    _excerpt(scene, f"Yours: {_title(mine, verb, block)}", mine, yours, wanted),
                    _excerpt(
                        scene, f"The goal: {_title(mine, verb, block)}", mine, wanted, yours, is_marked=False
                    ),
                ]
                for block, (yours, wanted) in zip(blocks, pairs, strict=True)
            ]
    return []


def _title(array: Allocation, verb: str, block: int) -> str:
    return f"B{block}'s `{array.name}` is {verb} by"


def _colours(cluster: range) -> np.ndarray:
    return palette.bands(len(cluster))


def _excerpt(
    scene: Scene,
    title: str,
    array: Allocation,
    visited: np.ndarray,
    other: np.ndarray | None = None,
    is_marked: bool = True,
) -> Excerpt:
    """`visited` is from `visitors_of`, and so is the `other` that it is compared with."""
    cluster = aligned(scene.block, scene.run.cluster)
    numbers = as_matrix(np.arange(array.size).reshape(array.shape))
    order = numbers.ravel("F")
    visited, other = visited[order], (visited if other is None else other)[order]
    counts, differs = visited.sum(axis=1), (visited != other).any(axis=1)
    fills = _colours(cluster)[visited.argmax(axis=1)]
    fills[counts > 1], fills[counts == 0] = palette.SEVERAL, palette.IDLE

    def label(cell: int, _: int) -> str:
        names = [f"B{cluster[rank]}" for rank in np.flatnonzero(visited[cell])]
        return f"{names[0]}\n+{len(names) - 1}" if len(names) > 2 else "\n".join(names) or "–"

    whole = Grid(title, order, fills, label, marked=differs if is_marked else None)
    (grid,) = laid_out(whole, numbers.shape)
    return Excerpt(with_indices(grid, array.shape), np.ones(array.size, bool), differs)
