"""Words the faults of control flow: threads that ought to meet and do not, and loops that do not end."""

import numpy as np

from warpwise.diagnostics.findings import Finding, Remark
from warpwise.diagnostics.wording import noun_for, span
from warpwise.hardware import WARP
from warpwise.sim.explain.threads import crowd_name, doing, first_id, thread_name
from warpwise.sim.geometry import lane_of
from warpwise.sim.ir import Collective, Issue, Loop, Wait
from warpwise.sim.state.machine import Machine

_ONE_BARRIER = (
    "Every thread of a block must reach the same barrier, or the block may hang. Keep barriers out of "
    "branches that only some threads take, and out of loops that some threads leave sooner than others."
)


def different_barriers(machine: Machine, waiting: dict[Wait, np.ndarray]) -> Finding:
    """One block is enough to show it, unless that one waits for the rest of the grid."""
    blocks = machine.batch.block
    block = min(blocks[threads[0]] for threads in waiting.values())
    shown = {op: threads[blocks[threads] == block] for op, threads in waiting.items()}
    shown = {op: threads for op, threads in shown.items() if len(threads)}
    if len(shown) == 1:
        shown = waiting
    remarks = tuple(doing(machine, op, threads, "wait here") for op, threads in shown.items())
    ids = tuple(int(machine.batch.ids[threads[0]]) for threads in shown.values())
    summary = "threads wait at different barriers"
    return Finding("barrier-divergence", summary, _ONE_BARRIER, remarks, threads=ids)


def barrier_bypassed(machine: Machine, op: Wait, threads: np.ndarray) -> Finding:
    remark = Remark(op.site, f"{thread_name(machine, threads[0])} goes on without it")
    summary = "some threads skip a barrier that others wait at"
    return Finding("barrier-divergence", summary, _ONE_BARRIER, (remark,), threads=first_id(machine, threads))


def exited_before_barrier(machine: Machine, op: Wait, threads: np.ndarray) -> Finding:
    summary = f"{crowd_name(machine, threads)} finished without reaching this barrier"
    why = "Cards since 2017 do not wait for threads that have finished, but it is safer if all reach it."
    return Finding("skipped-barrier", summary, why, (Remark(op.site),))


def not_in_own_mask(machine: Machine, op: Collective, thread: int, mask: int) -> Finding:
    thread_id = int(machine.batch.ids[thread])
    summary = f"a lane calls `{op.name}` with the mask {mask:#010x}, which leaves it out"
    remark = Remark(op.site, f"{thread_name(machine, thread)} is lane {lane_of(thread_id)}")
    why = "A lane's own bit must be set in its mask."
    return Finding("warp-mask", summary, why, (remark,), threads=(thread_id,))


def lanes_missing(machine: Machine, op: Wait, thread: int, mask: int, missing: int, *at: Remark) -> Finding:
    """`missing` has a bit for each lane. They wait `at` another line, or have gone round the instruction."""
    fate = "cannot get there with that mask" if at else "went on without it"
    summary = f"`{op.name}` waits for {_lanes(missing)}, which {fate}"
    why = "Every lane that the mask names must make this call, so move it out of the branch. "
    why += "A smaller mask helps only if the lanes that it leaves out hold nothing that the others need."
    if any(remark.site != op.site for remark in at):
        why = "Every lane that the mask names must make this call, but some wait at another line. "
        why += "Whichever of the two only some lanes get to, move it out of the branch."
    call = Remark(op.site, f"{thread_name(machine, thread)} calls it with the mask {mask:#010x}")
    return Finding("warp-mask", summary, why, (call, *at), threads=(int(machine.batch.ids[thread]),))


def _lanes(mask: int) -> str:
    """`lanes 0–3, 8`."""
    lanes = [lane for lane in range(WARP) if (mask >> lane) & 1]
    firsts = [lane for lane in lanes if lane - 1 not in lanes]
    lasts = [lane for lane in lanes if lane + 1 not in lanes]
    return f"{noun_for(len(lanes), 'lane')} {', '.join(map(span, firsts, lasts))}"


def partial_team(machine: Machine, op: Issue, present: np.ndarray, absent: np.ndarray) -> Finding:
    size = op.instruction.team
    team = "warp" if size == WARP else "warpgroup"
    summary = f"only {len(present)} of a {team}'s {size} threads reach this `{op.name}`"
    why, remark = f"The block is too small: launch a multiple of {size} threads.", Remark(op.site)
    if len(absent):
        why = f"All of a {team} must make the same call together, so move it out of the branch, "
        why += f"or branch on the {team}'s number: threads 0 to {size - 1} are the first, "
        why += f"{size} to {2 * size - 1} the second, and so on."
        verb = "comes" if len(absent) == 1 else "come"
        remark = Remark(op.site, f"{crowd_name(machine, absent)} never {verb}")
    return Finding("warp-mask", summary, why, (remark,), threads=first_id(machine, present))


# Loops


def endless(machine: Machine, loop: Loop, threads: np.ndarray) -> Finding:
    why = "An iteration changes nothing that the loop's condition depends on."
    remarks = (Remark(loop.site, f"{crowd_name(machine, threads)} would repeat it for ever"),)
    return Finding("step-limit", "this loop never ends", why, remarks, threads=first_id(machine, threads))


def spins_in_vain(machine: Machine, loop: Loop, threads: np.ndarray, others: list[Remark]) -> Finding:
    why = "The loop waits for a value in memory that no running thread is left to write."
    if machine.batch.first_block + machine.batch.blocks < machine.geometry.blocks:
        why += " Later blocks cannot help: they may not start until these have finished."
    remarks = (Remark(loop.site, f"{crowd_name(machine, threads)} would repeat it for ever"), *others)
    return Finding("deadlock", "no thread can move", why, remarks, threads=first_id(machine, threads))


def out_of_steps(loop: Loop, iterations: int, foreseen: bool = False) -> Finding:
    summary, why = "this loop does not seem to end", "Does its condition ever become false?"
    if loop.counted:
        summary = "this loop takes too long to simulate"
        why = "The simulator gives up on this much work. Check the loop's bounds, or try a smaller launch."
    running = "it would still be running" if foreseen else "still running"
    remark = Remark(loop.site, f"{running} after {iterations:,} iterations")
    return Finding("step-limit", summary, why, (remark,))
