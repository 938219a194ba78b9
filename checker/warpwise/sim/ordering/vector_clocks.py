"""Vector clocks, for kernels with asynchronous instructions: what each thread knows to be over.

A clock has a *column* for each thread of a cluster, for each agent that a thread can set going, and for each
split barrier. A column holds the time before which that one's accesses are over. Each clock has two layers:
all that is known, and the part of that which has also been through a proxy fence.

Threads that have met know the same, so they share one row of a table. What a thread knows of itself and its
own agents changes far more often, and is kept apart.
"""

import numpy as np

from warpwise.hardware import MAX_GROUPS, WARPGROUP
from warpwise.sim.geometry import Batch, block_of, thread_of
from warpwise.sim.ir import Issue
from warpwise.sim.ordering.epochs import Clock, agent_of, id_of, time_of
from warpwise.staging.threads import Agent

BARRIERS_PER_BLOCK = 128
_KNOWN, _FENCED = 0, 1
_AGENTS_WITH_COLUMNS = len(Agent) - 1  # all but the last, a TMA load, which uses its mbarrier's column
_ALWAYS = np.iinfo(np.int32).max


class VectorClocks:
    def __init__(self, batch: Batch, clock: Clock, cluster: int) -> None:
        self.batch = batch
        self.clock = clock
        self.cluster = cluster
        self.cluster_threads = cluster * batch.geometry.block_threads
        self.first_barrier_column = _AGENTS_WITH_COLUMNS * self.cluster_threads
        self.barrier_numbers: dict[tuple[int, int], int] = {}  # by rank and address: clusters share columns
        self.delivery_columns: dict[int, int] = {}  # that of a TMA load's mbarrier, by the load's times

        columns = self.first_barrier_column + cluster * BARRIERS_PER_BLOCK
        self._table = np.zeros((1, 2, columns), np.int32)
        self._rows_in_use = 1
        self._row = np.zeros(batch.size, np.int64)
        self._own_columns = np.stack([self._column(agent, batch.ids) for agent in Agent])
        self._own = np.zeros((2, len(Agent), batch.size), np.int32)
        self._own[_KNOWN, Agent.THREAD] = _ALWAYS  # a thread's own accesses are in program order

        self.commits = np.zeros((len(Agent), batch.size, MAX_GROUPS), np.int32)  # their times, newest first
        self.started = np.zeros((len(Agent), batch.size), np.int32)  # when each thread last set each going
        self.waited = np.zeros((len(Agent), batch.size), np.int32)  # and when it last waited for it
        self.commits_since_wait = np.zeros((len(Agent), batch.size), np.int32)
        self.last_wait: dict[Agent, tuple[Issue, int]] = {}  # with the groups that it left in flight

    def _column(self, agents: np.ndarray | int, ids: np.ndarray) -> np.ndarray:
        thread = thread_of(ids)
        # A warpgroup starts a product and waits for it as one, so its first thread stands for all.
        thread = np.where(agents == Agent.WGMMA, thread - thread % WARPGROUP, thread)
        rank = block_of(ids) % self.cluster
        return agents * self.cluster_threads + rank * self.batch.geometry.block_threads + thread

    def same_cluster(self, ids: np.ndarray | int, others: np.ndarray | int) -> np.ndarray:
        return block_of(ids) // self.cluster == block_of(others) // self.cluster

    def covers(self, epochs: np.ndarray, threads: np.ndarray, fenced: bool = False) -> np.ndarray:
        """Whether each thread knows that the access with its epoch is over."""
        layer = _FENCED if fenced else _KNOWN
        agents, ids, times = agent_of(epochs), id_of(epochs), time_of(epochs)
        columns = self._column(agents, ids)
        is_own = self._own_columns[agents, threads] == columns
        own = np.where(is_own, self._own[layer, agents, threads], 0)
        deliveries = agents == Agent.TMA_LOAD
        if deliveries.any():
            distinct, inverse = np.unique(times[deliveries], return_inverse=True)
            barriers = [self.delivery_columns.get(time, 0) for time in distinct.tolist()]
            columns[deliveries] = np.array(barriers)[inverse]
        known_until = np.maximum(self._table[self._row[threads], layer, columns], own)
        return self.same_cluster(ids, self.batch.ids[threads]) & (times < known_until)

    def known(self, threads: np.ndarray, column: int) -> np.ndarray:
        return self._table[self._row[threads], _KNOWN, column]

    def phases_known(self, thread: int) -> np.ndarray:
        """The thread's clock, with nothing in it but the barriers."""
        row = self._table[self._row[thread]].copy()
        row[:, : self.first_barrier_column] = 0
        return row

    def threads_known(self, thread: int) -> dict[int, int]:
        """The thread's clock by id, with nothing in it but the threads of its cluster."""
        first = thread - thread % self.cluster_threads
        ids = self.batch.ids[first : first + self.cluster_threads]
        times = self._table[self._row[thread], _KNOWN, : len(ids)]
        return dict(zip(ids.tolist(), times.tolist(), strict=True))

    # Passing knowledge on

    def release(self, threads: np.ndarray) -> np.ndarray:
        """One clock with all that these threads know and have done."""
        return self._join(threads, np.zeros(len(threads), np.int64))[0]

    def without_threads(self, released: np.ndarray) -> np.ndarray:
        """That clock, with nothing in it but the asynchronous operations and the barriers."""
        rest = released.copy()
        rest[:, : self.cluster_threads] = 0
        return rest

    def acquire(self, threads: np.ndarray, released: np.ndarray) -> None:
        rows, inverse = np.unique(self._row[threads], return_inverse=True)
        self._assign(threads, np.maximum(self._table[rows], released), inverse)

    def meet(self, threads: np.ndarray, teams: np.ndarray) -> None:
        """The threads of each team release to each other, and acquire."""
        _, teams = np.unique(teams, return_inverse=True)
        self._assign(threads, self._join(threads, teams), teams)

    def fence_proxy(self, threads: np.ndarray) -> None:
        """All that these threads know now counts as fenced too."""
        self._own[_FENCED][:, threads] = np.minimum(self._own[_KNOWN][:, threads], self.clock.now)
        rows, inverse = np.unique(self._row[threads], return_inverse=True)
        known = self._table[rows, _KNOWN]
        self._assign(threads, np.stack([known, known], axis=1), inverse)

    def _join(self, threads: np.ndarray, teams: np.ndarray) -> np.ndarray:
        """For each team, numbered from 0, the maximum of its threads' clocks."""
        pairs = np.unique(teams * np.int64(self._rows_in_use) + self._row[threads])
        pair_teams, pair_rows = np.divmod(pairs, self._rows_in_use)
        starts = np.flatnonzero(np.diff(pair_teams, prepend=-1))
        joined = np.maximum.reduceat(self._table[pair_rows], starts)
        own = np.minimum(self._own[:, :, threads], self.clock.now)
        for layer, agent in np.argwhere(own.any(axis=2)):
            np.maximum.at(joined[:, layer], (teams, self._own_columns[agent, threads]), own[layer, agent])
        return joined

    def _assign(self, threads: np.ndarray, clocks: np.ndarray, which: np.ndarray) -> None:
        """Give each thread the new clock at its place in `which`."""
        if self._rows_in_use + len(clocks) > len(self._table):
            # Drop the rows that no thread has any more, and leave as much room again.
            live, self._row = np.unique(self._row, return_inverse=True)
            table = np.empty((2 * (len(live) + len(clocks)) + 8, *self._table.shape[1:]), np.int32)
            table[: len(live)] = self._table[live]
            self._table, self._rows_in_use = table, len(live)
        first = self._rows_in_use
        self._table[first : first + len(clocks)] = clocks
        self._row[threads] = first + which
        self._rows_in_use += len(clocks)

    # Groups of asynchronous operations

    def commit(self, agent: Agent, threads: np.ndarray) -> None:
        commits = self.commits[agent]
        commits[threads, 1:] = commits[threads, :-1]
        commits[threads, 0] = self.clock.now
        self.commits_since_wait[agent, threads] += 1

    def wait(self, agent: Agent, threads: np.ndarray, pending: int, op: Issue) -> None:
        """All but the latest `pending` groups of each thread are over."""
        finished = self._own[_KNOWN, agent]
        finished[threads] = np.maximum(finished[threads], self.commits[agent, threads, pending])
        self.waited[agent, threads] = self.clock.now
        self.commits_since_wait[agent, threads] = 0
        self.last_wait[agent] = op, pending

    def finished_until(self, agent: Agent, threads: np.ndarray | int) -> np.ndarray:
        return self._own[_KNOWN, agent.value][threads]  # NumPy is slow to index with an enum

    def in_flight(self, agent: Agent, threads: np.ndarray) -> np.ndarray:
        """Which threads have started something that they have not waited for."""
        started = self.started[agent, threads]
        return (started > 0) & (started >= self.finished_until(agent, threads))
