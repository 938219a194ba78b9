"""Counts what one batch of a sample does. All is weighted, so that skipped iterations count too."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from warpwise.hardware import BANK_BYTES, BANKS, BURST, LINE, SECTOR, WARP
from warpwise.sim import ir, traffic
from warpwise.sim.allocation import Space
from warpwise.sim.geometry import lane_of
from warpwise.sim.observers.counters import costs_the_same
from warpwise.sim.sampling.nests import local_arrays_in_memory
from warpwise.sim.sampling.skipping import GLANCE, Skipper
from warpwise.sim.state.events import Accessed, BlockEntered, Counted, MemoryAccess, OpStarted
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.memory import Memory
from warpwise.sim.values import Scalar, steps_of
from warpwise.staging.threads import Agent

Costs = defaultdict[str, float]
MOST_TOUCHED = 8_000_000  # addresses that a batch keeps
# Once an access has run so often, only so many of its warps are measured, in turn.
_IN_FULL, _FEW_WARPS = 8, 64


class Touch(NamedTuple):
    """One access to global or local memory, by any number of warps."""

    op: ir.Access
    memory: Memory
    warps: np.ndarray  # within the batch, for each thread
    addresses: np.ndarray
    weight: float
    skips: int  # how often iterations had been skipped before it


class Tally:
    def __init__(self, machine: Machine, skipper: Skipper) -> None:
        self.machine, self.skipper = machine, skipper
        self.runs: dict[ir.Block, np.ndarray] = {}  # how often each warp ran each basic block
        self.lanes: dict[ir.Block, float] = defaultdict(float)  # the threads in those runs, summed
        self.costs: dict[ir.Op, Costs] = defaultdict(lambda: defaultdict(float))
        self.touches: list[Touch] = []
        self._in_memory = local_arrays_in_memory(machine.program)
        self.touched = 0  # the addresses in those
        self._nests = {
            op: skipper.nests.get(block) for block in machine.program.blocks for op in (*block.ops, block.end)
        }
        self._latest: dict[ir.Access, tuple[MemoryAccess, dict[str, float]]] = {}
        self._group: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None
        machine.on(BlockEntered, self._block_entered)
        machine.on(Accessed, self._accessed)
        machine.on(Counted, self._counted)
        divisions = {
            op: list(filter(divides_by_a_variable, steps_of(op.numbers))) for op in machine.program.ops
        }
        self._divisions = {op: found for op, found in divisions.items() if found}
        self._times_run: Counter[ir.Op] = Counter()
        self._times_started: Counter[ir.Op] = Counter()
        if self._divisions:
            machine.on(OpStarted, self._op_started)

    def _warps_of(self, threads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those that have any of these threads, and how many each has."""
        if self._group is None or self._group[0] is not threads:
            lanes = np.bincount(self.machine.batch.pick(self.machine.batch.warp, threads))
            warps = np.flatnonzero(lanes)
            self._group = threads, warps, lanes[warps]
        return self._group[1:]

    def _weight(self, op: ir.Op, threads: np.ndarray) -> float:
        warps, _ = self._warps_of(threads)
        return float(self.skipper.weights(self._nests[op])[warps].sum()) / len(warps)

    def _block_entered(self, event: BlockEntered) -> None:
        block, (warps, lanes) = event.block, self._warps_of(self.machine.threads)
        weights = self.skipper.weights(self._nests[block.end])
        if block not in self.runs:
            self.runs[block] = np.zeros(len(weights))
        self.runs[block][warps] += weights[warps]
        self.lanes[block] += weights[warps] @ lanes

    def _counted(self, event: Counted) -> None:
        self.costs[event.op][event.name] += event.amount * self._weight(event.op, self.machine.threads)

    def _op_started(self, event: OpStarted) -> None:
        """A 64-bit division takes a short cut if both numbers fit in 32 bits. A few looks show if they do."""
        op = event.op
        if op not in self._divisions:
            return
        self._times_started[op] += 1
        if self._times_started[op].bit_count() == 1:
            for division in self._divisions[op]:
                dividend, divisor = (each.evaluate(self.machine.registers) for each in division.made_from)
                self.costs[op]["divisions"] += 1
                self.costs[op]["wide divisions"] += np.mean((dividend | divisor) >> 32 != 0)

    def _accessed(self, event: Accessed) -> None:
        access, op, batch = event.access, event.access.op, self.machine.batch
        space = access.memory.space
        if op.issue and space == "local":  # an instruction's registers
            return
        weight = self._weight(op.issue or op, access.threads)
        if self.skipper.pace is not GLANCE:  # which is only for the addresses
            self._times_run[op] += 1
            if op not in self._latest or not costs_the_same(access, self._latest[op][0], LINE):
                self._latest[op] = access, self._cost(access)
            costs = self.costs[op]
            for name, amount in self._latest[op][1].items():
                costs[name] += weight * amount
        is_cached = space == "global" or access.allocation in self._in_memory
        if is_cached and (self.touched < MOST_TOUCHED or self._times_run[op] == 1):
            warps = batch.pick(batch.warp, access.threads)
            self.touches.append(
                Touch(op, access.memory, warps, self._addresses(access), weight, self.skipper.skips)
            )
            self.touched += len(warps)

    def _addresses(self, access: MemoryAccess) -> np.ndarray:
        """A card keeps local memory in global memory, with the same element of a warp's lanes in a row."""
        if access.memory.space != "local":
            return access.addresses
        batch, size = self.machine.batch, max(access.op.width, BANK_BYTES)
        elements = (access.allocation.base + access.offsets) // size
        of_warps = batch.warp[access.threads] * access.memory.stride * WARP
        return of_warps + (elements * WARP + lane_of(batch.ids_of(access.threads))) * size

    def _cost(self, access: MemoryAccess) -> dict[str, float]:
        op, batch, threads = access.op, self.machine.batch, access.threads
        cost: dict[str, float] = {"bytes": op.width * len(threads)}
        if op.agent not in (Agent.THREAD, Agent.CP_ASYNC):  # an engine moves whole lines, past the L1 cache
            return cost
        lanes_of_warps = self._warps_of(threads)[1]
        cost |= {"requests": len(lanes_of_warps), "lanes": len(threads)}
        part = slice(None)
        if self._times_run[op] > _IN_FULL and len(lanes_of_warps) > _FEW_WARPS:
            first = self._times_run[op] * _FEW_WARPS % (len(lanes_of_warps) - _FEW_WARPS)
            part = slice(lanes_of_warps[:first].sum(), lanes_of_warps[: first + _FEW_WARPS].sum())
        some = threads[part]
        addresses = self._addresses(access)[part]
        pattern = _pattern(op, access.memory.space, batch.warp[some], lane_of(batch.ids[some]), addresses)
        return cost | {name: float(amount) * len(threads) / len(some) for name, amount in pattern}


