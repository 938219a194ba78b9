"""Words the use of a value that could be anything: where it arose, and where it came to matter."""

import re
from dataclasses import replace

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.sim.allocation import Allocation
from warpwise.sim.explain.threads import instruction_name, thread_name
from warpwise.sim.ir import CHOICE, RESULT, Access, Collective, Poison
from warpwise.sim.state.events import MemoryAccess, PoisonUsed
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.poison import Origin
from warpwise.staging.actions import Action
from warpwise.staging.threads import Agent

_WHY_UNWRITTEN = {
    "shared": "Shared memory does not start at zero: it holds whatever the last block left there.",
    "local": "A local array does not start at zero: it holds whatever was there before.",
    "global": "It is an output, which holds garbage until the kernel writes it.",
}
_USES = {
    "index": "is used as an index",
    "store": "is stored in `{op.label}`",
    "branch": "decides a branch",
    "test": "is tested",
    "vote": "is voted on",
    "operand": "is given to `{op.name}`",
}


def poison_used(machine: Machine, event: PoisonUsed) -> Finding:
    origin = machine.poison.origin(int(event.poison[event.poison != 0][0]))
    finding = _arising(machine, origin)
    remarks = finding.remarks
    if all(event.op.site != remark.site for remark in remarks):
        remarks += (Remark(event.op.site, f"the value {_USES[event.use].format(op=event.op)}"),)
    return replace(finding, remarks=remarks, threads=(int(machine.batch.ids[origin.thread]),))


def _arising(machine: Machine, origin: Origin) -> Finding:
    op, who = origin.op, thread_name(machine, origin.thread)
    if isinstance(op, Poison):
        return _unassigned(machine, op, who)
    if isinstance(op, Collective):
        summary = f"`{op.name}` reads from a lane that does not take part"
        why = "That lane has exited, does not exist, or is not in the mask, so the value could be anything."
        remark = Remark(op.site, f"{who} asks lane {origin.detail} for its value")
        return Finding("warp-mask", summary, why, (remark,))
    assert origin.allocation and isinstance(op, Access)
    return _unwritten(machine, op, who, origin.allocation, origin.detail)


def _unwritten(machine: Machine, op: Access, who: str, array: Allocation, offset: int) -> Finding:
    cell, why = array.cell(offset), _WHY_UNWRITTEN[array.space]
    summary = f"{cell} is read before anything is written to it"
    if op.agent != Agent.THREAD:
        who = f"the {instruction_name(op)} of {who}"
    remarks = [Remark(op.site, f"{who} {'updates' if op.kind == 'atomic' else 'reads'} it")]
    stores = [each for each in machine.history.accesses.values() if each.allocation is array]
    stores = [each for each in stores if each.op.kind == "store"]
    is_accumulator = op.issue and any(each.op.issue is op.issue for each in stores)
    if op.issue and op.issue.instruction.action is Action.PRODUCT and is_accumulator:
        unless = ", unless `accumulate` is false" if "accumulate" in op.issue.values else ""
        why += f" A product adds to what its accumulator holds{unless}."
    elif array.space != "global":
        remarks += _near_miss(machine, op, array, offset, stores)
    return Finding("uninitialized-read", summary, why, tuple(remarks), cell)


def _near_miss(
    machine: Machine, load: Access, array: Allocation, offset: int, stores: list[MemoryAccess]
) -> list[Remark]:
    """The store that came closest to the cell, or else an earlier one that no thread has made."""
    if others := [each for each in stores if each.op.site != load.site]:
        nearest = min(others, key=lambda each: abs(each.offsets - offset).min())
        return [Remark(nearest.op.site, f"this writes to `{array.name}`, but had not written that cell")]
    for op in machine.program.accesses:
        is_earlier_store = op.kind == "store" and not op.issue and op.place < load.place
        if is_earlier_store and array in op.array.origins and op not in machine.history.accesses:
            return [Remark(op.site, "no thread has made this store")]
    return []


def _unassigned(machine: Machine, op: Poison, who: str) -> Finding:
    remark = Remark(op.site)
    if op.variable == RESULT:
        summary = f"{who} reaches the end of a function without a `return`"
        why = "Return a value on every path."
    elif op.none:
        what = "this value" if op.variable == CHOICE else f"`{op.variable}`"
        summary = f"{what} is used, but in {who} it is None"
        why = "Test it with `is None` first."
    else:
        summary = f"`{op.variable}` is used, but {who} has not given it a value"
        why = "It is assigned only in a branch or a loop that this thread does not enter. "
        why += "Give it a value before that."
        # The first line that reads it and spells its name. A register's name ends in `:` and its type.
        variable, remark = op.results[0].rpartition(":")[0], Remark(op.site, "it is used here")
        for other in machine.program.ops:
            reads_it = any(name.rpartition(":")[0] == variable for name in other.reads)
            if reads_it and re.search(rf"\b{op.variable}\b", other.site.text):
                remark = replace(remark, site=other.site)
                break
    return Finding("uninitialized-read", summary, why, (remark,))
