"""Puts a wrong result's pattern into words: what it was made from, and the usual shapes of a slip."""

from collections.abc import Iterator

import numpy as np

from warpwise.diagnostics.findings import Cell
from warpwise.diagnostics.wording import plural
from warpwise.judge.causes.needs import Cells, Needs
from warpwise.judge.causes.wrong_cell import WrongCell
from warpwise.sim.geometry import NOBODY

_MOST_LISTED = 4
_FEWEST_ALIKE = 3  # fewer cells than this fit a pattern by chance
_MOST_SHIFTS = 16
_AXES = {1: ("place",), 2: ("row", "column")}


def sentences(wrong: WrongCell) -> Iterator[str]:
    if sentence := _of_values(wrong) or _of_places(wrong):
        yield sentence
    if wrong.needs:
        yield from _of_inputs(wrong, wrong.needs)
    if wrong.is_written and wrong.trial.run.counts.tensor_multiply_adds:
        how = 'call `show` with `view="fragments"`, or `warpwise show` with `--view fragments`'
        yield f"To see which elements the tensor cores were given, {how}."


# What the wrong values have in common


def _of_values(wrong: WrongCell) -> str:
    bad = wrong.wrong & (wrong.writers != NOBODY)
    actual, expected, allows = wrong.actual, wrong.expected, wrong.trial.tolerance.allows
    if not wrong.is_written or bad.sum() < 2:
        return ""

    def explains(candidate: np.ndarray, where: np.ndarray = bad) -> bool:
        varies = len(np.unique(actual[where])) > 1
        return bool(varies and where.sum() >= _FEWEST_ALIKE and allows(actual[where], candidate[where]).all())

    if actual.ndim == 2 and explains(expected.T.reshape(actual.shape)):
        if actual.shape[0] != actual.shape[1]:  # Swapping its indices would lead out of bounds.
            return "The values are right, but they run along the rows where they should run down the columns."
        return "The values are right, but transposed: rows and columns have changed places."
    for axis in range(actual.ndim):
        if explains(np.flip(expected, axis)):
            return f"The values are right, but the {_unit(actual.ndim, axis)}s are in reverse order."
    for shift in _shifts(wrong):
        places = np.indices(actual.shape)
        moved = [place + step for place, step in zip(places, shift, strict=True)]
        inside = np.all(
            [(at >= 0) & (at < size) for at, size in zip(moved, actual.shape, strict=True)], axis=0
        )
        shifted = np.roll(expected, [-step for step in shift], range(actual.ndim))
        if 2 * (bad & inside).sum() >= bad.sum() and explains(shifted, bad & inside):
            home = Cell(wrong.cell.array, tuple(np.add(np.argwhere(bad & inside)[0], shift).tolist()))
            here = Cell(wrong.cell.array, tuple(np.argwhere(bad & inside)[0].tolist()))
            return f"The wrong values are shifted by {_distance(shift)}: {here} has what belongs in {home}."
    with np.errstate(all="ignore"):
        got, right = (np.float64(each[wrong.cell.index].real) for each in (actual, expected))
        if got != right and np.isfinite(got - right) and explains(expected + (got - right)):
            return f"Each wrong one is too {'large' if got > right else 'small'} by {abs(got - right):.4g}."
        if got not in (0, right) and np.isfinite(got / right) and explains(expected * (got / right)):
            return f"Each wrong one is {got / right:.4g} times what it should be."
    return ""


