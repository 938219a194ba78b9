"""Rules about using each kind of memory well: sectors and vectors, then banks, then registers."""

import math
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from warpwise.diagnostics.findings import Remark
from warpwise.diagnostics.site import Site
from warpwise.diagnostics.wording import plural
from warpwise.gpu.resources import Resources
from warpwise.hardware import SECTOR
from warpwise.puzzle.case import Case
from warpwise.puzzle.rules.rule import CompilerRule, Reading, Rule, busiest, figure, lines_of, shares, tally
from warpwise.puzzle.trial import Trial
from warpwise.sim import traffic
from warpwise.sim.geometry import THREAD_BITS, warp_of
from warpwise.sim.ir import AccessKind


def coalesced(slack: float, spare: int = 0) -> Rule:
    def reading(trial: Trial, kind: str, arrays: Iterable[str]) -> Reading:
        """For a kernel that needs to read each input element once, and to write each output element once."""
        least = sum(math.ceil(trial.allocation(name).nbytes / SECTOR) for name in arrays)
        counts, sectors = trial.run.counts, f"global_{kind}_sectors"
        site = counts.worst(sectors)
        here = counts.by_line[site.line]
        per_warp = here[sectors] / max(here[f"global_{kind}_requests"], 1)
        summary = f"the {kind}s move {counts[sectors]:,} sectors, for data that fits in {least:,}"
        if counts[f"global_{kind}_bytes"] > slack * least * SECTOR:  # too many, however well coalesced
            summary += f": elements are {'read' if kind == 'load' else 'written'} more than once"
        remark = Remark(site, f"{figure(per_warp)} sectors for each warp")
        ratio = max(counts[sectors] - spare, least) / max(least, 1)
        return Reading("sectors moved ÷ needed", ratio, slack, summary, (remark,))

    def measure(trial: Trial) -> Reading:
        loads, stores = reading(trial, "load", trial.case.arrays), reading(trial, "store", trial.expected)
        return stores if stores.value > loads.value else loads

    tail = f", plus {spare} for the tail" if spare else ""
    text = f"Loads and stores each move at most {slack} times as many sectors as the data fills{tail}."
    return Rule(text, measure, "sectors")


def coalesced_in(*names: str, slack: float) -> Rule:
    """For arrays of which a kernel has to visit some parts more often than others, with atomics too."""

    def reading(trial: Trial, name: str) -> Reading:
        moved: Counter[Site] = Counter()
        nbytes = 0
        for access in trial.accesses("global", of=name):
            moved[access.op.site] += traffic.sectors(warp_of(access.threads), access.offsets)
            nbytes += access.op.width * len(access.threads)
        least = max(math.ceil(nbytes / SECTOR), 1)
        summary = f"the accesses to `{trial.parameter(name)}` move {moved.total():,} sectors, "
        summary += f"for data that fits in {least:,}"
        return Reading("sectors moved ÷ needed", moved.total() / least, slack, summary, shares(moved))

    def measure(trial: Trial) -> Reading:
        return max((reading(trial, name) for name in names), key=lambda each: each.value)

    arrays = " and ".join(f"`{name}`" for name in names)
    text = f"The accesses to {arrays} are coalesced: "
    text += f"they move at most {slack} times as many sectors as they fill."
    return Rule(text, measure, "sectors")


