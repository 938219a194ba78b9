"""Rules about how much each thread, warp or block does."""

import math
from collections import Counter, defaultdict

import numpy as np

from warpwise.analysis.accesses import cell_at
from warpwise.diagnostics.findings import Remark
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.wording import plural
from warpwise.hardware import WARP
from warpwise.puzzle.rules.rule import Limit, Reading, Rule, busiest, figure, lines_of, shares, tally
from warpwise.puzzle.trial import Trial
from warpwise.sim.geometry import THREAD_BITS, block_of, warp_of
from warpwise.sim.ir import AccessKind, Repeat

_KINDS: dict[str, AccessKind] = {"read": "load", "write": "store", "atomic": "atomic"}


def global_reads(per_thread: int | Limit = 0, per_block: int | Limit = 0, of: str | None = None) -> Rule:
    return _at_most("read", "thread" if per_thread else "block", per_thread or per_block, of)


def global_writes(per_thread: int = 0, per_block: int = 0) -> Rule:
    return _at_most("write", "thread" if per_thread else "block", per_thread or per_block)


def global_atomics(per_block: int | Limit) -> Rule:
    return _at_most("atomic", "block", per_block)


def _at_most(noun: str, unit: str, limit: int | Limit, of: str | None = None) -> Rule:
    def measure(trial: Trial) -> Reading:
        return _count(trial, noun, unit, limit.of(trial.case) if isinstance(limit, Limit) else limit, of)

    amount = f"{limit.text} {noun}s" if isinstance(limit, Limit) else plural(limit, noun)
    where = f"of `{of}`" if of else "in global memory"
    return Rule(f"Each {unit} makes at most {amount} {where}.", measure)


def _count(trial: Trial, noun: str, unit: str, limit: int, of: str | None) -> Reading:
    accesses = trial.accesses("global", _KINDS[noun], "atomic", of=of)  # an atomic both reads and writes
    worst, total, remarks = busiest(accesses, noun, per_block=unit == "block")
    who = trial.case.geometry.block_name(worst) if unit == "block" else trial.thread_name(worst)
    what = f"{noun}s of {trial.allocation(of).name}" if of else f"global {noun}s"
    summary = f"{who} makes {total:,} {what}, but the limit is {limit:,}"
    thread = worst << THREAD_BITS if unit == "block" else worst
    return Reading(f"{what} per {unit}", total, limit, summary, remarks, (thread,))


def even_work(of: str, times: int = 1, spare: int = 0) -> Rule:
    def measure(trial: Trial) -> Reading:
        fair = math.ceil(trial.allocation(of).size / trial.case.geometry.threads)
        return _count(trial, "read", "thread", times * fair + spare, of)

    limit = f"{times} times its share" if times > 1 else "its share"
    limit += " (elements ÷ threads, rounded up)"
    if spare:
        limit += f", plus {spare} for rounding up to whole groups"
    return Rule(f"The work is shared evenly: no thread reads more of `{of}` than {limit}.", measure)


def reads_per_element(limit: int, of: str) -> Rule:
    def measure(trial: Trial) -> Reading:
        allocation = trial.allocation(of)
        reads = trial.cells_accessed(of, "load", "atomic")
        counts = tally(cells for _, cells in reads)
        worst = int(counts.argmax())
        cell = cell_at(allocation, worst)
        summary = f"{cell} is read {counts[worst]:,} times, but the limit is {limit}"
        remarks = lines_of((access for access, cells in reads if worst in cells), "read here")
        return Reading("reads per element", counts[worst], limit, summary, remarks, cell=cell)

    often = "once" if limit == 1 else f"{limit} times"
    return Rule(f"Each element of `{of}` is read at most {often}.", measure)


def passes(limit: int, over: str) -> Rule:
    def measure(trial: Trial) -> Reading:
        nbytes: Counter[Site] = Counter()
        for access in trial.accesses("global", "load", "atomic", of=over):
            nbytes[access.op.site] += access.op.width * len(access.threads)
        array = trial.allocation(over)
        singles = trial.case.geometry.threads * array.dtype.itemsize
        times = max(nbytes.total() - singles, 0) / array.nbytes
        summary = (
            f"each element of `{array.name}` is read {figure(nbytes.total() / array.nbytes)} times on average"
        )
        return Reading(f"passes over {array.name}", times, limit, summary, tuple(map(Remark, nbytes)))

    text = f"Each element of `{over}` is read at most {limit} times, and a thread may read one more besides."
    return Rule(text, measure)


def whole_warps(partial: int) -> Rule:
    def measure(trial: Trial) -> Reading:
        worst = Reading("partly active warps per shared access", 0, partial)
        for access in trial.accesses("shared"):
            warps, firsts, lanes = np.unique(warp_of(access.threads), return_index=True, return_counts=True)
            leaders = access.threads[firsts[lanes < WARP]]  # a thread of each warp that is partly active
            per_block = np.bincount(block_of(leaders), minlength=1)
            count = per_block.max()
            if count > worst.value:
                thread = int(leaders[block_of(leaders) == per_block.argmax()][0])
                active = lanes[warps == warp_of(thread)][0]
                summary = f"{count} warps of a block are only partly active in one access to shared memory"
                remark = Remark(access.op.site, f"{active} of a warp's {WARP} lanes get here")
                worst = Reading(worst.label, count, partial, summary, (remark,), (thread,))
        return worst

    limit = f"at most {partial} warp of a block is only partly active"
    return Rule(f"In any one read or write of shared memory, {limit}.", measure, "lanes")


def loop_rounds(per_thread: int, why: str) -> Rule:
    def measure(trial: Trial) -> Reading:
        """Bounds work that accesses no memory. Rounds of inner and of outer loops count alike."""
        rounds: dict[int, Counter[Site]] = defaultdict(Counter)
        for step in trial.run.trace.steps:
            if isinstance(step.block.end, Repeat):
                for thread in step.threads.tolist():
                    rounds[thread][step.block.end.loop.site] += 1
        worst = max(rounds, key=lambda thread: rounds[thread].total(), default=0)
        total, who = rounds[worst].total(), trial.thread_name(worst)
        summary = f"the loops of {who} make {plural(total, 'round')}, but the limit is {per_thread}"
        return Reading("loop rounds per thread", total, per_thread, summary, shares(rounds[worst]), (worst,))

    return Rule(f"{why}: its loops make at most {plural(per_thread, 'round')} in all.", measure)
