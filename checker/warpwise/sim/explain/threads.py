"""Says who did something, and where."""

from dataclasses import replace

import numpy as np

from warpwise.diagnostics.findings import Fault, Finding, Remark
from warpwise.diagnostics.wording import plural
from warpwise.sim.geometry import position_in
from warpwise.sim.ir import Access, Op, Raised
from warpwise.sim.state.machine import Machine

VERBS = {"load": "reads", "store": "writes", "atomic": "updates"}


def thread_name(machine: Machine, thread: int) -> str:
    return machine.geometry.thread_name(machine.batch.ids[thread])


def instruction_name(op: Access) -> str:
    """That of the instruction which makes the access."""
    assert op.issue
    return f"`{op.issue.name}`"


def crowd_name(machine: Machine, threads: np.ndarray) -> str:
    """`thread 4 and 11 others`."""
    first = thread_name(machine, threads[0])
    return first if len(threads) == 1 else f"{first} and {plural(len(threads) - 1, 'other')}"


def doing(machine: Machine, op: Op, threads: np.ndarray, action: str) -> Remark:
    """`thread 4 waits here`, from the action `wait here`."""
    verb, *rest = action.split()
    if len(threads) == 1:
        verb += "s"
    return Remark(op.site, " ".join([crowd_name(machine, threads), verb, *rest]))


def first_id(machine: Machine, threads: np.ndarray) -> tuple[int]:
    """For `Finding.threads`: the one that a picture follows."""
    return (int(machine.batch.ids[threads[0]]),)


def exception_from(machine: Machine, thread: int, raised: Raised) -> BaseException:
    """numba-cuda puts the thread and its block before the message, each as `[z, y, x]`."""
    geometry, block = machine.geometry, machine.batch.block[thread]
    in_block = thread - block * geometry.block_threads
    tid = list(position_in(geometry.block, int(in_block))[::-1])
    ctaid = list(position_in(geometry.grid, int(machine.batch.numbers[block]))[::-1])
    message = f"{raised.location}tid={tid} ctaid={ctaid}"
    if raised.arguments:
        message += f": {raised.arguments[0]}"
    try:
        return raised.kind(message, *raised.arguments[1:])
    except Exception as error:  # a class of the user's may want other arguments, on a card too
        return error


def blame(machine: Machine, op: Op, threads: np.ndarray, finding: Finding) -> Fault:
    """A fault with the finding, and with the line and the threads that it is about."""
    remark = Remark(op.site, f"in {crowd_name(machine, threads)}")
    return Fault(replace(finding, remarks=(remark,), threads=first_id(machine, threads)))