def wide_accesses(bits: int) -> Rule:
    label = "narrow accesses outside the tail"

    def measure(trial: Trial) -> Reading:
        for access in trial.accesses("global"):
            width, nbytes = 8 * access.op.width, access.allocation.nbytes
            before_tail = access.offsets < nbytes - nbytes % (bits // 8)
            if width < bits and before_tail.any():
                at = before_tail.argmax()
                thread, cell = int(access.threads[at]), access.allocation.cell(access.offsets[at])
                summary = f"{cell} is moved by a {width}-bit access, but it is part of a whole vector"
                remark = Remark(access.op.site, trial.thread_name(thread))
                return Reading(label, before_tail.sum(), 0, summary, (remark,), (thread,), cell)
        return Reading(label, 0, 0)

    text = f"Every global access moves {bits} bits, except in the tail after the last whole vector."
    return Rule(text, measure, "sectors")


def whole_vectors(bits: int) -> Rule:
    """For tensors that have no tail."""

    def measure(trial: Trial) -> Reading:
        return replace(wide_accesses(bits).measure(trial), label="narrow accesses")

    return Rule(f"Every global access moves {bits} bits.", measure, "owners")


def instructions(kind: AccessKind, per_thread: int) -> Rule:
    def measure(trial: Trial) -> Reading:
        accesses = trial.accesses("global", kind, "atomic")
        counts = tally(each.threads for each in accesses)
        thread, total = int(counts.argmax()), int(counts.max())
        its_own = (each.op for each in accesses if thread in each.threads)
        remarks = tuple(dict.fromkeys(Remark(op.site, f"{8 * op.width} bits at a time") for op in its_own))
        made = plural(total, f"global {kind}")
        summary = f"{trial.thread_name(thread)} makes {made}, but the limit is {per_thread}"
        return Reading(f"global {kind}s per thread", total, per_thread, summary, remarks, (thread,))

    text = f"Each thread makes at most {plural(per_thread, kind)} in global memory. A vector counts as one."
    return Rule(text, measure, "owners")


def loads_in_flight(of: str, long_share: int) -> Rule:
    def measure(trial: Trial) -> Reading:
        source, geometry = trial.allocation(of), trial.case.geometry
        has_load = np.zeros(geometry.blocks << THREAD_BITS, bool)  # by thread, since its last store
        lone: Counter[Site] = Counter()
        total = 0
        for access in trial.accesses("global"):
            if access.op.kind != "load":
                has_load[access.threads] = False
            elif access.allocation is source:
                lone[access.op.site] += int(np.count_nonzero(~has_load[access.threads]))
                has_load[access.threads] = True
                total += len(access.threads)
        count = lone.total()
        # Unrolling by two leaves half the loads first in their group, and the last rounds add a few.
        is_broken = count > 0.75 * total and source.size >= long_share * geometry.threads
        summary = f"{count:,} of the {total:,} loads from `{source.name}` "
        summary += "are their thread's first since its last store"
        remarks = tuple(Remark(site, f"{here:,} of them are here") for site, here in lone.most_common(1))
        return Reading("", 1 if is_broken else 0, 0, summary, remarks)

    habit = f"it mostly loads from `{of}` at least twice before it stores"
    return Rule(f"Where a thread has {long_share} elements or more, {habit}.", measure, "lanes")


def no_shared_memory() -> Rule:
    def measure(trial: Trial) -> Reading:
        accesses = trial.accesses("shared")
        total = sum(len(each.threads) for each in accesses)
        return Reading("shared accesses", total, 0, "the kernel uses shared memory", lines_of(accesses))

    return Rule("No shared memory.", measure)


def shared_bytes(limit: int) -> Rule:
    def measure(trial: Trial) -> Reading:
        arrays = [each for each in trial.run.allocations if each.space == "shared"]
        first_use = {each.allocation: each.op.site for each in reversed(trial.accesses("shared"))}
        sites = {each: first_use.get(each, trial.kernel.site()) for each in arrays}
        remarks = tuple(Remark(sites[each], f"`{each.name}` takes {each.nbytes:,} bytes") for each in arrays)
        total = sum(each.nbytes for each in arrays)
        summary = f"a block has {total:,} bytes of shared memory, but the limit is {limit:,}"
        return Reading("shared bytes", total, limit, summary, remarks)

    return Rule(f"No extra shared memory: a block has at most {limit:,} bytes.", measure, "banks")


def no_bank_conflicts() -> Rule:
    def measure(trial: Trial) -> Reading:
        counts = trial.run.counts
        total = counts.shared_load_conflicts + counts.shared_store_conflicts
        site = counts.worst("shared_load_conflicts", "shared_store_conflicts")
        here = counts.by_line[site.line]
        requests = max(here.shared_load_requests + here.shared_store_requests, 1)
        per_warp = (here.shared_load_wavefronts + here.shared_store_wavefronts) / requests
        summary = f"bank conflicts cost {total:,} extra wavefronts"
        remark = Remark(site, f"{figure(per_warp)} wavefronts for each warp")
        return Reading("bank conflicts", total, 0, summary, (remark,))

    return Rule("No bank conflicts.", measure, "banks")


def shared_reads_per_product(limit: float, products: Callable[[Case], int]) -> Rule:
    """`products` counts the multiply-adds of whole tiles, padding included."""
    what = "reads of shared memory for each multiply-add"

    def measure(trial: Trial) -> Reading:
        loads = trial.accesses("shared", "load")
        ratio = sum(len(each.threads) * each.op.count for each in loads) / products(trial.case)
        summary = f"as written, there are {figure(ratio)} {what}, but the limit is {limit}"
        _, _, remarks = busiest(loads, "read")
        return Reading("shared reads per multiply-add", ratio, limit, summary, remarks)

    why = "A compiler may merge repeated reads, but you cannot count on it, so they are counted as written."
    return Rule(f"At most {limit} {what}. {why}", measure)


def no_spills() -> CompilerRule:
    def measure(trial: Trial, resources: Resources) -> Reading:
        stack = resources.stack_bytes
        summary = f"the compiler keeps {stack} bytes a thread in local memory, not in registers"
        return Reading("bytes of stack", stack, 0, summary, (trial.at_kernel,))

    text = "Everything stays in registers: no spills. Index local arrays only in loops of a fixed length."
    return CompilerRule(text, measure)
