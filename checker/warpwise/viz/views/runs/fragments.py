"""The picture of what the lanes really gave to a product or a matrix move, and what they got.

It draws one instruction: the first that differs from the goal's, or that has the cell that is asked about.
"""

from dataclasses import replace

import numpy as np

from warpwise.analysis.fragments import (
    MATRIX_SIDE,
    Call,
    Matrix,
    calls_of,
    matrix_moves_by_line,
    product_differences,
)
from warpwise.analysis.lineage.tags import Tags
from warpwise.analysis.ownership import went_astray
from warpwise.diagnostics.wording import plural
from warpwise.hardware import WARP
from warpwise.staging.actions import Action
from warpwise.viz.painter.excerpts import Excerpt, draw_excerpts
from warpwise.viz.painter.grids import Grid
from warpwise.viz.painter.legend import swatches
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.painter.palette import ALARM, MUTED
from warpwise.viz.painter.tables import arrangements, draw_first_that_fits
from warpwise.viz.views.operand_grids import IN_SHARED, WARP_ROWS, Operand, draw_operands, grid_of
from warpwise.viz.views.owner_grids import owners_key, thread_key
from warpwise.viz.views.runs.holders import holders
from warpwise.viz.views.runs.operands import as_slice, is_cell, name_of_cell, operand_of
from warpwise.viz.views.runs.owners import draw_owners
from warpwise.viz.views.runs.scene import Scene
from warpwise.viz.views.runs.strays import draw_stray

_ALL = slice(0, None)
_NOTES = "3,4 stands for the element [3, 4] of the array in the title, and a dash for no one element."


def draw_fragments(page: Page, scene: Scene) -> None:
    if not scene.asked and (draw_stray(page, scene) or draw_first_difference(page, scene)):
        return
    kinds = Action.MATRIX_LOAD, Action.PRODUCT, Action.MATRIX_STORE
    loads, products, stores = (calls_of(scene, action, scene) for action in kinds)
    calls = loads + products + stores
    if not calls and went_astray(scene):  # The run did not get that far.
        draw_owners(page, scene)
        return
    if not calls:
        instructions = "`mma`, `wgmma`, `ldmatrix` or `stmatrix`"
        page.paragraph(f'No {instructions} ran in {scene.block_name}. Try view="flow".')
        return
    if products and scene.finding and scene.finding.kind == "wrong-result" and scene.goal:
        page.paragraph(comparison_of_products(scene))
        calls = products + loads + stores
    call = next((each for each in calls if _has_asked_cell(scene, each)), calls[0])
    remark = ""
    if len(calls) > 1:
        others = plural(len(calls) - 1, "other call")
        remark = f'Left out: {others}. Pick one by a cell of it, with cell="name[i,j]".'
    if call.op.instruction.action is Action.PRODUCT:
        _draw_product(page, scene, call, remark)
    elif scene.with_lines:
        _draw_matrix_move(page, scene, call, remark)
    else:
        same_kind = loads if call.op.instruction.action is Action.MATRIX_LOAD else stores
        _draw_holders(page, scene, [call] if scene.asked else same_kind)


def draw_first_difference(page: Page, scene: Scene) -> bool:
    """Beside the goal's. A right answer may differ from the solution, so it is not compared."""
    if not (scene.finding and scene.goal):
        return False
    products = zip(*_both(scene, Action.PRODUCT), strict=False)
    if differing := next((pair for pair in products if product_differences(*pair)), None):
        _draw_wrong_product(page, scene, *differing)
        return True
    # A kernel that multiplies the right cells may load and store them in any way.
    if not calls_of(scene, Action.PRODUCT, scene):
        for action in Action.MATRIX_LOAD, Action.MATRIX_STORE:
            for call, goal in matrix_moves_by_line(*_both(scene, action)):
                if goal and goal.tags.commonest_array(goal.moved().cells) is not None:
                    _heading(page, scene, call, "Each cell names the thread that has it.")
                    _draw_holders_beside_goal(page, scene, call.tags, call.moved(), goal.moved())
                    return True
    return False


