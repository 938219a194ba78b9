"""Rules for a host function that multiplies matrices, about how it shares the work among the SMs."""

from collections.abc import Callable

from warpwise.diagnostics.findings import Remark
from warpwise.diagnostics.wording import plural
from warpwise.puzzle.case import Case
from warpwise.puzzle.host_trial import HostTrial
from warpwise.puzzle.rules.rule import KEPT, HostRule, Limit, Reading, breach


def on_tensor_cores(multiply_adds: Callable[[Case], int]) -> HostRule:
    """`multiply_adds` is the least that the product takes."""

    def measure(trial: HostTrial) -> Reading:
        done = sum(launch.workload.tensor_multiply_adds for launch in trial.journal.launches)
        needed = multiply_adds(trial.case)
        if done >= needed:
            return KEPT
        summary = f"the tensor cores do only {done:,} of the product's {needed:,} multiply-adds"
        return breach(summary, trial.at_kernel)

    return HostRule("The tensor cores do the whole product.", measure)


def loads_per_sm(limit: Limit) -> HostRule:
    """Launches follow each other, so the loads of their busiest SMs add up."""

    def measure(trial: HostTrial) -> Reading:
        sms, allowed = trial.multiprocessors, limit.of(trial.case)
        loaded, remarks = 0, []
        for launch in trial.journal.launches:
            by_sm = [sum(blocks.values()) for blocks in launch.workload.loads_by_sm(sms)]
            loaded += max(by_sm)
            busy = f"{sum(map(bool, by_sm))} of the {plural(sms, 'SM')} at work"
            remarks.append(Remark(launch.site, f"{launch.geometry}, with {busy}"))
        summary = f"the busiest SM loads {loaded:,} bytes, but the limit is {allowed:,}"
        return Reading("bytes loaded by an SM", loaded, allowed, summary, tuple(remarks))

    return HostRule(f"The work is spread over the card: no SM loads more than {limit.text}.", measure)
