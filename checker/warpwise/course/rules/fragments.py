"""Rules about the way that a matrix takes to a warp's registers."""

from warpwise.course.rules.rule import Reading, Rule
from warpwise.course.trial import Trial
from warpwise.sim.findings import Remark
from warpwise.sim.geometry import WARP
from warpwise.sim.trace import provenance


def through_shared_memory() -> Rule:
    """For a kernel of one warp: nothing in the output is made straight from a global load."""

    def measure(trial: Trial) -> Reading:
        output = trial.allocation(trial.names[0])
        direct = [
            (load, at)
            for (store, _), loads in provenance(trial.run.trace, set(range(WARP))).items()
            for load, at in loads
            if store.allocation is output and load.allocation.space == "global"
        ]
        if not direct:
            return Reading("", 0, 0)
        load, at = min(direct, key=lambda read: (trial.run.trace.events.index(read[0]), read[1]))
        thread, cell = int(load.threads[at]), load.allocation.cell(load.offsets[at])
        summary = f"{cell} gets into the product without passing through shared memory"
        remark = Remark(load.op.site, f"{trial.case.geometry.thread_name(thread)} reads it")
        return Reading("", 1, 0, summary, (remark,), (thread,), cell)

    return Rule("Both matrices reach the product through shared memory.", measure)


def transposing_load() -> Rule:
    def measure(trial: Trial) -> Reading:
        loads = [each.op for each in trial.run.trace.issued if each.op.name == "ldmatrix"]
        used = any(".trans" in each.instruction.ptx for each in loads)
        remark = Remark(loads[-1].site if loads else trial.kernel.site())
        return Reading("", not used, 0, "no `ldmatrix` has `trans=True`", (remark,))

    return Rule("One of the loads has `trans=True`.", measure, "fragments")