def comparison_of_products(scene: Scene) -> str:
    """For a kernel in which `draw_first_difference` finds none."""
    mine, theirs = map(len, _both(scene, Action.PRODUCT))
    if mine == theirs:
        return "No product takes other cells than in the goal. So look at what happens to their sums."
    return f"These threads do {plural(mine, 'product')}, where those of the goal do {theirs}."


def _both(scene: Scene, action: Action) -> tuple[list[Call], list[Call]]:
    assert scene.goal
    return calls_of(scene, action, scene), calls_of(scene.goal, action, scene)


def _has_asked_cell(scene: Scene, call: Call) -> bool:
    matrices = call.matrices() if call.op.instruction.action is Action.PRODUCT else [call.moved()]
    return any(is_cell(call.tags, matrix.cells, scene.asked).any() for matrix in matrices)


def _heading(page: Page, scene: Scene, call: Call, remark: str) -> None:
    instruction = call.op.instruction
    if instruction.action is Action.PRODUCT:
        product = instruction.product
        what = f"{call.op.name} m{product.m}n{product.n}k{product.k}"
    else:
        what = f"{instruction.name}.x{instruction.matrices}" + (".trans" if instruction.transposed else "")
    team = "warp" if len(call.team) == WARP else "warpgroup"
    who = f"call {call.nth + 1} by {team} {call.team.start // len(call.team)}{scene.of_block}"
    page.heading(f"{scene.line_of(call.op)}{what}: {who}", remark, scene.is_at_fault(call.op))


def _key(page: Page, scene: Scene, operands: list[Operand], remark: str) -> None:
    keys, threads = {}, scene.run.geometry.block_threads
    if any((each.threads < 0).any() for each in operands):
        keys["in shared memory"] = IN_SHARED
    if any(np.any(each.marked) for each in operands):
        keys["differs from the goal"] = ALARM
    remarks = [_NOTES if any(each.notes is not None for each in operands) else "V counts its values.", remark]
    if all((each.threads < 0).all() for each in operands):
        page.y += 14
        swatches(page, MARGIN, keys)
        page.paragraph(" ".join(remarks), 8.5, MUTED)
        return
    if threads > WARP:
        remarks.append("For another warp, use thread=32.")
    thread_key(page, threads, keys, " ".join(filter(None, remarks)))


# Products


def _upright(call: Call) -> list[Matrix]:
    """With B as K×N."""
    a, b, c = call.matrices()
    return [a, Matrix(*map(np.transpose, b)), c]