def _shifts(wrong: WrongCell) -> list[tuple[int, ...]]:
    """The steps along one axis from a wrong cell to those where its value belongs, the shortest first."""
    bad = np.argwhere(wrong.wrong & (wrong.writers != NOBODY))
    steps: set[tuple[int, ...]] = set()
    for here in bad[[0, len(bad) // 2]]:  # the first may be one whose value came from beyond the edge
        homes = np.argwhere(wrong.trial.tolerance.allows(wrong.actual[tuple(here)], wrong.expected)) - here
        steps.update(map(tuple, homes[np.count_nonzero(homes, axis=1) == 1].tolist()))
    return sorted(steps, key=lambda step: (abs(sum(step)), step))[:_MOST_SHIFTS]


def _distance(shift: tuple[int, ...]) -> str:
    (axis,) = np.flatnonzero(shift)
    return plural(abs(shift[axis]), _unit(len(shift), int(axis)))


def _unit(rank: int, axis: int) -> str:
    return _AXES[rank][axis] if rank in _AXES else "place"


# Where they lie


def _of_places(wrong: WrongCell) -> str:
    bad, written = wrong.wrong, wrong.writers != NOBODY
    geometry = wrong.trial.run.geometry
    by_block_0 = wrong.written_by_block_0
    if geometry.blocks > 1 and by_block_0.any() and not bad[by_block_0].any():
        if np.array_equal(by_block_0, written):
            return f"The {geometry.blocks:,} blocks together write only what block 0 writes."
        if 2 * bad[~by_block_0].sum() > (~by_block_0).sum():
            return (
                "Block 0's part is right, and most of the rest is wrong: does it matter which block this is?"
            )
    if bad.ndim not in _AXES or bad.sum() < 2 or bad.all():
        return ""
    for axis, unit in enumerate(("element",) if bad.ndim == 1 else _AXES[2]):
        hit, length = np.unique(np.nonzero(bad)[axis]), bad.shape[axis]
        some = unit if len(hit) == 1 else plural(len(hit), unit)
        if len(hit) < length and hit[0] == length - len(hit):
            return f"All of them are in the last {some}." if bad.ndim == 2 else "They are the last ones."
        if len(hit) < length and hit[-1] == len(hit) - 1:
            return f"All of them are in the first {some}." if bad.ndim == 2 else "They are the first ones."
    return ""


# What one of them was made from


def _of_inputs(wrong: WrongCell, needs: Needs) -> Iterator[str]:
    assert wrong.origins
    is_exact = not wrong.origins.blurred_by
    if is_exact and needs.used:
        yield f"{wrong.cell} is made from {_listed(_spelt(wrong, needs.used))}."
    elif is_exact and needs.missing:
        yield f"{wrong.cell} is made from no input at all."
    subject = "It" if is_exact else str(wrong.cell)
    missing = _examples(wrong, needs.missing)
    extra = _examples(wrong, needs.extra)
    if missing and extra:
        yield f"{subject} needs {missing}, and not {extra}."
    elif missing:
        yield f"{subject} {'also needs' if needs.used else 'needs'} {missing}."
    elif extra:
        yield f"{subject} should not depend on {extra}."
    if is_exact:
        yield next(filter(None, (_of_one_input(wrong, needs, name) for name in needs.missing)), "")


def _of_one_input(wrong: WrongCell, needs: Needs, name: str) -> str:
    shape, array = wrong.trial.case.inputs[name].shape, wrong.trial.parameter(name)
    used, missing, extra = (
        _indices(cells.get(name), shape) for cells in (needs.used, needs.missing, needs.extra)
    )
    if not len(used):
        return ""
    if len(shape) == 2 and len(extra) and all(list(cell[::-1]) in used.tolist() for cell in missing):
        return f"So it is transposed: on the way from `{array}`, row and column have changed places."
    kept = used[~np.isin(needs.used[name], needs.extra.get(name, []))]
    needed = np.unique(np.concatenate([kept, missing]), axis=0)
    shift = used[0] - needed[0]
    if 1 < len(used) == len(needed) and np.count_nonzero(shift) == 1 and (used - needed == shift).all():
        return f"So what it takes from `{array}` is shifted by {_distance(tuple(shift))}."
    low, high = used.min(axis=0), used.max(axis=0)
    if len(extra) or len(used) < 2 or len(used) != np.prod(high - low + 1):
        return ""
    for axis, length in enumerate(shape):
        if high[axis] == length - 1 and (missing[:, axis] < low[axis]).all() and len(missing) >= 2:
            return f"Only the last part of `{array}` counts: is the earlier work overwritten, or skipped?"
    return ""


def _indices(numbers: np.ndarray | None, shape: tuple[int, ...]) -> np.ndarray:
    """A row for each cell, and a column for each axis, of which there may be none."""
    chosen = np.zeros(shape, bool)
    if numbers is not None:
        chosen.flat[numbers] = True
    return np.argwhere(chosen)


def _spelt(wrong: WrongCell, cells: Cells) -> list[str]:
    """Each array's cells one by one if they are few, as a slice if they fill one, or else by their count."""
    parts = []
    for name, numbers in cells.items():
        array, indices = wrong.trial.parameter(name), _indices(numbers, wrong.trial.case.inputs[name].shape)
        low, high = indices.min(axis=0), indices.max(axis=0)
        if len(numbers) <= _MOST_LISTED:
            parts += [str(Cell(array, tuple(index))) for index in indices.tolist()]
        elif len(numbers) == np.prod(high - low + 1):
            spans = (str(a) if a == b else f"{a}:{b + 1}" for a, b in zip(low, high, strict=True))
            parts.append(f"{array}[{', '.join(spans)}]")
        else:
            parts.append(f"{len(numbers):,} elements of `{array}`")
    return parts


def _examples(wrong: WrongCell, cells: Cells) -> str:
    """The search for them stops early, so no more than a few are claimed."""
    few = {name: numbers[: max(_MOST_LISTED // len(cells) - 1, 1)] for name, numbers in cells.items()}
    more = any(len(few[name]) < len(cells[name]) for name in cells)
    return _listed([*_spelt(wrong, few), *(["more"] if more else [])])


def _listed(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))
