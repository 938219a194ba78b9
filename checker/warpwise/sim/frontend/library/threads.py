"""Where a thread is, and how it meets others: barriers and warp instructions."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from warpwise.hardware import WARP
from warpwise.sim.frontend.builder import Builder
from warpwise.sim.frontend.library.registry import FUNCTIONS, VALUES, convert, family, function
from warpwise.sim.ir import ActiveMask, Barrier, Collective, GridBarrier
from warpwise.sim.numeric import BOOL, F32, F64, I32, I64, U32, alike
from warpwise.sim.values import Group, Scalar, Value, Vector, apply, cast, constant, describe, register
from warpwise.staging.instruction import VOLTA

_MOVABLE = (I32, I64, F32, F64)
_BARRIER_VOTES: dict[str, Callable[..., Vector]] = {
    "syncthreads_count": lambda ayes, voters: ayes,
    "syncthreads_and": lambda ayes, voters: ayes == voters,
    "syncthreads_or": lambda ayes, voters: ayes > 0,
}
_WARP_VOTES: dict[str, tuple[np.dtype, Callable[..., list[Vector]]]] = {
    "ballot_sync": (I32, lambda ayes, voters: [ayes.astype(I32)]),
    "all_sync": (BOOL, lambda ayes, voters: [ayes == voters]),
    "any_sync": (BOOL, lambda ayes, voters: [ayes != 0]),
    "eq_sync": (BOOL, lambda ayes, voters: [(ayes == voters) | (ayes == 0)]),
}


def _index(kind: str, axis: int, builder: Builder) -> Scalar:
    """`threadIdx`, `blockIdx`, or with kind "grid" the position in the whole launch."""
    block, grid = builder.geometry.block[axis], builder.geometry.grid[axis]
    extent, dtype = {"thread": (block, I32), "block": (grid, I32), "grid": (block * grid, I64)}[kind]
    return constant(0, dtype) if extent == 1 else register(f"%{kind}.{axis}", dtype)


def _extent(kind: str, axis: int, builder: Builder) -> Scalar:
    return constant(getattr(builder.geometry, kind)[axis], I32)


for _axis, _letter in enumerate("xyz"):
    VALUES[f"cuda.threadIdx.{_letter}"] = functools.partial(_index, "thread", _axis)
    VALUES[f"cuda.blockIdx.{_letter}"] = functools.partial(_index, "block", _axis)
    VALUES[f"cuda.blockDim.{_letter}"] = functools.partial(_extent, "block", _axis)
    VALUES[f"cuda.gridDim.{_letter}"] = functools.partial(_extent, "grid", _axis)
VALUES["cuda.laneid"] = lambda builder: register("%lane", I32)
VALUES["cuda.warpsize"] = lambda builder: constant(WARP, I32)
FUNCTIONS["cuda.cg.this_grid"] = lambda builder: Group((), "grid group")


def _per_axis(builder: Builder, ndim: Value, values: list[Scalar]) -> Value:
    if not (isinstance(ndim, Scalar) and ndim.fixed and ndim.known in (1, 2, 3)):
        builder.refuse("the number of axes must be the constant 1, 2 or 3")
    return values[0] if ndim.known == 1 else Group(tuple(values[: int(ndim.known)]))


@function("cuda.grid")
def _grid(builder: Builder, ndim: Value) -> Value:
    return _per_axis(builder, ndim, [_index("grid", axis, builder) for axis in range(3)])


@function("cuda.gridsize")
def _gridsize(builder: Builder, ndim: Value) -> Value:
    sizes = zip(builder.geometry.grid, builder.geometry.block, strict=True)
    return _per_axis(builder, ndim, [constant(blocks * threads) for blocks, threads in sizes])


@function("cuda.nanosleep")
def _nanosleep(builder: Builder, nanoseconds: Value) -> None:
    builder.needs["nanosleep"] = VOLTA
    builder.number(nanoseconds, "the time")


@function("cuda.syncthreads")
def _syncthreads(builder: Builder) -> None:
    builder.wait(Barrier(builder.site, name="syncthreads"))


@family("cuda.{}", _BARRIER_VOTES)
def _barrier_vote(name: str, builder: Builder, predicate: Value) -> Value:
    vote = builder.number(predicate, "the vote")
    if vote.dtype.kind not in "iu":
        summary = f"`cuda.{name}` needs an integer, not {describe(vote)}"
        builder.refuse(summary, "Wrap the condition in `int32(…)`.")
    result, outcome = builder.fresh(I32)
    is_yes = cast(cast(vote, I32), BOOL)
    builder.wait(Barrier(builder.site, (is_yes,), (result,), name=name, tally=_BARRIER_VOTES[name]))
    return outcome


@function("grid group.sync")
def _grid_sync(builder: Builder, group: Value) -> Value:
    builder.wait(GridBarrier(builder.site, name="sync"))
    return constant(0, I32)  # its status


def _collective(
    builder: Builder, name: str, mask: Value, operands: list[Scalar], *results: np.dtype, **meaning: Any
) -> list[Scalar]:
    members = cast(builder.integer(mask, "the mask"), U32)
    outcomes = dict(map(builder.fresh, results))
    builder.wait(Collective(builder.site, (members, *operands), tuple(outcomes), name=name, **meaning))
    return list(outcomes.values())


@function("cuda.syncwarp")
def _syncwarp(builder: Builder, mask: Value | None = None, /) -> None:
    _collective(builder, "syncwarp", mask or constant(-1), [])


def _shuffle(builder: Builder, name: str, mask: Value, value: Value, lane: Value, source: Callable) -> Value:
    moved = builder.number(value, "the value to shuffle")
    if moved.dtype not in _MOVABLE:
        summary = f"`cuda.{name}` cannot move {describe(moved)}"
        builder.refuse(summary, "Convert it to int32, int64, float32 or float64.")
    lane = cast(builder.integer(lane, "the lane", f"It is written `cuda.{name}(mask, value, lane)`."), I64)
    return _collective(builder, name, mask, [moved, lane], moved.dtype, source_lane=source)[0]


# Each has a function of its own, because numba gives each one's last parameter another name.
@function("cuda.shfl_sync")
def _shuffle_from(builder: Builder, mask: Value, value: Value, src_lane: Value) -> Value:
    return _shuffle(builder, "shfl_sync", mask, value, src_lane, lambda own, given: given)


@function("cuda.shfl_up_sync")
def _shuffle_up(builder: Builder, mask: Value, value: Value, delta: Value) -> Value:
    return _shuffle(builder, "shfl_up_sync", mask, value, delta, operator.sub)


@function("cuda.shfl_down_sync")
def _shuffle_down(builder: Builder, mask: Value, value: Value, delta: Value) -> Value:
    return _shuffle(builder, "shfl_down_sync", mask, value, delta, operator.add)


@function("cuda.shfl_xor_sync")
def _shuffle_xor(builder: Builder, mask: Value, value: Value, lane_mask: Value) -> Value:
    return _shuffle(builder, "shfl_xor_sync", mask, value, lane_mask, operator.xor)


@family("cuda.{}", _WARP_VOTES)
def _vote(name: str, builder: Builder, mask: Value, predicate: Value) -> Value:
    vote = builder.number(predicate, "the vote")
    if vote.dtype.kind == "f":
        builder.refuse(f"`cuda.{name}` needs a condition or an integer, not {describe(vote)}")
    dtype, tally = _WARP_VOTES[name]
    return _collective(builder, name, mask, [cast(vote, BOOL)], dtype, tally=tally)[0]


@function("cuda.match_any_sync")
def _match_any(builder: Builder, mask: Value, value: Value) -> Value:
    builder.needs["match_any_sync"] = VOLTA
    operands, _ = convert(builder, "cuda.match_any_sync", alike(_MOVABLE, 1), value)
    dtype, as_ballot = _WARP_VOTES["ballot_sync"]
    return _collective(builder, "match_any_sync", mask, operands, dtype, tally=as_ballot, matches=True)[0]


@function("cuda.match_all_sync")
def _match_all(builder: Builder, mask: Value, value: Value) -> Value:
    def tally(peers: Vector, present: Vector) -> list[Vector]:
        return [np.where(peers == present, peers, 0).astype(I32), peers == present]

    builder.needs["match_all_sync"] = VOLTA
    operands, _ = convert(builder, "cuda.match_all_sync", alike(_MOVABLE, 1), value)
    results = _collective(builder, "match_all_sync", mask, operands, I32, BOOL, tally=tally, matches=True)
    return Group(tuple(results))


@function("cuda.activemask")
def _activemask(builder: Builder) -> Value:
    result, mask = builder.fresh(U32)
    builder.emit(ActiveMask(builder.site, results=(result,)))
    return mask


@function("cuda.lanemask_lt")
def _lanemask_lt(builder: Builder) -> Value:
    return apply(lambda lane: (U32.type(1) << lane.astype(U32)) - 1, U32, register("%lane", I32))
