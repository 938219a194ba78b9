"""Whether an earlier access is sure to be over when a thread makes its own.

A vector clock for every thread would answer that, but would be slow. Most kernels have only plain barriers,
for which one time for each block is enough. The finer records are kept only for kernels that need them.
"""

from functools import cached_property

import numpy as np

from warpwise.hardware import WARP
from warpwise.sim.allocation import Space
from warpwise.sim.geometry import Batch, block_of, lane_of, warp_of
from warpwise.sim.ir import Fence, Program
from warpwise.sim.ordering.epochs import Clock, actor_of, agent_of, time_of
from warpwise.sim.ordering.fences import Fences, Scope, SparseClock
from warpwise.sim.ordering.vector_clocks import VectorClocks
from warpwise.staging.threads import Agent

_LONG = 256  # from this many questions on, it pays to look for repeats among them


def scope_of(fence: Fence) -> Scope:
    return "block" if fence.block_only else "grid"


class HappensBefore:
    def __init__(self, batch: Batch, clock: Clock, program: Program) -> None:
        self.batch = batch
        self.clock = clock
        self.asynchronous = program.asynchronous
        self.fences = Fences(batch, {scope_of(op) for op in program.ops if isinstance(op, Fence)})
        self._cluster = program.cluster
        self._block_times = np.ones(batch.blocks, np.int64)  # when each block last passed a barrier
        self._oldest_block_time = 1  # the least of those, among the blocks that still run
        self._warp_times: np.ndarray | None = None  # each thread's vector clock over the lanes of its warp

    @cached_property
    def clocks(self) -> VectorClocks:
        """Only for a kernel that is `asynchronous`."""
        return VectorClocks(self.batch, self.clock, self._cluster)

    def horizon(self, space: Space) -> int:
        """Accesses to that memory from before this time happen before all later ones, and cannot race."""
        if self.asynchronous:
            return 1  # no barrier ends an asynchronous access
        return self._oldest_block_time if space == "shared" else self.clock.grid_time

    def before(self, epochs: np.ndarray, threads: np.ndarray) -> np.ndarray:
        """Whether the access with each epoch happens before what its thread is doing now."""
        if not self.asynchronous or len(epochs) < _LONG:
            return self._before(epochs, threads)
        # An instruction leaves long runs of one epoch, and one question does for each run.
        differs = (epochs[1:] != epochs[:-1]) | (threads[1:] != threads[:-1])
        starts_run = np.concatenate(([True], differs))
        return self._before(epochs[starts_run], threads[starts_run])[starts_run.cumsum() - 1]

    def _before(self, epochs: np.ndarray, threads: np.ndarray) -> np.ndarray:
        actors, ids = actor_of(epochs), self.batch.ids_of(threads)
        ordered = actors == ids
        if np.count_nonzero(ordered) == len(ordered):  # each thread's own, as in `out[i] += x`
            return ordered
        times = time_of(epochs)
        ordered |= times < self.clock.grid_time
        if self.asynchronous:
            ordered &= agent_of(epochs) == Agent.THREAD
            ordered |= self.clocks.covers(epochs, threads)
        if ordered.all():
            return ordered
        # An asynchronous actor is in no block and no warp, since its agent's bits lie above the block's.
        same_block = block_of(actors) == block_of(ids)
        ordered |= same_block & (times < self._block_times[self.batch.block[threads]])
        if self._warp_times is not None:
            same_warp = warp_of(actors) == warp_of(ids)
            ordered |= same_warp & (times < self._warp_times[threads, lane_of(actors)])
        if self.fences.acquired:
            for at in np.flatnonzero(~ordered):
                acquired = self.fences.acquired.get(int(threads[at]))
                ordered[at] = acquired is not None and acquired.covers(int(epochs[at]))
        return ordered

    def barrier(self, threads: np.ndarray) -> None:
        """These threads, which are all that still run of their blocks, pass a barrier."""
        batch, times = self.batch, self._block_times
        blocks = batch.pick(batch.block, threads)
        times[slice(None) if threads is batch.everyone else blocks] = self.clock.now
        running = times if batch.living == batch.size else times[batch.block[batch.alive]]
        self._oldest_block_time = int(running.min())
        self._meet(threads, blocks)

    def syncwarp(self, threads: np.ndarray, teams: np.ndarray, masks: np.ndarray) -> None:
        """`teams` numbers the sets of lanes that meet, and `masks` has each thread's set as bits."""
        if self._warp_times is None:
            self._warp_times = np.zeros((self.batch.size, WARP), np.int32)
        by_team = np.argsort(teams, kind="stable")
        starts = np.flatnonzero(np.diff(teams[by_team], prepend=-1))
        joined = np.maximum.reduceat(self._warp_times[threads[by_team]], starts)
        # The mask counts and not who came, since a lane that has exited has finished its accesses too.
        in_mask = (masks[by_team[starts], None] >> np.arange(WARP)) & 1
        joined[in_mask == 1] = self.clock.now
        team_sizes = np.diff(starts, append=len(threads))
        self._warp_times[threads[by_team]] = joined.repeat(team_sizes, axis=0)
        self._meet(threads, teams)

    def warp_clock(self, thread: int) -> np.ndarray:
        """For each lane of its warp, the time up to which `syncwarp` has ordered the thread after it."""
        return np.zeros(WARP, np.int32) if self._warp_times is None else self._warp_times[thread]

    def _meet(self, threads: np.ndarray, teams: np.ndarray) -> None:
        if self.asynchronous:
            self.clocks.meet(threads, teams)
        self.fences.meet(threads, teams)

    def fence(self, threads: np.ndarray, op: Fence) -> None:
        self.fences.acquire(set(threads.tolist()), scope_of(op))
        for thread in threads.tolist():
            # What it knows through barriers: a time for some threads, and one for its whole block.
            own_id, times = int(self.batch.ids[thread]), {}
            if self.asynchronous:
                times = self.clocks.threads_known(thread)
            elif self._warp_times is not None:
                times = dict(enumerate(self._warp_times[thread].tolist(), start=own_id - lane_of(own_id)))
            times[own_id] = self.clock.now
            block_time = int(self._block_times[self.batch.block[thread]])
            self.fences.release(thread, scope_of(op), SparseClock(times, {block_of(own_id): block_time}))
