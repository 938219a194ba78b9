"""Shows that a loop will outlast the step limit, without running it that far.

An *induction variable* gains the same amount in each iteration, as in `k += 2`. So its value in any later
iteration can be guessed, and the loop's body can be evaluated once for thousands of iterations: a vector
then has an entry for each iteration of one thread. If each iteration leads to the values that were guessed
for the next, the guess is proved. If none of them can leave the loop either, the thread stays in it.

All that comes from memory or from other threads counts as unknown, so a loop that may end is never blamed.
"""

from typing import NamedTuple

import numpy as np

from warpwise.sim import ir
from warpwise.sim.frontend.passes import backward_slice
from warpwise.sim.state.machine import Machine
from warpwise.sim.values import Vector

Known = dict[str, Vector]  # the registers whose values are known
_FIRST_STRETCH, _LONGEST_STRETCH = 64, 1 << 16  # in iterations. Most loops are soon seen to end.
_FURTHEST = 1 << 28  # in steps. Looking further would take seconds, and a sample has no limit at all.


class Iteration(NamedTuple):
    after: Known
    cost: int  # the least that it counts towards the step limit


def iterations_ahead(machine: Machine, op: ir.Repeat, steps: float) -> int | None:
    """How many more the first running thread is sure to make, if those take more than so many steps."""
    if steps > _FURTHEST:
        return None
    blocks = machine.program.blocks
    last = next(block for block in blocks if block.end is op)
    body = blocks[op.targets[0].number : last.number + 1]
    steering = backward_slice([each for block in body for each in (*block.ops, block.end)], ir.Branch)
    written, registers = _written_in(body), machine.registers
    inputs = filter(registers.holds, steering & last.live_out)
    start = {name: _of_first_thread(registers[name]) for name in inputs}
    first = _iterate(body, steering, start)
    if first is None:
        return None
    constants = {name: value for name, value in start.items() if name not in written}
    counters = written & start.keys() & first.after.keys()
    gains = {name: first.after[name] - start[name] for name in counters if start[name].dtype.kind in "iuf"}
    done, stretch = 0, _FIRST_STRETCH
    while steps >= 0:
        numbers = np.arange(done, done + stretch + 1, dtype=np.int64)
        guess = {name: start[name] + numbers.astype(gain.dtype) * gain for name, gain in gains.items()}
        before = constants | {name: values[:-1] for name, values in guess.items()}
        iteration = _iterate(body, steering, before)
        if iteration is None:
            return None
        after = iteration.after
        wrong = [name for name in guess if name not in after or np.any(after[name] != guess[name][1:])]
        for name in wrong:  # It is no induction variable, but the loop's end may not depend on it.
            del gains[name]
        if not wrong:
            done, steps = done + stretch, steps - stretch * iteration.cost
            stretch = min(4 * stretch, _LONGEST_STRETCH)
    return done


def _of_first_thread(value: Vector) -> Vector:
    return value[0] if value.ndim else value


def _written_in(blocks: list[ir.Block]) -> set[str]:
    return {name for block in blocks for op in (*block.ops, block.end) for name in op.results}


def _iterate(body: list[ir.Block], steering: set[str], before: Known) -> Iteration | None:
    """Goes once through the body, working out only what steers it. Returns None if a path may leave it."""
    known, cost, last = dict(before), 0, body[-1]
    inner_ends = [(at, block.end) for at, block in enumerate(body[:-1]) if isinstance(block.end, ir.Repeat)]
    reached = {body[0]}
    for at, block in enumerate(body):
        if block not in reached:
            continue
        reached.remove(block)
        is_certain = not reached  # Blocks are in source order, so no path goes round this one.
        for end_at, end in inner_ends:
            if end.targets[0] is block:  # An inner loop starts here, and may go round any number of times.
                _forget(known, _written_in(body[at : end_at + 1]))
        for op in (*block.ops, block.end):
            _evaluate(op, known, steering if is_certain else set())
        if is_certain:
            cost += block.cost
        if block is last:
            return Iteration(known, cost)
        if isinstance(block.end, ir.Exit):
            return None
        if isinstance(block.end, ir.Repeat):
            if block.end.targets[0].number <= body[0].number:  # only recursion jumps back so far
                return None
            continue
        targets = _targets(block.end, known if is_certain else {})
        if not all(block.number < target.number <= last.number for target in targets):
            return None
        reached.update(targets)
    return None


def _evaluate(op: ir.Op, known: Known, wanted: set[str]) -> None:
    """Its other results become unknown."""
    values = {}
    if isinstance(op, ir.Assign):
        for name, operand in zip(op.results, op.operands, strict=True):
            if name in wanted and operand.reads <= known.keys():
                values[name] = operand.evaluate(known)
    _forget(known, set(op.results))
    known.update(values)


def _forget(known: Known, names: set[str]) -> None:
    for name in names:
        known.pop(name, None)


def _targets(end: ir.Terminator, known: Known) -> tuple[ir.Block, ...]:
    """Those to which any of the iterations may go."""
    if isinstance(end, ir.Branch) and end.reads <= known.keys():
        taken, (yes, no) = end.operands[0].evaluate(known), end.targets
        if taken.all():
            return (yes,)
        if not taken.any():
            return (no,)
    return end.targets