def _draw_product(page: Page, scene: Scene, call: Call, remark: str) -> None:
    matrices, ways = _upright(call), ("from", "from", "to")
    a, b, c = (operand_of(call.tags, *each) for each in zip("ABC", matrices, ways, strict=True))
    # Beside an A from registers, a plain B in shared memory would only distract.
    leaves_b = (a.threads >= 0).all() and (b.threads < 0).all() and as_slice(call.tags, matrices[1].cells)
    _heading(page, scene, call, f"{b.title} is in shared memory." if leaves_b else "")
    at = {"m": WARP_ROWS * (scene.team(WARP).start % len(call.team) // WARP), "n": 0, "k": 0}
    for axes, matrix in zip(("mk", "kn", "mn"), matrices, strict=True):
        for place in np.argwhere(is_cell(call.tags, matrix.cells, scene.asked))[:1].tolist():
            at.update(zip(axes, place, strict=True))
    draw_operands(page, [a, None if leaves_b else b, c], scene.run.geometry.block_threads, list(at.values()))
    _key(page, scene, [a, c] if leaves_b else [a, b, c], remark)


def _draw_wrong_product(page: Page, scene: Scene, call: Call, goal: Call) -> None:
    """The first operand that differs."""
    position = next(at for at, marks in enumerate(product_differences(call, goal)) if marks.any())
    name, mine, theirs = "ABC"[position], _upright(call)[position], _upright(goal)[position]
    marked, way = mine.cells != theirs.cells, "to" if name == "C" else "from"
    yours = replace(operand_of(call.tags, f"Yours: {name}", mine, way, with_notes=True), marked=marked)
    wanted = operand_of(goal.tags, f"The goal: {name}", theirs, way, with_notes=True)
    at = tuple(np.argwhere(marked)[0].tolist())
    is_held = mine.threads[at] >= 0
    which = f"T{mine.threads[at]} V{mine.values[at]}" if is_held else f"Row {at[0]}, column {at[1]}"
    remark = f"{marked.sum():,} of the {marked.size:,} elements of {name} differ. {which} "
    remark += f"{'goes to' if name == 'C' else 'has'} {name_of_cell(call.tags, mine.cells[at])}, "
    remark += f"where the goal has {name_of_cell(goal.tags, theirs.cells[at])}."
    _heading(page, scene, call, remark)
    if is_held and (theirs.threads >= 0).all() and goal.tags.commonest_array(theirs.cells) is not None:
        _draw_holders_beside_goal(page, scene, goal.tags, mine, theirs)
        return
    grids = [grid_of(side, scene.run.geometry.block_threads, (_ALL, _ALL)) for side in (yours, wanted)]
    draw_excerpts(page, [[[Excerpt(grid, np.ones(marked.size, bool), marked.ravel()) for grid in grids]]])
    _key(page, scene, [yours, wanted], "The part around the first difference is drawn.")


def _draw_holders_beside_goal(page: Page, scene: Scene, tags: Tags, mine: Matrix, theirs: Matrix) -> None:
    array, threads = tags.commonest_array(theirs.cells), scene.run.geometry.block_threads
    assert array is not None
    what = f"who holds `{tags.arrays[array].name}`"
    owners, excerpts = holders(tags, array, {f"Yours: {what}": mine, f"The goal: {what}": theirs}, threads)
    is_cut = draw_excerpts(page, [[excerpts]])
    owners_key(page, owners, threads, " The part around the first difference is drawn." if is_cut else "")


# Matrix moves


def _draw_holders(page: Page, scene: Scene, calls: list[Call]) -> None:
    """For a goal: what the lanes hold in the first call for each array, but not where they point."""
    threads, owners, excerpts = scene.run.geometry.block_threads, [], []
    firsts = {call.tags.commonest_array(call.moved().cells): call for call in reversed(calls)}
    for array, call in sorted(
        (item for item in firsts.items() if item[0] is not None), key=lambda item: item[1].nth
    )[:2]:
        assert array is not None
        verb = "receives" if call.op.instruction.action is Action.MATRIX_LOAD else "gives"
        title = f"Who {verb} each cell of `{call.tags.arrays[array].name}`"
        (one,), (excerpt,) = holders(call.tags, array, {title: call.moved()}, threads)
        owners.append(one)
        excerpts.append(replace(excerpt, grid=replace(excerpt.grid, tile=(MATRIX_SIDE, MATRIX_SIDE))))
    if not excerpts:
        page.paragraph("The fragments hold no cells of a global array.")
        return
    draw_excerpts(page, arrangements(excerpts))
    owners_key(page, owners, threads, " Thick lines bound the 8×8 squares.")


def _draw_matrix_move(page: Page, scene: Scene, call: Call, remark: str) -> None:
    """A grid for each 8×8 square, whose rows are named by the lanes that point at them."""
    is_load, threads = call.op.instruction.action is Action.MATRIX_LOAD, scene.run.geometry.block_threads
    verb = "receives" if is_load else "gives"
    _heading(
        page,
        scene,
        call,
        f"Left of a row is the lane that points at it. In a cell is the lane that {verb} it.",
    )
    move, whole = call.in_space("shared"), call.moved()
    pointers = [
        f"T{call.team.start + lane} → {str(move.access.allocation.cell(offset))[-22:]}"
        for lane, offset in enumerate(move.places[:, 0])
    ]
    squares, grids = [], list[Grid]()
    for number, first in enumerate(range(0, len(whole.cells), MATRIX_SIDE)):
        rows = slice(first, first + MATRIX_SIDE)
        matrix = Matrix(*(each[rows] for each in whole))
        # The rows' names say which cells these are.
        square = replace(
            operand_of(call.tags, f"Square {number}", matrix, "from" if is_load else "to"), notes=None
        )
        squares.append(square)
        grids.append(replace(grid_of(square, threads, (_ALL, _ALL)), row_name=pointers[rows].__getitem__))
    draw_first_that_fits(page, [*arrangements(grids)[:2], [grids[:2]]])
    _key(page, scene, squares, remark)
