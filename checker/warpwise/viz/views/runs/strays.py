"""The picture of an instruction that points at a place in shared memory where no piece of 16 bytes starts."""

import math

import numpy as np

from warpwise.analysis.ownership import MOST_CELLS, went_astray
from warpwise.hardware import CHUNK
from warpwise.sim.ir import Issue
from warpwise.staging.instruction import Address
from warpwise.viz.painter import palette
from warpwise.viz.painter.excerpts import Excerpt, draw_excerpts
from warpwise.viz.painter.grids import Grid, laid_out
from warpwise.viz.painter.legend import swatches
from warpwise.viz.painter.page import MARGIN, Page
from warpwise.viz.views.operand_grids import IN_SHARED
from warpwise.viz.views.runs.scene import Scene

_START = tuple(palette.bands(8)[0])


def _moves_pieces(op: Issue) -> bool:
    addresses = (each for each in op.instruction.operands.values() if isinstance(each, Address))
    return any(
        each.space == "shared" and each.size == CHUNK and each.alignment in (0, CHUNK) for each in addresses
    )


def draw_stray(page: Page, scene: Scene) -> bool:
    """Returns whether the fault is of that kind, in a vector or a matrix."""
    finding = scene.finding
    if not (finding and finding.cell and finding.threads and went_astray(scene)):
        return False
    cell, thread = finding.cell, palette.thread_label(scene.run.geometry, finding.threads[0])
    array = next((each for each in scene.run.allocations if each.name == cell.array), None)
    ops = (op for step in scene.run.trace.steps for op in (*step.block.ops, step.block.end))
    is_instruction = any(isinstance(op, Issue) and scene.is_at_fault(op) and _moves_pieces(op) for op in ops)
    if not (
        is_instruction and array and array.space == "shared" and 1 <= len(cell.index) == len(array.shape) <= 2
    ):
        return False
    shape = tuple(np.maximum(array.shape, np.add(cell.index, 1)).tolist())  # It grows to take the cell in.
    if min(cell.index) < 0 or math.prod(shape) > MOST_CELLS:
        return False
    indices = np.indices(shape).reshape(len(shape), -1, order="F")
    inside = np.less(indices.T, array.shape).sum(axis=1) == len(shape)
    starts = inside & ((array.base + np.dot(array.strides, indices)) % CHUNK == 0)
    marked = np.equal(indices.T, cell.index).sum(axis=1) == len(shape)
    fills = np.where(inside[:, None], IN_SHARED, palette.BLANK)
    fills[starts] = _START

    def label(element: int, _: int) -> str:
        return thread if marked[element] else ""

    whole = Grid(f"Shared `{array.name}`", indices[0], fills, label, marked=marked)
    page.heading(f"Where {thread} points", f"It has to point at the first cell of a piece of {CHUNK} bytes.")
    is_cut = draw_excerpts(page, [[[Excerpt(laid_out(whole, shape)[0], inside, marked)]]])
    keys = {"the first cell of a piece": _START, "its other cells": IN_SHARED}
    if shape != array.shape:
        keys["outside the array"] = palette.BLANK
    page.y += 14
    swatches(page, MARGIN, keys | {"at fault": palette.ALARM})
    page.paragraph(
        "T is a thread." + (" The part around the fault is drawn." if is_cut else ""), 8.5, palette.MUTED
    )
    return True
