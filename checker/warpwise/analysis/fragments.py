"""Which global cells the lanes really gave to a product or a matrix move, and which they got."""

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from warpwise.analysis.focus import Focus, aligned
from warpwise.analysis.lineage.graph import MATRIX_ELEMENT, matrix_elements
from warpwise.analysis.lineage.tags import Move, Tags
from warpwise.diagnostics.site import Site
from warpwise.layout.algebra import offsets
from warpwise.layout.layout import size
from warpwise.ptx.elements import STORAGE
from warpwise.sim.allocation import Space
from warpwise.sim.geometry import NOBODY
from warpwise.sim.ir import Issue
from warpwise.staging.actions import Action

MATRIX_SIDE = 8  # of a matrix that `ldmatrix` moves
_MOST_CALLS = 256


class Matrix(NamedTuple):
    """An operand of a product. For each element: its global cell, its thread, and its V in that thread."""

    cells: np.ndarray
    threads: np.ndarray  # `NOBODY`, if it is in shared memory
    values: np.ndarray


@dataclass(frozen=True)
class Call:
    """One warp or warpgroup does an instruction, for the `nth` time, counted from 0."""

    tags: Tags
    op: Issue
    team: range
    moves: list[Move]
    nth: int

    def in_space(self, space: Space) -> Move:
        return next(move for move in self.moves if move.access.allocation.space == space)

    def matrix_cells(self, space: Space) -> np.ndarray:
        """For a matrix move, the global cell of each value: by row if "shared", and by lane if "local"."""
        return self.tags.cells(self.in_space(space).tags[:, ::MATRIX_ELEMENT])

    def matrix_threads(self) -> tuple[np.ndarray, np.ndarray]:
        """For a matrix move: the thread and the V of each value, by row, as in `matrix_cells("shared")`."""
        elements = matrix_elements(self.op.instruction)
        lanes, values = np.divmod(np.argsort(elements.ravel()), elements.shape[1])
        return self.team.start + lanes.reshape(-1, MATRIX_SIDE), values.reshape(-1, MATRIX_SIDE)

    def moved(self) -> Matrix:
        """For a matrix move: a row for each lane that points at one."""
        return Matrix(self.matrix_cells("shared"), *self.matrix_threads())

    def array_moved(self) -> int:
        return int(self.tags.array_of(self.matrix_cells("shared")).max())

    def matrices(self) -> list[Matrix]:
        """For a product: A (M×K), B (N×K) and C (M×N)."""
        _, a, *_, b, c = self.moves  # The first is the read of C.
        return [self._matrix(a, "a"), self._matrix(b, "b"), self._matrix(c, "d")]

    def _matrix(self, move: Move, name: str) -> Matrix:
        """The product describes its operand "a" by `a`, `a_layout` and `a_major`, and so on."""
        product = self.op.instruction.product
        rows = product.n if name == "b" else product.m
        itemsize = STORAGE[getattr(product, name)].itemsize
        if move.access.allocation.space == "shared":  # Each warp reads its own rows of A, and all of B.
            tags, nobody = move.tags[:, ::itemsize], np.full((rows, product.k), NOBODY, np.int64)
            if getattr(product, f"{name}_major") != "K":
                tags = tags.reshape(len(np.unique(move.threads)), product.k, -1).swapaxes(1, 2)
            return Matrix(self.tags.cells(np.resize(tags, nobody.shape)), nobody, nobody)
        layout = getattr(product, f"{name}_layout")
        values, threads = np.divmod(np.argsort(offsets(layout)).reshape(-1, rows).T, size(layout[0]))
        tags = move.tags[threads, values * itemsize]
        return Matrix(self.tags.cells(tags), self.team.start + threads, values)


def calls_of(focus: Focus, action: Action, followed: Focus) -> list[Call]:
    """By the team that `followed` follows, or else by the first that does any."""
    found = [(op, moves) for op, moves in focus.tags.instructions if op.instruction.action is action]
    if not found:
        return []
    first_op, first_moves = found[0]
    size = first_op.instruction.team
    team = followed.team(size)
    if not any(team.start in moves[0].threads for _, moves in found):
        team = aligned(int(first_moves[0].threads[0]), size)
    calls: list[Call] = []
    for op, moves in found:
        is_finished = moves[-1].access.op.kind == "store"
        if is_finished and op.instruction.team == size and team.start in moves[0].threads:
            parts = [move.by(team) for move in moves]
            calls.append(Call(focus.tags, op, team, [part for part in parts if len(part.rows)], len(calls)))
        if len(calls) == _MOST_CALLS:
            break
    return calls


def product_differences(call: Call, goal: Call) -> list[np.ndarray]:
    """Which elements of A, B and C differ. The list is empty if none does, or if the sizes differ."""
    pairs = [(a.cells, b.cells) for a, b in zip(call.matrices(), goal.matrices(), strict=True)]
    if any(mine.shape != theirs.shape for mine, theirs in pairs):
        return []
    marks = [mine != theirs for mine, theirs in pairs]
    return marks if any(each.any() for each in marks) else []


def matrix_moves_by_line(calls: list[Call], goals: list[Call]) -> list[tuple[Call, Call | None]]:
    """For each line: the first call that differs from the goal's, with that one; or else just the first."""
    # Calls are paired within an array, since it does not matter whether A or B is loaded first.
    unpaired = defaultdict(list)
    for goal in goals:
        unpaired[goal.array_moved()].append(goal)
    chosen: dict[Site, tuple[Call, Call | None]] = {}
    for call in calls:
        _, differing = chosen.setdefault(call.op.site, (call, None))
        if goals and (alike := unpaired[call.array_moved()]):
            goal = alike.pop(0)
            mine, theirs = call.matrix_cells("local"), goal.matrix_cells("local")
            if not differing and mine.shape == theirs.shape and (mine != theirs).any():
                chosen[call.op.site] = call, goal
    return list(chosen.values())
