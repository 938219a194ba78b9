"""The rule that a sum or a scan is a tree: few of its steps have to happen one after another."""

import math
from collections import Counter, defaultdict

import numpy as np

from warpwise.analysis.lineage.graph import DataFlow
from warpwise.analysis.lineage.joins import longest_chain
from warpwise.diagnostics.site import Site
from warpwise.hardware import MAX_BLOCK_THREADS, WARP
from warpwise.puzzle.rules.rule import KEPT, Reading, Rule, shares
from warpwise.puzzle.rules.warps import exchanges, is_global
from warpwise.puzzle.trial import Trial
from warpwise.sim.geometry import block_of, thread_of
from warpwise.sim.trace import AccessEvent, WarpEvent

# Adding up one warp's lanes one by one is over this limit, in a block of one or two warps. Adding up the
# warps' totals one by one is under it, even for 32 warps, and so is a scan that goes up a tree and down.
_JOINS_PER_LEVEL, _SPARE_JOINS = 4, 4
_READS_PER_LEVEL, _SPARE_READS = 6, 8


def logarithmic_depth() -> Rule:
    """A tree passes in any of its usual forms. A serial sum does not, however it is spread over threads.

    The chain of additions is the measure. Reads and shuffles are counted too, for a loop such as
    `if flags[k]: n += 1`, in which the values only steer.
    """

    def measure(trial: Trial) -> Reading:
        # A small block may well run the fixed number of levels that the largest needs.
        levels = math.ceil(math.log2(max(trial.case.geometry.block_threads, WARP)))
        reads = _serial_reads(trial, _READS_PER_LEVEL * levels + _SPARE_READS)
        if reads.broken:
            return reads
        limit = _JOINS_PER_LEVEL * levels + _SPARE_JOINS
        joins = _serial_joins(trial, limit)
        if joins.broken:
            return joins
        fetches = _serial_fetches(trial, limit)
        return fetches if fetches.broken else joins

    text = (
        f"Values are not added up one by one. With n for a block's threads, or {WARP} if it has fewer, the "
        f"check allows a chain of {_JOINS_PER_LEVEL} × log₂ n + {_SPARE_JOINS} additions that join different "
        f"threads' values, and {_READS_PER_LEVEL} × log₂ n + {_SPARE_READS} reads of shared memory that "
        "have to happen one after another. That is plenty for a tree."
    )
    return Rule(text, measure)


def _serial_joins(trial: Trial, limit: int) -> Reading:
    """In the first block, which has the most data."""
    chain = longest_chain(trial.run.trace, trial.case.geometry.ids(0, 1))
    summary = f"{len(chain):,} additions happen one after another, but the limit is {limit}"
    return Reading("serial additions", len(chain), limit, summary, shares(Counter(chain)))


def _serial_fetches(trial: Trial, limit: int) -> Reading:
    """In a tree, a thread fetches from a few lanes. Lanes that hold only padding are not counted."""
    trace = trial.run.trace
    shuffles = sum(isinstance(each, WarpEvent) and each.op.is_shuffle for each in trace.events)
    if min(shuffles, WARP - 1) <= limit:
        return KEPT
    flow = DataFlow.of(trace, trial.case.geometry.ids(0, 1))
    fetched: dict[int, dict[int, Site]] = defaultdict(dict)
    for taker, giver, site in exchanges(flow, _made_from_inputs(flow)):
        fetched[taker][giver] = site
    thread = max(fetched, key=lambda taker: len(fetched[taker]), default=0)
    count, who = len(fetched[thread]), trial.thread_name(thread)
    summary = f"{who} fetches from {count} other lanes one after another, but the limit is {limit}"
    return Reading(
        "serial shuffles", count, limit, summary, shares(Counter(fetched[thread].values())), (thread,)
    )


def _made_from_inputs(flow: DataFlow) -> np.ndarray:
    """A flag for each id: whether anything from global memory went into that value."""
    marked = np.zeros(flow.size, bool)
    for values in flow.values:
        rows = np.full(values.shape[0], values.kind == "loaded" and is_global(values))
        for link in values.links:
            rows[np.arange(len(rows))[link.rows][marked[link.sources].any(axis=1)]] = True
        marked[values.ids] = rows.repeat(values.shape[1])
    return marked


def _serial_reads(trial: Trial, limit: int) -> Reading:
    path, thread = _critical_path(trial.accesses("shared", "load", "atomic"))
    depth = path.total()
    summary = f"{depth:,} reads of shared memory happen one after another, but the limit is {limit}"
    return Reading("serial shared reads", depth, limit, summary, shares(path), (thread,))


def _critical_path(accesses: list[AccessEvent]) -> tuple[Counter[Site], int]:
    """The lines of the longest chain of reads in any block, and the thread that is busiest on it.

    Reads wait in queues: a load in its thread's, and an atomic in its cell's. Between two barriers, which is
    one phase, a block takes as long as its longest queue.
    """
    if not accesses:
        return Counter(), 0
    threads = np.concatenate([each.threads for each in accesses])
    phases = np.concatenate([each.phases for each in accesses])
    in_phase = np.concatenate([_queue_of(each) for each in accesses])
    # One number for each (block, phase, queue), which sorts in that order.
    most_phases, most_queues = int(phases.max()) + 1, int(in_phase.max()) + 1
    keys = (block_of(threads) * most_phases + phases) * most_queues + in_phase
    queues, lengths = np.unique(keys, return_counts=True)
    block, phase = np.divmod(queues // most_queues, most_phases)

    order = np.lexsort((-lengths, phase, block))
    _, firsts = np.unique((queues // most_queues)[order], return_index=True)
    longest = order[firsts]  # in each phase of each block
    slowest_block = np.bincount(block[longest], lengths[longest]).argmax()
    path = longest[block[longest] == slowest_block]

    sites = [each.op.site for each in accesses]
    access_of = np.repeat(np.arange(len(accesses)), [len(each.threads) for each in accesses])
    by_site = Counter(sites[number] for number in access_of[np.isin(keys, queues[path])])
    busiest_queue = queues[path[lengths[path].argmax()]]
    return by_site, int(threads[keys == busiest_queue][0])


def _queue_of(access: AccessEvent) -> np.ndarray:
    if access.op.kind == "load":
        return thread_of(access.threads)
    return MAX_BLOCK_THREADS + access.allocation.base + access.offsets  # numbered after the threads
