"""The operations that involve neither memory nor waiting."""

from dataclasses import replace

from warpwise.sim.explain.threads import blame, exception_from
from warpwise.sim.ir import Assign, IsNone, NotNegative, Poison, Print, Require
from warpwise.sim.numeric import is_float
from warpwise.sim.state.machine import Machine
from warpwise.sim.state.report import MAX_PRINTED


def assign(machine: Machine, op: Assign) -> None:
    """All the operands are read before any result is set, so that `a, b = b, a` works."""
    registers, tracker = machine.registers, machine.poison
    if tracker.registers:
        poisons = [tracker.of(operand.reads, machine.threads) for operand in op.operands]
        for name, poison in zip(op.results, poisons, strict=True):
            tracker.mark(name, machine.threads, poison)
    if len(op.results) == 1:  # by far the most usual operation, and quicker without the lists
        registers[op.results[0]] = op.operands[0].evaluate(registers)
    else:
        values = [operand.evaluate(registers) for operand in op.operands]
        registers.update(zip(op.results, values, strict=True))


def poison(machine: Machine, op: Poison) -> None:
    placeholders = [operand.known for operand in op.operands]
    machine.set_results(op.results, placeholders, machine.poison.create(op, machine.threads))


def is_none(machine: Machine, op: IsNone) -> None:
    """None is a number whose poison comes from an assignment of None."""
    nones = [each for each in machine.program.ops if isinstance(each, Poison) and each.none]
    found = machine.poison.of_each(op.reads, machine.threads)
    machine.set_results(op.results, [machine.poison.comes_from(found, nones)])


def require(machine: Machine, op: Require) -> None:
    if not op.is_advice:
        machine.use(op, "test", op.reads)
    condition, *shown = op.operands
    holds = condition.evaluate(machine.registers)
    if holds.all():
        return
    fails = ~machine.registers.spread(holds)
    if op.is_advice:  # an undefined value may yet be dropped, and is reported if it is not
        fails &= machine.poison.of_each(op.reads, machine.threads) == 0
        if not fails.any():
            return
    summary, threads = op.finding.summary, machine.threads[fails]
    for operand in shown:
        summary = summary.replace("{}", str(machine.registers.per_thread(operand)[fails][0]), 1)
    raises = exception_from(machine, threads[0], op.raised) if op.raised else None
    fault = blame(machine, op, threads, replace(op.finding, summary=summary, raises=raises))
    if not op.is_advice:
        raise fault
    machine.report.note(fault.finding)


def not_negative(machine: Machine, op: NotNegative) -> None:
    holds, index = op.operands
    if holds.evaluate(machine.registers).all() or machine.program.may_be_negative(op, index):
        machine.use(op, "test", op.reads)
    else:
        require(machine, op)


def print_line(machine: Machine, op: Print) -> None:
    """Poison is no fault here, and shows as `?`: printing is how people look for it."""
    printed, columns = machine.report.printed, []
    lines = min(len(machine.threads), MAX_PRINTED - len(printed))  # one for each thread, while there is room
    for operand in op.operands:
        values = machine.registers.per_thread(operand)[:lines].tolist()
        texts = [f"{value:f}" if is_float(operand.dtype) else str(value) for value in values]
        poisons = machine.poison.of_each(operand.reads, machine.threads)
        columns.append(["?" if found else text for text, found in zip(texts, poisons, strict=False)])
    for line in range(lines):
        numbers = (column[line] for column in columns)
        printed.append("".join(next(numbers) if piece is None else piece for piece in op.pieces))
