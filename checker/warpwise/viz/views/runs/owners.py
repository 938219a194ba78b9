"""The picture of who really had each cell in a run, beside who has it in the goal."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from warpwise.analysis.accesses import locate
from warpwise.analysis.ownership import MOST_CELLS, Comparison, Use, comparisons_of, crossings_of, went_astray
from warpwise.diagnostics.wording import plural
from warpwise.sim.geometry import NOBODY, THREAD_BITS, Geometry, thread_of
from warpwise.viz.painter.excerpts import Excerpt, draw_excerpts
from warpwise.viz.painter.grids import Detail, Grid, laid_out
from warpwise.viz.painter.page import Page
from warpwise.viz.painter.palette import IDLE, SEVERAL, bands, block_label
from warpwise.viz.painter.tables import arrangements
from warpwise.viz.views.owner_grids import Owners, grids_of, owners_key
from warpwise.viz.views.runs.arrays import ASK_FOR_THE_REST, as_matrix, name_of_array, with_indices
from warpwise.viz.views.runs.clusters import draw_cluster
from warpwise.viz.views.runs.scene import Scene

MOST_PARTS = 3
_MOST_UNMERGED = 64  # In a larger array, each block's tile is drawn as one box.


def draw_owners(page: Page, scene: Scene) -> None:
    # A right answer may differ from the solution, so it is not compared.
    goal = scene.goal if scene.finding else None
    if not scene.asked and (crossings_of(scene) or (goal and crossings_of(goal))):
        draw_cluster(page, scene, goal)
        return
    parts = comparisons_of(scene, goal)
    if not scene.with_lines:  # What a solution keeps in shared memory is its own affair.
        parts = [part for part in parts if any(use.array.space == "global" for use in part.uses)]
    if not parts:
        page.paragraph(f"The kernel touches no array of up to {MOST_CELLS:,} cells.")
        return
    ranked = sorted(parts, key=lambda part: _interest(scene, part), reverse=True)
    if ranked[0].goal and (ranked[0].wrong.any() or _is_too_narrow(scene, ranked[0]) or went_astray(scene)):
        _draw_beside_goal(page, scene, ranked[0], len(parts) - 1)
    else:
        most = 1 if scene.marked else MOST_PARTS
        kept = [part for part in parts if part in ranked[:most]]
        _draw_alone(page, scene, kept, len(parts) - len(kept))


def _interest(scene: Scene, part: Comparison) -> tuple[bool, ...]:
    """Inputs are left out first, and what is asked about last."""
    arrays = [use.array for use in part.uses]
    is_asked = scene.asked is not None and locate(scene.asked, arrays) is not None
    is_named = any(cell.array == array.name for cell in scene.marked for array in arrays)
    is_written = any(use.verb == "written" and use.array.space == "global" for use in part.uses)
    differs = bool(part.wrong.any()), _is_too_narrow(scene, part)
    return is_asked, *differs, is_named, is_written and not went_astray(scene)


def _is_too_narrow(scene: Scene, part: Comparison) -> bool:
    """Whether a broken rule may be that the right cells move in too many pieces."""
    use, breaks_rule = part.uses[0], scene.finding is not None and scene.finding.kind == "rule"
    if not (breaks_rule and part.goal) or part.wrong.any() or use.array.space != "global":
        return False
    return 0 < use.width < part.goal.width


def _draw_beside_goal(page: Page, scene: Scene, part: Comparison, others: int) -> None:
    assert part.goal
    geometry, use, remarks = scene.run.geometry, part.uses[0], []
    if count := int(part.wrong.sum()):
        remarks.append(
            f"{plural(count, 'cell')} {'has' if count == 1 else 'have'} another owner than in the goal."
        )
    outlined = _marked_cells(scene, part)
    in_goal = outlined
    if went_astray(scene):
        remarks.append("Yours has only the accesses that could be made.")
        if scene.threads and not (outlined.any() or count):
            in_goal = part.goal.threads.who == thread_of(scene.threads[0])
            remarks.append(f"Outlined: what {geometry.thread_name(scene.threads[0])} has in the goal.")
    if is_narrow := _is_too_narrow(scene, part):
        remarks.append(f"The owners are right, but yours moves {8 * use.width} bits at a time, and the goal")
        remarks.append(f"{8 * part.goal.width}. Thick lines bound one access.")
    page.heading(f"Where {_described(part)}", " ".join(remarks))
    where = f": threads of {block_label(geometry, scene.block << THREAD_BITS)}" if geometry.blocks > 1 else ""
    yours = _owners(f"Yours{where}", use, part.wrong_threads, outlined)
    theirs = _owners(f"The goal{where}", part.goal, np.zeros_like(outlined), in_goal)
    if is_narrow:
        yours, theirs = _cut_into_accesses(yours, use), _cut_into_accesses(theirs, part.goal)
    used = (yours.threads != NOBODY) | (theirs.threads != NOBODY)
    wanted = _first_with_any(outlined if scene.asked else False, part.wrong_threads, outlined, in_goal)
    rows = [[_excerpt(scene, use, owners, used, wanted) for owners in (yours, theirs)]]
    if _has_blocks(scene, use) and (part.wrong_blocks.any() or went_astray(scene)):
        sides = ("Yours", use, part.wrong_blocks), ("The goal", part.goal, np.zeros_like(outlined))
        rows.insert(0, _blocks(scene, [(f"{name}: blocks", each, wrong) for name, each, wrong in sides]))
        if part.wrong_blocks.any() and not (part.wrong_threads.any() or scene.asked):
            del rows[1]
    is_cut = draw_excerpts(page, [rows])
    drawn = [replace(yours, marked=as_matrix(part.wrong)), theirs]
    owners_key(page, drawn, _one_block(scene), _remark(page, scene, is_cut, others))


def _cut_into_accesses(owners: Owners, use: Use) -> Owners:
    cells = max(use.width // use.array.dtype.itemsize, 1)
    return replace(owners, tile=(1, cells)[-owners.threads.ndim :])


def _draw_alone(page: Page, scene: Scene, parts: list[Comparison], others: int) -> None:
    geometry, excerpts, drawn = scene.run.geometry, [], []
    if all(part.goal for part in parts):
        page.paragraph("Each cell has the owner that it has in the goal.")
    if geometry.blocks > 1:
        page.paragraph(
            f"The threads that are drawn are those of {block_label(geometry, scene.block << THREAD_BITS)}."
        )
        for part in [part for part in parts if _has_blocks(scene, part.uses[0])][:1]:
            title = f"The blocks of {name_of_array(part.uses[0].array)}"
            excerpts += _blocks(scene, [(title, part.uses[0], np.zeros_like(part.wrong))])
    for part in parts:
        use, outlined = part.uses[0], _marked_cells(scene, part)
        wrong = np.zeros_like(outlined)
        for each in part.uses:
            wrong |= scene.wrong[each.array].reshape(wrong.shape) if each.array in scene.wrong else False
        wrong &= use.threads.who != NOBODY
        # An outline would cover the frame that says that a cell is wrong.
        drawn.append(_owners(_described(part), use, wrong, outlined if scene.asked else outlined & ~wrong))
        wanted = _first_with_any(outlined, wrong)
        used = (drawn[-1].threads != NOBODY) | (geometry.blocks == 1)
        excerpts.append(_excerpt(scene, use, drawn[-1], used, wanted))
    is_cut = draw_excerpts(page, arrangements(excerpts), Detail.BRIEF if len(excerpts) == 1 else Detail.RUNS)
    if not is_cut and geometry.blocks > 1:  # The cells of other blocks are not drawn.
        drawn = [replace(owners, threads=np.maximum(owners.threads, 0)) for owners in drawn]
    owners_key(page, drawn, _one_block(scene), _remark(page, scene, is_cut, others), mark="wrong value")


def _described(part: Comparison) -> str:
    by_verb: dict[str, list[str]] = {}
    for use in part.uses:
        by_verb.setdefault(use.verb, []).append(name_of_array(use.array))
    clauses = (
        f"{' and '.join(names)} {'are' if names[1:] else 'is'} {verb}" for verb, names in by_verb.items()
    )
    return ", and ".join(clauses)


def _remark(page: Page, scene: Scene, is_cut: bool, others: int) -> str:
    remark = " B is a block: choose another with block=1." if scene.run.geometry.blocks > 1 else ""
    if page.labels_shared:
        remark += " A box is several cells of a row."
    if others:
        remark += " Other arrays are left out."
    if is_cut or others:
        remark += f" {ASK_FOR_THE_REST}"
    return remark


def _one_block(scene: Scene) -> Geometry:
    """Its threads are named and coloured as in any."""
    return Geometry((1, 1, 1), scene.run.geometry.block)


def _marked_cells(scene: Scene, part: Comparison) -> np.ndarray:
    marked = np.zeros(part.wrong.shape, bool)
    for cell in [scene.asked] if scene.asked else scene.marked:
        if locate(cell, [use.array for use in part.uses]):
            marked[cell.index] = True
    return marked


def _first_with_any(*masks: np.ndarray | bool) -> np.ndarray:
    return np.asarray(next((mask for mask in masks if np.any(mask)), masks[-1]))


def _owners(title: str, use: Use, marked: np.ndarray, outlined: np.ndarray) -> Owners:
    threads, values, several = map(as_matrix, use.threads)
    return Owners(title, threads, values, as_matrix(marked), several, as_matrix(outlined))


def _excerpt(scene: Scene, use: Use, owners: Owners, used: np.ndarray, wanted: np.ndarray) -> Excerpt:
    (grid,) = grids_of(owners, _one_block(scene))
    return Excerpt(with_indices(grid, use.array.shape), used.ravel("F"), as_matrix(wanted).ravel("F"))


def _has_blocks(scene: Scene, use: Use) -> bool:
    return scene.run.geometry.blocks > 1 and use.array.space == "global" and len(use.array.shape) <= 2


def _blocks(scene: Scene, sides: list[tuple[str, Use, np.ndarray]]) -> list[Excerpt]:
    """From a title, a use and its wrong cells. Rows and columns that are alike are drawn as one."""
    shape = sides[0][1].array.shape
    layers = [
        np.stack(np.atleast_2d(use.blocks.who, use.blocks.several, wrong), -1) for _, use, wrong in sides
    ]
    together, down, across = np.concatenate(layers, axis=-1), 1, 1
    if math.prod(shape) > _MOST_UNMERGED:
        down, across = _rows_alike(together), _rows_alike(together.swapaxes(0, 1))
    excerpts: list[Excerpt] = []
    for (title, _, _), each in zip(sides, layers, strict=True):
        grid = _block_grid(scene, title, each[::down, ::across], len(shape))
        step = across * grid.cells.shape[1] if len(shape) == 1 else down
        grid = grid.named(_multiples_of(step), _multiples_of(across))
        wanted = _first_with_any(
            together[::down, ::across, 2] != 0, together[::down, ::across, -3] == scene.block
        )
        excerpts.append(Excerpt(grid, np.ones(wanted.size, bool), wanted.ravel("F")))
    return excerpts


def _multiples_of(step: int) -> Callable[[int], str]:
    return lambda number: str(number * step)


def _block_grid(scene: Scene, title: str, boxes: np.ndarray, dimensions: int) -> Grid:
    """The block that is followed is outlined."""
    geometry = scene.run.geometry
    blocks, several, marked = boxes.reshape(-1, 3, order="F").T
    fills = bands(geometry.blocks)[np.maximum(blocks, 0)]
    fills[several != 0], fills[blocks == NOBODY] = SEVERAL, IDLE

    def label(box: int, _: int) -> str:
        if blocks[box] == NOBODY:
            return "–"
        return block_label(geometry, blocks[box] << THREAD_BITS) + ("+" if several[box] else "")

    whole = Grid(title, blocks, fills, label, marked=marked != 0, outlined=blocks == scene.block)
    return laid_out(whole, boxes.shape[2 - dimensions : 2])[0]


def _rows_alike(layers: np.ndarray) -> int:
    """The most rows that can be taken at a time, so that those taken together are always equal."""
    changes = np.flatnonzero((layers[1:] != layers[:-1]).any(axis=(1, 2))) + 1
    return math.gcd(len(layers), *changes.tolist())