def _pattern(
    op: ir.Access, space: Space, warps: np.ndarray, lanes: np.ndarray, addresses: np.ndarray
) -> Iterator[tuple[str, float]]:
    """What the addresses of some warps cost."""
    if space == "constant":
        yield "words", traffic.pieces(warps, addresses, max(op.width, BANK_BYTES))
        return
    wavefronts, conflicts = traffic.wavefronts(warps, lanes, addresses, op.width, traffic.loads_may_pair(op))
    yield "wavefronts", wavefronts
    yield "conflicts", conflicts
    if space != "shared":
        yield "sectors", traffic.pieces(warps, addresses, SECTOR)
        yield "lines", (lines := traffic.pieces(warps, addresses, LINE))
        yield "irregular", int(np.count_nonzero(np.diff(addresses, 2)))
        if lines > len(lanes) / 4:  # DRAM is quickest when a burst has neighbours
            is_apart = traffic.pieces(warps, addresses, BURST) < 1.25 * traffic.pieces(
                warps, addresses, 2 * LINE
            )
            yield "far apart", len(lanes) * is_apart
    if op.kind == "atomic":
        yield "on_one_cell", traffic.turns(warps, addresses)[-1].sum()
        if space == "shared":
            yield "on_one_bank", traffic.turns(warps, addresses // BANK_BYTES % BANKS)[-1].sum()
        else:
            yield "sector_turns", traffic.turns(warps, addresses, SECTOR)[-1].sum()
            yield "line_turns", traffic.turns(warps, addresses, LINE)[-1].sum()


def divides_by_a_variable(step: Scalar) -> bool:
    """By a whole number that the compiler does not know, and so cannot turn into a product."""
    divides = step.made_by in (operator.floordiv, operator.mod) and step.dtype.kind in "iu"
    return divides and not step.made_from[1].foldable
